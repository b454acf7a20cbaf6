"""The agent that a live class teaches."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from rlkit.files import FileError
from rlkit.policy import PPO
from rlkit.preferences.comparisons import Click, Label, Pair
from rlkit.preferences.online.learner import OnlineLearner


class RoomLearner(OnlineLearner):
    """The online learner, with its agent kept at any `path`, and new clips for every batch."""

    def __init__(self, env: str, seed: int = 0, path: Path | None = None) -> None:
        super().__init__(env, seed)
        self.path, self._takes = path, count()
        if path:
            with suppress(FileError):  # it only saves time
                self.agent = PPO.load(path, env, reward=None)
                self.trainee = copy.deepcopy(self.agent.actor)

    def learn(self, labels: Sequence[Label], reward: Any) -> None:
        super().learn(labels, reward)
        if self.path:
            with suppress(FileError):
                self.agent.save(self.path)

    def ask(self, clicks: Sequence[Click], reward: Any, n: int = 1) -> list[Pair]:
        self.film(next(self._takes))  # a room gets through a round's clips in seconds
        pairs = {frozenset(pair): pair for pair in super().ask(clicks, reward, n)}
        return [(a, b) for a, b in pairs.values() if a != b]
