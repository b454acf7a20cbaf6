"""One judge's walk through pairs that were fixed beforehand. Nothing is trained on the way."""

from collections.abc import Sequence
from typing import Any

from rlkit.preferences.comparisons import Click, Pair, check_pair, pair_of
from rlkit.preferences.labels import LabelLog
from rlkit.preferences.learner import Learner
from rlkit.preferences.loop import PreferenceLoop


class FixedPairs(Learner):
    """Asks about `pairs` in order, passing over any that has had a click, either way round."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        for a, b in pairs:
            check_pair(a, b)
        self.pairs = list(pairs)

    def ask(self, clicks: Sequence[Click], reward: Any = None, n: int = 1) -> list[Pair]:
        met = {frozenset(pair_of(click)) for click in clicks}
        return [pair for pair in self.pairs if frozenset(pair) not in met][:n]


class Walk(PreferenceLoop[FixedPairs]):
    """`query` is the first of `pairs` that has no click yet, and None when all have one."""

    def __init__(self, pairs: Sequence[Pair], log: LabelLog) -> None:
        super().__init__(FixedPairs(pairs), log)
        self.pairs = self.learner.pairs

    @property
    def remaining(self) -> list[Pair]:
        """The pairs that have been neither answered nor skipped."""
        return self.learner.ask(self.log.clicks, n=len(self.pairs))
