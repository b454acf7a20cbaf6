"""Which pair of clips is most worth a click."""

from collections.abc import Callable, Sequence

import numpy as np

from rlkit.core.validate import finite_array
from rlkit.preferences.bradley_terry import sigmoid
from rlkit.preferences.comparisons import Clip, Pair
from rlkit.preferences.rewards import RewardEnsemble

CANDIDATES = 600
MOST_NEW, MOST_OLD = 80, 30  # clips that are scored for one question
RANDOM_EVERY = 5
PairWorth = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def pair_worth(scores: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How much the members disagree about each pair, counted for more between good clips.

    `scores` is [members, clips]. `a` and `b` are clips' numbers [pairs], and so is the result.
    """
    disagreement = sigmoid(scores[:, a] - scores[:, b]).std(axis=0)
    mean = scores.mean(axis=0)
    beats = (mean[:, None] > mean).mean(axis=1)  # the share of all clips that each is better than
    # The agent will live where the reward is high, so that is where it has to be right.
    return disagreement * (1 + 2 * (beats[a] + beats[b]))


def choose_pair(
    reward: RewardEnsemble,
    new: Sequence[Clip],
    old: Sequence[Clip],
    rng: np.random.Generator,
    clicks: int,
    pair_worth: PairWorth = pair_worth,
) -> Pair:
    """The worthiest of many random pairs, of one new clip and another that is new or old."""
    new, old = _some(new, MOST_NEW, rng), _some(old, MOST_OLD, rng)
    clips = [*new, *old]
    # Members that are all wrong do not disagree. Only a pair that they did not pick shows them up.
    candidates = CANDIDATES if clicks % RANDOM_EVERY else 1
    a = rng.integers(len(new), size=candidates)
    b = (a + rng.integers(1, max(len(clips), 2), size=candidates)) % len(clips)
    worth = pair_worth(reward.scores(clips), a, b)
    best = finite_array("The result of pair_worth", worth, a.shape, float).argmax()
    left, right = rng.permutation([a[best], b[best]])  # a habit of one button must teach nothing
    return clips[left], clips[right]


def _some(clips: Sequence[Clip], most: int, rng: np.random.Generator) -> list[Clip]:
    return [clips[i] for i in rng.permutation(len(clips))[:most]]
