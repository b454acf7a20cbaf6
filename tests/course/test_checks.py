"""Try answers against each exercise's check, as a student's notebook would.

Each file in answers/ has RIGHT, a list of (exercise, answer), and WRONG, a list of (exercise,
answer, a pattern that the explanation must contain).
"""

import runpy
from pathlib import Path

import numpy as np
import pytest

import rlkit
from rlkit.course.attempts import Attempt, CheckFailed
from rlkit.course.checking import exercises

FILES = [runpy.run_path(path) for path in sorted(Path(__file__).parent.glob("answers/*.py"))]
RIGHT, WRONG = ([case for file in FILES for case in file[kind]] for kind in ("RIGHT", "WRONG"))


def attempt(name, answer):
    task = exercises()[name]
    task.test(Attempt(answer, task.reference))


@pytest.mark.parametrize("name", exercises())
def test_each_check_meets_a_right_answer_and_three_kinds_of_wrong_one(name):
    assert name in dict(RIGHT)
    assert len({naming for exercise, _, naming in WRONG if exercise == name}) >= 3


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_a_right_answer_written_another_way_is_accepted(name, answer):
    attempt(name, answer)


@pytest.mark.parametrize(("name", "answer", "naming"), WRONG)
def test_a_wrong_answer_is_rejected_by_name(name, answer, naming):
    with pytest.raises(CheckFailed, match=naming):
        attempt(name, answer)


@pytest.mark.parametrize("skip", range(20))
def test_any_use_of_the_generator_gives_an_accepted_interval(skip):
    def answer(values, resamples, rng):
        rng.random(1000 * skip + 1)
        rows = rng.integers(len(values), size=(len(values), resamples))
        return tuple(np.quantile(rlkit.iqm(values[rows], axis=0), [0.025, 0.975]))

    attempt("bootstrap_interval", answer)
