"""Simulated judges, and the ways in which a person falls short of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from rlkit.core.validate import finite_array, fraction, positive
from rlkit.envs.cartpole import SCORES
from rlkit.preferences.comparisons import Clip, Label, Pair

Score = Callable[[np.ndarray], np.ndarray]  # a clip's frames [T+1, ...] to their scores [T+1]


class Frames(Protocol):
    """Anything that a judge can watch."""

    @property
    def obs(self) -> np.ndarray: ...


class Judge(ABC):
    """Prefers whichever of two things has the higher `score`. `judge(a, b)` gives p_a.

    mistakes:      the probability of pressing the other button, however clear the choice. This is
                   label noise: 0.5 is a coin, and 1 reverses every answer.
    indifference:  answers "equal" when the margin is no more than this.
    """

    def __init__(
        self, score: Callable, *, mistakes: float = 0.0, indifference: float = 0.0, seed: int = 0
    ) -> None:
        self.score = score
        self.mistakes = fraction("mistakes", mistakes)
        self.indifference = positive("indifference", indifference, or_zero=True)
        self.rng = np.random.default_rng(seed)

    def __call__(self, a: Any, b: Any) -> float | None:
        """1 if `a` is better, 0 if `b` is, 0.5 if they are equal, and None to skip the pair."""
        margin = self.margin(a, b)
        if self._skips(a, b):
            return None
        if abs(margin) <= self.indifference + 1e-12:  # rounding must not break a tie
            return 0.5
        prefers_a = self._prefers_a(margin)
        mistaken = self.rng.random() < self.mistakes
        return float(prefers_a != mistaken)

    def label(self, pairs: Iterable[Pair]) -> list[Label]:
        """Its answer about each pair that it does not skip, marked as simulated."""
        answers = [(a, b, self(a, b)) for a, b in pairs]
        return [Label(a, b, p_a, simulated=True) for a, b, p_a in answers if p_a is not None]

    @abstractmethod
    def margin(self, a: Any, b: Any) -> float:
        """The score of `a` less that of `b`."""

    def _skips(self, a: Any, b: Any) -> bool:
        return False

    def _prefers_a(self, margin: float) -> bool:
        return bool(margin > 0)


class SimulatedJudge(Judge):
    """A `Judge` of clips, who goes by the mean `score` of their frames. It has three more faults.

    noise:       picks A with probability sigmoid(margin / noise), so close pairs are a toss-up.
    recency:     the last frame counts exp(recency) times as much as the first.
    skip_below:  skips a pair in which neither clip's mean score reaches this.

    Each fault is off by default. `noise` and `indifference` are in the units of the mean score.
    """

    def __init__(
        self,
        score: Score,
        *,
        mistakes: float = 0.0,
        noise: float = 0.0,
        indifference: float = 0.0,
        recency: float = 0.0,
        skip_below: float | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(score, mistakes=mistakes, indifference=indifference, seed=seed)
        self.noise = positive("noise", noise, or_zero=True)
        self.recency = positive("recency", recency, or_zero=True)
        if skip_below is not None:
            skip_below = float(finite_array("skip_below", skip_below, (), float))
        self.skip_below = skip_below

    def rate(self, clip: Frames) -> float:
        """What the judge thinks of one clip, before any noise."""
        scores = self._scores(clip)
        attention = np.exp(self.recency * np.linspace(-1, 0, len(scores)))
        return float(np.average(scores, weights=attention))

    def margin(self, a: Frames, b: Frames) -> float:
        if len(a.obs) != len(b.obs):
            raise ValueError(
                f"The clips have {len(a.obs)} and {len(b.obs)} frames. Cut them to one length, "
                "or a reward could explain the answer by length alone."
            )
        return self.rate(a) - self.rate(b)

    def _scores(self, clip: Frames) -> np.ndarray:
        """The score of each frame, which the judge sees as a policy does."""
        frames = clip.frames if isinstance(clip, Clip) else clip.obs
        return finite_array("The frames' score", self.score(frames), (len(frames),), np.float64)

    def _skips(self, a: Frames, b: Frames) -> bool:
        if self.skip_below is None:
            return False
        return max(self._scores(a).mean(), self._scores(b).mean()) < self.skip_below

    def _prefers_a(self, margin: float) -> bool:
        # Logistic noise on the margin is what makes the choice a sigmoid of it.
        return margin + self.noise * self.rng.logistic() > 0


def cartpole_judge(wish: str = "centre", **faults: Any) -> SimulatedJudge:
    """A simulated judge: `judge(a, b)` gives p_a. `faults` go to `SimulatedJudge`."""
    if wish not in SCORES:
        raise ValueError(f"wish must be one of {list(SCORES)}, not {wish!r}.")
    return SimulatedJudge(SCORES[wish], **faults)
