"""What a learned reward has made of the answers, and signs that teaching is going wrong."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, takewhile

import numpy as np
import pandas as pd

from rlkit.preferences.comparisons import Clip, Label, Pair
from rlkit.preferences.online.posterior import answer_probabilities
from rlkit.preferences.rewards import RewardEnsemble

OVERRULED = 0.15  # the share of answers against the reward that is too many to be label noise
TIES = 5  # answers of "equal" in a row, which deserve a notice
ALIKE = 0.1  # standard deviations: two clips whose observations stay this close look the same


def share_right(probabilities: np.ndarray) -> float:
    """How often the likelier answer was the one given. A toss-up counts as half."""
    known = probabilities[~np.isnan(probabilities)]
    if not len(known):
        return np.nan
    return float(np.mean(0.5 + np.sign(known.round(6) - 0.5) / 2))


def inputs_used(
    reward: RewardEnsemble, clips: Sequence[Clip], names: Sequence[str] | None = None
) -> pd.Series:
    """How far the reward moves when one input is shuffled among these clips' steps.

    This is permutation importance. `names` are those of the observation's numbers.
    """
    steps, _ = reward.inputs.of_clips(clips)
    live = steps.select(~steps.ended)
    others = live.select(np.random.default_rng(0).permutation(len(live.obs)))
    usual, moves = reward.mean_reward(live), []
    D, K = reward.inputs.D, reward.inputs.K
    for column in np.eye(D + K, dtype=bool):
        shuffled = live._replace(
            obs=np.where(column[:D], others.obs, live.obs),
            action=np.where(column[D:], others.action, live.action),
            next_obs=np.where(column[:D], others.next_obs, live.next_obs),
        )
        moves.append(np.abs(reward.mean_reward(shuffled) - usual).mean())
    used = pd.Series(moves, reward.inputs.names(names), name="importance")
    if steps.ended.any():  # shuffling would change this flag on a share 2 p (1 - p) of the steps
        afterwards = reward.mean_reward(steps.select(steps.ended)).mean()
        used["the episode's end"] = abs(afterwards - usual.mean()) * 2 * steps.ended.var()
    return used


def overruled(reward: RewardEnsemble, labels: Sequence[Label]) -> list[int]:
    """The answers, counted from 1, that the reward goes against even after learning from them."""
    return [i for i, p in enumerate(answer_probabilities(reward, labels), 1) if p < 0.499]


def circle(labels: Sequence[Label]) -> list[int]:
    """Answers, counted from 1, which say that A beats B, B beats C, and so on back to A."""
    wins = {
        (x.a, x.b) if x.p_a > 0.5 else (x.b, x.a): i
        for i, x in enumerate(labels, 1)
        if x.p_a != 0.5 and x.a != x.b
    }
    ranking = TopologicalSorter[Clip]()
    for winner, loser in wins:
        ranking.add(loser, winner)
    try:
        ranking.prepare()
    except CycleError as error:
        return sorted(wins[pair] for pair in pairwise(error.args[1]))
    return []


def run_of_ties(labels: Sequence[Label]) -> str:
    """A notice if the latest answers are all "equal", and otherwise nothing."""
    ties = len(list(takewhile(lambda label: label.p_a == 0.5, reversed(labels))))
    if ties < TIES:
        return ""
    return (
        f'The last {ties} answers were all "equal", which gives the agent nothing to aim for. '
        "Prefer the clip that is even a little closer to the wish. If the judge is simulated, "
        "check that its score varies: try it on run.clips[0].frames."
    )


def notices(
    reward: RewardEnsemble, labels: Sequence[Label], pair: Pair, clips: Sequence[Clip]
) -> list[str]:
    """Whatever the judge should know now. `clips` are the ones that the pair was chosen from."""
    said = []
    if tied := run_of_ties(labels):
        said.append(tied)
    if found := circle(labels):
        said.append(
            f"Answers {_listed(found)} contradict each other: they go round in a circle, so no "
            "clip among them can be the best. If one was a mistake, later ones will outvote it."
        )
    if len(found := overruled(reward, labels)) >= max(OVERRULED * len(labels), 3):
        said.append(
            f"Answers {_listed(found)} contradict the rest, as far as the reward can tell. Has "
            "your wish changed, or is it about something that the observations do not hold?"
        )
    spread = np.concatenate([clip.obs for clip in clips]).std(axis=0, dtype=float)
    if (np.abs(pair[0].obs - pair[1].obs).mean(axis=0) <= ALIKE * spread).all():
        said.append(
            "These clips hardly differ, so skip them. If that keeps happening, check that the "
            "actions change the observations."
        )
    return said


def _listed(numbers: list[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
