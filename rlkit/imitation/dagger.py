"""DAgger (Ross, Gordon and Bagnell, 2011): the clone drives, and the expert says what to do."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rlkit.core.environments import EnvSource
from rlkit.core.loops import progress_bar, uninterrupted
from rlkit.core.policies import Policy
from rlkit.core.rollouts import collect
from rlkit.core.validate import whole_number
from rlkit.imitation.cloner import Cloner
from rlkit.imitation.demos import Demos
from rlkit.imitation.metrics import accuracy

Round = Callable[[Demos, np.ndarray, Policy, int, np.random.Generator], Demos]


def dagger_round(
    demos: Demos, visited: np.ndarray, expert: Policy, n: int, rng: np.random.Generator
) -> Demos:
    """`demos`, followed by the expert's actions in `n` of the `visited` states [M, ...]."""
    asked = visited[rng.choice(len(visited), n, replace=False)]
    return demos + Demos(asked, expert(asked), names=demos.names, space=demos.space)


class DAgger:
    """Improves a `cloner` by asking `expert` about the states that the clone itself reaches.

    Each round the clone plays `episodes` episodes, and the expert labels `labels_per_round` of
    their states, or all of them if there are fewer. The `cloner` passed in is left as it is.
    """

    def __init__(
        self,
        env: EnvSource,
        expert: Policy,
        cloner: Cloner,
        seed: int = 0,
        *,
        labels_per_round: int = 250,
        episodes: int = 10,
        dagger_round: Round = dagger_round,
    ) -> None:
        if not isinstance(cloner, Cloner):
            raise ValueError("DAgger starts from a clone: pass Cloner(demos).train().")
        self.env, self.expert, self.cloner, self.dagger_round = env, expert, cloner, dagger_round
        self.labels_per_round = whole_number("labels_per_round", labels_per_round)
        self.episodes = whole_number("episodes", episodes)
        self.rng = np.random.default_rng(whole_number("seed", seed, least=0))
        self.steps, self.labels = 0, 0
        self.rounds: list[dict[str, Any]] = []

    @property
    def demos(self) -> Demos:
        """All the labels so far."""
        return self.cloner.demos

    def policy(self, obs: np.ndarray) -> np.ndarray:
        """What the latest clone does."""
        return self.cloner.policy(obs)

    def step(self) -> None:
        """One round: drive, ask, and train a new clone on everything so far."""
        rng = copy.deepcopy(self.rng)  # a round that fails or is interrupted leaves no trace
        seed, old = int(rng.integers(2**31)), self.cloner
        driven = collect(self.env, old.policy, self.episodes, seed)
        visited = np.concatenate([episode.obs[:-1] for episode in driven])
        n = min(self.labels_per_round, len(visited))
        demos = self.dagger_round(old.demos, visited, self.expert, n, rng)
        if not isinstance(demos, Demos) or len(demos) != len(old.demos) + n:
            raise ValueError(f"dagger_round must return Demos: the old rows, and {n} new ones.")
        new = Cloner(demos, seed, hidden=old.hidden, cloning_loss=old.cloning_loss)
        new.train(progress=False)
        record = {
            "driver_return": np.mean([episode.reward.sum() for episode in driven]),
            "driver_accuracy": accuracy(old.policy, demos.select(slice(-n, None))),
        }
        with uninterrupted():
            self.cloner, self.rng = new, rng
            self.steps, self.labels = self.steps + 1, self.labels + n
            self.rounds.append({"round": self.steps, "labels": self.labels} | record)

    def train(self, max_steps: int = 4, progress: bool = True) -> "DAgger":
        """Step until `self.steps`, the number of rounds, reaches `max_steps`."""
        whole_number("max_steps", max_steps)
        with progress_bar(max_steps, "rounds", progress, initial=self.steps) as bar:
            while self.steps < max_steps:
                self.step()
                bar.update()
        return self

    @property
    def history(self) -> pd.DataFrame:
        """A row for each round, with the driving clone's return, and accuracy on the new labels."""
        return pd.DataFrame(self.rounds)

    def __repr__(self) -> str:
        return f"DAgger after {self.steps} rounds and {self.labels:,} new labels"
