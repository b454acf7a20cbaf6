"""Offline preference learning: the loop, with a learner that has only recordings."""

import copy
from collections.abc import Callable, Sequence
from types import EllipsisType

import numpy as np

from rlkit.core.environments import EnvSource
from rlkit.core.experience import Episode, common_space
from rlkit.core.policies import random_policy
from rlkit.core.rollouts import evaluate
from rlkit.core.validate import finite_array, whole_number
from rlkit.envs.tasks import Task
from rlkit.files import FilePath
from rlkit.policy.equations import reinforce_loss
from rlkit.preferences import signatures
from rlkit.preferences.labels import LabelLog
from rlkit.preferences.loop import PreferenceLoop
from rlkit.preferences.offline.dataset import task_of
from rlkit.preferences.offline.dynamics import Dynamics, Rollout, rollout
from rlkit.preferences.offline.learner import OfflineLearner
from rlkit.preferences.offline.policy import NetworkPolicy
from rlkit.preferences.offline.queries import STRATEGIES, score_pairs
from rlkit.preferences.offline.reinforce import Loss, checked_task
from rlkit.preferences.rewards import NeuralReward, RewardEnsemble, TaskReward


class Elicitation(PreferenceLoop[OfflineLearner]):
    """Learn to control a task from recorded episodes and a judge's answers.

    `env` only reports the real return: with `env=None` it learns just the same.
    `task`, by default `task_of(dataset)`, gives the usual `question`, `env` and reward features.
    """

    def __init__(
        self,
        dataset: Sequence[Episode],
        strategy: str = "sim-oprl",
        seed: int = 0,
        log: FilePath | None = None,
        *,
        task: Task | None = None,
        question: str | None = None,
        judge: str = "anonymous",
        simulated: bool = False,
        trust_log: bool = False,
        dynamics: Dynamics | None = None,
        reward: RewardEnsemble | None = None,
        env: EnvSource | None | EllipsisType = ...,
        clip_steps: int = 100,
        update_every: int = 5,
        refit_every: int = 1,
        lambda_t: float = 0.05,
        score_pairs: Callable[..., np.ndarray] = score_pairs,
        rollout: Rollout = rollout,
        reinforce_loss: Loss = reinforce_loss,
    ) -> None:
        if strategy not in STRATEGIES:
            raise ValueError(f"strategy must be one of {STRATEGIES}, not {strategy!r}.")
        self.task = task or task_of(dataset, None if env is ... else env)
        self.env = self.task.env if env is ... else env
        seed = whole_number("seed", seed, least=0)
        self.clip_steps = whole_number("clip_steps", clip_steps)
        update_every = whole_number("update_every", update_every)
        refit_every = whole_number("refit_every", refit_every)
        self.dynamics = Dynamics(dataset, seed, task=self.task) if dynamics is None else dynamics
        checked_task(self.task, dataset, self.dynamics)
        question = self.task.question if question is None else question
        signature = signatures.of_space(common_space(dataset))
        clicks = LabelLog(log, question, judge, simulated, signature, trust_log)
        self.random_return = np.nan
        if self.env is not None:
            random = random_policy(self.task.n_actions, seed)
            self.random_return = evaluate(self.env, random, self.task.test_episodes, seed).mean()
        if reward is None:
            reward = TaskReward(self.task, seed)
        elif isinstance(reward, NeuralReward) and reward.ended is None:
            reward = copy.copy(reward)
            reward.ended = self.task.ended
        learner = OfflineLearner(
            dataset,
            self.task,
            self.dynamics,
            reward,
            self.env,
            strategy,
            seed,
            self.clip_steps,
            float(finite_array("lambda_t", lambda_t, (), float)),
            score_pairs,
            rollout,
            reinforce_loss,
        )
        if strategy.endswith("uniform"):  # its questions need no reward, so only rounds do
            refit_every = update_every
        super().__init__(learner, clicks, update_every, refit_every)

    @property
    def policy(self) -> NetworkPolicy:
        """The policy from the latest round of training."""
        return self._learner_at(max(self._reports)).policies[0]

    def update_policy(self) -> None:
        """Train a fresh policy on the labels so far. `answer` does so at every fifth label."""
        self._learner_at(len(self.labels))
