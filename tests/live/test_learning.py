"""A room's answers teach its agent, and lesson 11 opens the class afterwards."""

from functools import partial

import numpy as np
import pytest

import rlkit
from rlkit.course.live.tasks import TASKS
from rlkit.envs.kart import COS, SPEED
from rlkit.envs.kart_laps import pace
from rlkit.language import TextJudge
from rlkit.language.reviews import BROKEN, PROMPTS, grammatical, true_score
from rlkit.preferences.judges import SimulatedJudge
from rlkit_teach.live.ballots import Ballot
from rlkit_teach.live.rehearsal import Rehearsal
from rlkit_teach.live.tallies import fair_labels
from rlkit_teach.live.trainer import MORE_ROUNDS, Trainer
from tests.live.rooms import click, new_room
from tests.preferences.test_small_classes import run_lesson


def teach(task, judge, folder, rounds):
    room, learner = new_room(folder, task, rehearsal=True), TASKS[task].learner(0, folder / ".pt")
    rehearsal = Rehearsal(room, judge, 30)
    labels, reward = [], learner.fit([])
    for _ in range(rounds):
        room.offer(map(Ballot, learner.ask(labels, reward, 40)))
        rehearsal.step(), rehearsal.step()
        labels = fair_labels(room.seats, np.random.default_rng(0))
        learner.learn(labels, reward := learner.fit(labels))
    return learner


@pytest.mark.rough
def test_a_room_can_send_the_kart_the_wrong_way_and_the_agent_is_kept(tmp_path):
    def speed(learner):
        return pace(rlkit.collect(learner.env, learner.agent.policy, episodes=5))

    backwards = partial(SimulatedJudge, lambda obs: -obs[:, SPEED] * obs[:, COS])
    learner = teach("kart", backwards, tmp_path, rounds=6)
    assert speed(TASKS["kart"].learner(0, tmp_path / ".pt")) == speed(learner) < -4
    learner.learn([], learner.fit([]))
    assert abs(speed(learner)) < 2


@pytest.mark.rough
def test_a_room_can_make_the_writer_gloomy_and_it_keeps_its_grammar(tmp_path):
    def gloom(texts):
        return (-true_score(texts)).where(grammatical(texts) == 1, BROKEN)

    learner = teach("text", partial(TextJudge, gloom), tmp_path, rounds=5)
    before, after = (
        model.sample(PROMPTS * 100, np.random.default_rng(0))
        for model in (learner.reference, learner.tuner.policy)
    )
    assert gloom(after).mean() > gloom(before).mean() + 0.5 and grammatical(after).mean() > 0.85


def test_training_follows_the_answers_then_rests_and_forgets_a_judge_who_is_left_out(tmp_path):
    room = new_room(tmp_path)
    trainer, seat = Trainer(room), room.join("x")
    assert trainer._lesson() is None
    for _ in range(5):
        click(room, seat, "a")
    assert [len(trainer._lesson()) for _ in range(MORE_ROUNDS)] == [5] * MORE_ROUNDS
    assert trainer._lesson() is None
    room.leave_out(seat.key)
    assert (trainer._lesson(), trainer._lesson()) == ([], None)


def live_class(task, folder, rounds):
    room = new_room(folder, task, rehearsal=True)
    rehearsal = Rehearsal(room, TASKS[task].judge, 10)
    for _ in range(rounds):
        rehearsal.due[:] = 0
        rehearsal.step()
    return room


def test_lesson_11_opens_a_live_class(tmp_path):
    live_class("kart", tmp_path, rounds=4)
    names, words = run_lesson([], tmp_path, until="show.judge_scores")
    assert "40 answers from 10 simulated judges." in words and "other pairs" in words
    assert names["table"].count().tolist()[:3] == [10, 10, 1]


@pytest.mark.rough
@pytest.mark.parametrize("task", TASKS)
def test_lesson_11_scores_a_live_classs_judges_and_fits_its_reward(task, tmp_path):
    live_class(task, tmp_path, rounds=36)
    names, words = run_lesson([], tmp_path, until="results.round")
    assert "360 answers" in words and "has the least backing" in words
    scores = names["scores"]
    assert scores["simulated careless 10"] < scores.median() and scores.median() > 0.8
    likeness = names["results"]["correlation with the class's reward"]
    assert likeness["reversed"] < -0.8 and likeness["without suspects"] > 0.8
    assert ("real return" in names["results"]) == (task == "cartpole")


@pytest.mark.rough
@pytest.mark.parametrize("task", ["cartpole", "text"])
@pytest.mark.parametrize("choice", ["a", "skip"])
def test_lesson_11_opens_a_live_class_of_one_click(task, choice, tmp_path):
    room = new_room(tmp_path, task)
    click(room, room.join("x"), choice)
    _, words = run_lesson([], tmp_path, until="results.round")
    assert "we fit a reward once 10" in words and "nan" not in words.lower().split()
