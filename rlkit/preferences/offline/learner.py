"""The offline learner: policies practise in a dynamics model, and never in the task itself."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlkit.core.environments import EnvSource
from rlkit.core.experience import Episode
from rlkit.core.rollouts import collect
from rlkit.envs.tasks import Task
from rlkit.preferences.comparisons import Click, Label, Pair
from rlkit.preferences.learner import Learner
from rlkit.preferences.offline.dynamics import Dynamics, Rollout
from rlkit.preferences.offline.queries import choose_pairs, recorded_clips, simulated_clips
from rlkit.preferences.offline.reinforce import Loss, train_policies
from rlkit.preferences.reports import Report


@dataclass(eq=False, repr=False)
class OfflineLearner(Learner):
    """Each round trains `policies` afresh. The first is the agent, and the rest ask questions."""

    dataset: Sequence[Episode]
    task: Task
    dynamics: Dynamics
    unfitted: Any  # the reward model, of which each fit takes a copy
    env: EnvSource | None  # for `measure` alone
    strategy: str
    seed: int
    clip_steps: int
    lambda_t: float
    score_pairs: Callable[..., np.ndarray]
    rollout: Rollout
    reinforce_loss: Loss

    def fit(self, labels: Sequence[Label]) -> Any:
        recorded = recorded_clips(self.dataset, self.clip_steps, np.random.default_rng(self.seed))
        return copy.copy(self.unfitted).fit(labels, recorded.each)

    def learn(self, labels: Sequence[Label], reward: Any) -> None:
        n = len(labels)
        rng = np.random.default_rng([self.seed, 2, n])
        explorers = range(self.task.explorers if self.strategy.startswith("sim") else 0)
        rewards = [reward, *(reward.member((n + i) % reward.members) for i in explorers)]
        self.policies = train_policies(
            self.dynamics, rewards, self.dataset, self.task, rng, self.rollout, self.reinforce_loss
        )

    def ask(self, clicks: Sequence[Click], reward: Any, n: int = 1) -> list[Pair]:
        rng = np.random.default_rng([self.seed, 3, len(clicks)])
        if self.strategy.startswith("sim"):
            candidates = simulated_clips(
                self.dataset, self.dynamics, self.policies, self.clip_steps, rng, self.rollout
            )
        else:
            candidates = recorded_clips(self.dataset, self.clip_steps, rng)
        score = None if self.strategy.endswith("uniform") else self.score_pairs
        return choose_pairs(candidates, reward, rng, n, score, self.lambda_t)

    def measure(self) -> Report:
        if self.env is None:
            return dict.fromkeys(["return", *self.task.measures], np.nan)
        episodes = collect(self.env, self.policies[0], self.task.test_episodes, self.seed)
        report = {"return": float(np.mean([e.reward.sum() for e in episodes]))}
        for name, measure in self.task.measures.items():
            report[name] = float(np.mean([measure(e.obs).mean() for e in episodes]))
        return report

    def fingerprint(self) -> list[Any]:
        return self.policies[0].weights.tolist()
