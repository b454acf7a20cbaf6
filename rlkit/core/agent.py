"""The bookkeeping that DQN and PPO share: presets, counters, validation, and when to stop."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
import pandas as pd

from rlkit.core.checkpoints import keeping
from rlkit.core.environments import EnvSource
from rlkit.core.loops import progress_bar
from rlkit.core.networks import NetworkMaker
from rlkit.core.pool import Step
from rlkit.core.rollouts import evaluate
from rlkit.core.validate import whole_number
from rlkit.files import FilePath

COUNTS = ["step", "updates", "episodes"]


def config_for(env: EnvSource, given: Any, usual: Any, presets: Mapping[str, Any]) -> Any:
    """The `given` settings; else an id's preset; else the `usual`, with its mark for "solved"."""
    if isinstance(given, type(usual)):
        return given
    if given is not None:
        raise ValueError(f"config must be an rlkit.{type(usual).__name__}, not {given!r}.")
    if not isinstance(env, str) or env not in gym.registry:
        return usual
    return presets.get(env) or replace(usual, solved_return=gym.spec(env).reward_threshold)


class Agent(ABC):
    """Counts what an agent plays and learns. No part of an algorithm is here."""

    MEASURES: ClassVar[list[str]]  # the columns of `history` that follow the counts

    def __init__(
        self, env: EnvSource, config: Any, seed: int, network: NetworkMaker | None
    ) -> None:
        self.env, self.config, self.make_network = env, config, network
        self.seed = whole_number("seed", seed, least=0)
        self.rng = np.random.default_rng(self.seed)
        self.steps = self.updates = self.episodes = 0
        self.solved = False
        self.scaled = False  # whether the scaling of the networks' inputs has been fixed
        self.returns: list[Any] = [0.0] * config.n_envs  # so far, in each episode under way
        self.log: list[list[float]] = []
        self.files: set[str] = set()  # the checkpoints that are this run's own

    @abstractmethod
    def step(self) -> None:
        """Play a little, learn from it, and add a row to `history`."""

    @abstractmethod
    def policy(self, obs: Any) -> np.ndarray:
        """The best actions that it knows, for a batch of observations."""

    @abstractmethod
    def save(self, path: FilePath) -> None:
        """Write everything needed to carry on as if it had never stopped."""

    def train(
        self,
        max_steps: int | None = None,
        *,
        stop_when_solved: bool = True,
        checkpoint: FilePath | None = None,
        checkpoint_every: int = 0,
        numbered: bool = False,
        progress: bool = True,
    ) -> Self:
        """Call `step()` until the task is solved or `steps` reaches `max_steps`.

        The file `checkpoint` is written every `checkpoint_every` updates, and on the way out. With
        `numbered`, each regular one is also kept under a name of its own, such as run-0000500.pt.
        """
        budget = self.config.max_steps if max_steps is None else max_steps
        budget = whole_number("max_steps", budget, least=0)
        with (
            keeping(self, checkpoint, checkpoint_every, numbered) as save_if_due,
            progress_bar(budget, "steps", progress, initial=self.steps) as bar,
        ):
            while self.steps < budget and not (stop_when_solved and self.may_stop()):
                self.step()
                save_if_due()
                bar.update(min(self.steps, budget) - bar.n)
        return self

    def may_stop(self) -> bool:
        """Whether `train` can end before its budget is spent."""
        return self.solved

    def rest(self) -> None:  # noqa: B027
        """Stop whatever plays on between steps. Unless there are threads, nothing does."""

    def validate(self) -> float:
        """The task's own mean return, for `policy` on fresh episodes. Sets `solved`."""
        config, env = self.config, self.validation_env()
        rng = np.random.default_rng([self.seed, self.steps])  # so a test does not change the run
        for episodes in (config.validation_episodes, config.confirm_episodes):
            seed = int(rng.integers(2**31))
            returns = evaluate(env, self.policy, episodes, seed, max_steps=config.validation_limit)
            score = float(returns.mean())
            solved = config.solved_return is not None and score >= config.solved_return
            if not (solved and config.confirm_episodes):
                break
        self.solved = solved
        return score

    def validation_env(self) -> EnvSource:
        """The task that `validate` plays."""
        return self.env

    def count(self, steps: Step, rewards: Sequence[Any] | np.ndarray) -> list[Any]:
        """Count steps that earned these rewards. Gives the return of each episode that they end."""
        ended = []
        lasts = steps.terminated | steps.truncated
        for i, first, last, reward in zip(
            steps.env_index, steps.first, lasts, rewards, strict=True
        ):
            self.returns[i] = reward if first else self.returns[i] + reward
            if last:
                ended.append(self.returns[i])
        self.steps += len(rewards)
        self.episodes += len(ended)
        return ended

    def record(self, **measures: float) -> None:
        """Add a row to `history`."""
        row = [measures[name] for name in self.MEASURES]
        self.log.append([self.steps, self.updates, self.episodes, *row])

    @property
    def history(self) -> pd.DataFrame:
        """A row for each call of `step()`. What was not measured in that call is NaN."""
        table = pd.DataFrame(self.log, columns=COUNTS + self.MEASURES, dtype=float)
        return table.astype(dict.fromkeys(COUNTS, int))

    def __repr__(self) -> str:
        solved = ", solved" if self.solved else ""
        return f"{type(self).__name__}({self.steps:,} steps, {self.updates:,} updates{solved})"
