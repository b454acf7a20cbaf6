"""A simulated judge, and the ways in which a person falls short of one."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from rlkit.core.validate import finite_array, fraction, positive
from rlkit.envs.cartpole import SCORES

Score = Callable[[np.ndarray], np.ndarray]  # a clip's frames [T+1, ...] to their scores [T+1]


class Frames(Protocol):
    """Anything that a judge can watch."""

    @property
    def obs(self) -> np.ndarray: ...


class SimulatedJudge:
    """Prefers the clip whose frames have the higher mean `score`. `judge(a, b)` gives p_a.

    Each fault is off at 0. `noise` and `indifference` are in the units of the mean score.

    mistakes:      the chance of pressing the other button, however clear the choice.
    noise:         picks A with chance sigmoid(A's lead / noise), so close pairs are a toss-up.
    indifference:  answers "equal" when the lead is no more than this.
    recency:       the last frame counts exp(recency) times as much as the first.
    """

    def __init__(
        self,
        score: Score,
        *,
        mistakes: float = 0.0,
        noise: float = 0.0,
        indifference: float = 0.0,
        recency: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.score, self.mistakes = score, fraction("mistakes", mistakes)
        self.noise = positive("noise", noise, or_zero=True)
        self.indifference = positive("indifference", indifference, or_zero=True)
        self.recency = positive("recency", recency, or_zero=True)
        self.rng = np.random.default_rng(seed)

    def rate(self, clip: Frames) -> float:
        """What the judge thinks of one clip, before any noise."""
        frames = len(clip.obs)
        scores = finite_array("The frames' score", self.score(clip.obs), (frames,), np.float64)
        attention = np.exp(self.recency * np.linspace(-1, 0, frames))
        return float(np.average(scores, weights=attention))

    def __call__(self, a: Frames, b: Frames) -> float:
        """1 if clip `a` is better, 0 if `b` is, and 0.5 if they are equal."""
        if len(a.obs) != len(b.obs):
            raise ValueError(
                f"The clips have {len(a.obs)} and {len(b.obs)} frames. Cut them to one length, "
                "or a reward could explain the answer by length alone."
            )
        lead = self.rate(a) - self.rate(b)
        if abs(lead) <= self.indifference + 1e-12:  # rounding must not break a tie
            return 0.5
        # Logistic noise on the lead is what makes the choice a sigmoid of it.
        picks_a = lead + self.noise * self.rng.logistic() > 0
        slips = self.rng.random() < self.mistakes
        return float(picks_a != slips)


def cartpole_judge(wish: str = "centre", **faults: Any) -> SimulatedJudge:
    """A simulated judge: `judge(a, b)` gives p_a. `faults` go to `SimulatedJudge`."""
    if wish not in SCORES:
        raise ValueError(f"wish must be one of {list(SCORES)}, not {wish!r}.")
    return SimulatedJudge(SCORES[wish], **faults)
