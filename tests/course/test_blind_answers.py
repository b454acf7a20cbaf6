"""Answers that a model wrote and labelled from the exercises, without sight of the checks."""

import re
import runpy
from pathlib import Path

import pytest

from rlkit.course.catalogue import exercises
from rlkit.course.verdicts import judge

ANSWERS = {
    name: answer
    for path in sorted(Path(__file__).parent.glob("blind/*.py"))
    for name, answer in runpy.run_path(path).items()
    if re.fullmatch(r"(right|wrong)_\w+_\d+", name)
}
# Labelled wrong, and accepted on purpose: each does all that its lesson asks of it.
ACCEPTED = {
    "wrong_boltzmann_4": "Q-values are never integers.",
    "wrong_pessimistic_reward_2": "Nor is a learned reward.",
    "wrong_split_by_episode_4": "One test episode is a fair reading of a share that rounds to 0.",
    "wrong_bradley_terry_loss_4": "A usual stable form, whose slope is off at a single point.",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ANSWERS)
def test_it_is_judged_as_it_was_labelled(name):
    task = exercises()[name.partition("_")[2].rpartition("_")[0]]
    verdict = judge(task, ANSWERS[name])
    assert (verdict.status == "right") == (name.startswith("right") or name in ACCEPTED), verdict
