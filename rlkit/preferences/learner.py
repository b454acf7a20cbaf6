"""What a loop is given: something that learns from answers, and chooses what to ask next."""

from collections.abc import Sequence
from typing import Any

from rlkit.preferences.comparisons import Click, Label, Pair
from rlkit.preferences.reports import Report


class Learner:
    """It knows nothing of logs, undo or history. A learner defines `ask`, and the rest at need.

    Its random draws must follow from its seed and from what it is given.
    """

    policies: Any = None  # what the latest round made, if each round starts afresh

    def fit(self, labels: Sequence[Label]) -> Any:
        """A new reward model, fitted to `labels`."""

    def learn(self, labels: Sequence[Label], reward: Any) -> None:
        """Train for one round on `reward`, which `labels` gave. With none, start from nothing."""

    def ask(self, clicks: Sequence[Click], reward: Any, n: int = 1) -> list[Pair]:
        """Up to `n` pairs to put to a judge who has made these `clicks`."""
        raise NotImplementedError

    def show(self) -> list[Any]:
        """Clips or texts of what the agent does now. They are the first, and not the best."""
        return []

    def measure(self) -> Report:
        """How well the agent does now. This is only reported, and never learned from."""
        return {}

    def fingerprint(self) -> list[Any]:
        """Enough of the agent's weights to tell it from any other."""
        return []
