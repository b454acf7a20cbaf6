"""What a simulated judge of an online run sees, and what happens if it ties or skips."""

import gymnasium as gym
import numpy as np
import pytest

import rlkit
from rlkit.preferences.judges import SimulatedJudge
from rlkit.preferences.loop import MOST_SKIPS
from tests.preferences.dials import Dial, dial_run, near


def as_dict():
    space = gym.spaces.Dict(x=gym.spaces.Box(-1, 1, (1,)), side=gym.spaces.Discrete(2, start=5))
    look = lambda obs: {"x": obs, "side": 5 + int(obs[0] > 0)}  # noqa: E731
    return gym.wrappers.TransformObservation(Dial(), look, space)


def as_image():
    space = gym.spaces.Box(0, 255, (2, 2, 3), np.uint8)
    look = lambda obs: np.arange(12, dtype=np.uint8).reshape(2, 2, 3) * int(10 + 9 * obs[0])  # noqa: E731
    return gym.wrappers.TransformObservation(Dial(), look, space)


@pytest.mark.filterwarnings("ignore:The last")
@pytest.mark.parametrize("env", ["Blackjack-v1", "FrozenLake-v1", as_dict, as_image])
def test_a_judge_sees_what_a_policy_does_even_in_a_reopened_log(env, tmp_path):
    seen = []

    def score(frames):
        seen.append(frames)
        return np.zeros(len(frames))

    run = dial_run(tmp_path / "log", env=env)
    run.train(SimulatedJudge(score), 3, progress=False)
    run.skip()
    again = dial_run(tmp_path / "log", env=env)
    SimulatedJudge(score)(again.labels[0].a, again.log.skips[0][1])
    assert repr(seen[-2]) == repr(seen[0]) and repr(seen[-1]) == repr(run.log.skips[0][1].frames)

    given = rlkit.collect(env, run.policy, 1)[0].obs
    assert all((x.dtype, x.shape[1:]) == (given.dtype, given.shape[1:]) for x in seen)
    clip = next(clip for clip in run.clips if not len(clip.replay[1]))
    start, _ = (gym.make(env) if isinstance(env, str) else env()).reset(seed=clip.replay[0])
    np.testing.assert_equal(clip.frames[0], start)


def test_a_run_of_ties_gets_a_notice_until_it_is_broken(recwarn):
    run = dial_run()
    run.train(lambda a, b: 0.5, 4, progress=False)
    assert not recwarn and not any("equal" in text for text in run.notices)
    with pytest.warns(UserWarning, match='last 6 answers were all "equal"'):
        run.train(lambda a, b: 0.5, 6, progress=False)
    assert "last 6 answers" in run.notices[0]
    run.answer(1)
    assert not any("equal" in text for text in run.notices)


def test_a_judge_skips_the_pairs_in_which_neither_clip_is_good_enough():
    run, judge = dial_run(), near(0.5, skip_below=-0.25)
    run.train(judge, 10, progress=False)
    assert len(run.labels) == 10 and run.log.skips
    assert all(max(judge.rate(x.a), judge.rate(x.b)) >= -0.25 for x in run.labels)
    assert all(max(map(judge.rate, pair)) < -0.25 for pair in run.log.skips)
    assert len(judge.label([*run.log.skips, (run.labels[0].a, run.labels[0].b)])) == 1


def test_a_judge_who_skips_for_ever_is_stopped():
    run = dial_run()
    with pytest.raises(ValueError, match="skipped 200 pairs in a row"):
        run.train(near(0.5, skip_below=1), 1, progress=False)
    assert len(run.log.skips) == MOST_SKIPS and not run.labels
