"""The loop of offline preference learning: ask, fit a reward, train a policy, ask again."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rlkit.core.environments import EnvSource
from rlkit.core.experience import Episode
from rlkit.core.files import FilePath
from rlkit.core.loops import progress_bar, uninterrupted
from rlkit.core.policies import random_policy
from rlkit.core.rollouts import collect, evaluate
from rlkit.core.validate import finite_array, whole_number
from rlkit.preferences.comparisons import Clip, Label, Pair
from rlkit.preferences.dataset import steps_of
from rlkit.preferences.dynamics import Dynamics, Rollout, rollout
from rlkit.preferences.labels import LabelLog
from rlkit.preferences.queries import STRATEGIES, recorded_clips, score_pairs, simulated_clips
from rlkit.preferences.reinforce import LinearPolicy, Loss, reinforce_loss, train_policies
from rlkit.preferences.rewards import FeatureReward, Reward, RewardEnsemble

QUESTION = "Which clip keeps the pole upright and the cart near the centre?"
EXPLORERS = 5  # policies trained on single members of the reward ensemble


class Update(NamedTuple):
    """What one round of training gave. `policies[0]` is the agent; the rest make questions."""

    policies: list[LinearPolicy]
    report: dict[str, float]


class Elicitation:
    """Learn to control CartPole from recorded episodes and a judge's answers.

    All that it knows is a function of the seed and the clicks that stand. That is why `undo`
    brings the same pair back, and why a new object on the same `log` carries on where the old
    one stopped. `env` only reports the real return: with `env=None` it learns just the same.
    """

    def __init__(
        self,
        dataset: Sequence[Episode],
        strategy: str = "sim-oprl",
        seed: int = 0,
        log: FilePath | None = None,
        *,
        question: str = QUESTION,
        judge: str = "anonymous",
        simulated: bool = False,
        dynamics: Dynamics | None = None,
        reward: RewardEnsemble | None = None,
        env: EnvSource | None = "CartPole-v1",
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
        steps_of(dataset)
        self.dataset, self.strategy, self.env = dataset, strategy, env
        self.seed = whole_number("seed", seed, least=0)
        self.clip_steps = whole_number("clip_steps", clip_steps)
        self.update_every = whole_number("update_every", update_every)
        self.refit_every = whole_number("refit_every", refit_every)
        self.lambda_t = float(finite_array("lambda_t", lambda_t, (), float))
        self.score_pairs, self.rollout, self.reinforce_loss = score_pairs, rollout, reinforce_loss
        self.log, self.question = LabelLog(log, question, judge, simulated), question
        self.dynamics = Dynamics(dataset, seed) if dynamics is None else dynamics
        self.random_return = (
            np.nan if env is None else evaluate(env, random_policy(2, seed), seed=seed).mean()
        )
        self._unfitted = FeatureReward(seed) if reward is None else reward
        self._fitted: tuple[int, RewardEnsemble] | None = None
        self._updates: dict[int, Update] = {}  # by the number of labels that each was trained on
        self._catch_up()

    @property
    def labels(self) -> list[Label]:
        """The answers that stand, oldest first."""
        return self.log.labels

    @property
    def reward(self) -> RewardEnsemble:
        """The reward ensemble, fitted to every label so far."""
        return self._reward(len(self.labels))

    @property
    def policy(self) -> LinearPolicy:
        """The policy from the latest round of training."""
        return self._updates[max(self._updates)].policies[0]

    @property
    def history(self) -> pd.DataFrame:
        """For each round of training: the labels, the real return and the cart's mean position."""
        rows = [{"labels": n} | self._updates[n].report for n in sorted(self._updates)]
        return pd.DataFrame(rows, columns=["labels", "return", "position"])

    def answer(self, p_a: float) -> None:
        """Judge `query`: 1 if a is better, 0 if b is, and 0.5 if they are equal."""
        with uninterrupted():
            self.log.answer(*self.query, p_a)
            self._catch_up_or_take_back()

    def skip(self) -> None:
        """Pass over this pair and get another."""
        with uninterrupted():
            self.log.skip(*self.query)
            self._catch_up_or_take_back()

    def undo(self) -> None:
        """Take back the last answer or skip, and whatever was learned from it."""
        with uninterrupted():
            self.log.undo()
            self._catch_up()

    def train(
        self, judge: Callable[[Clip, Clip], float], labels: int, progress: bool = True
    ) -> None:
        """Let a simulated `judge` answer until there are `labels` labels in all."""
        if self.log.path is not None and not self.log.simulated:
            raise ValueError(
                f"{self.log.path} is a person's log. Give the simulated judge an Elicitation of "
                "its own, made with simulated=True."
            )
        whole_number("labels", labels, least=0)
        self.log.simulated = True
        with progress_bar(labels, "labels", progress, initial=len(self.labels)) as bar:
            while len(self.labels) < labels:
                self.answer(judge(*self.query))
                bar.update()

    def update_policy(self) -> None:
        """Train a fresh policy on the labels so far. `answer` does so at every fifth label."""
        self._update(len(self.labels))

    def _catch_up(self) -> None:
        """Bring the policy and the query into line with the log."""
        self._forget_undone()
        for k in range(0, len(self.labels) + 1, self.update_every):
            self._update(k)
        self.query = self._choose()

    def _catch_up_or_take_back(self) -> None:
        try:
            self._catch_up()
        except BaseException:  # the same pair is still showing, and must not be answered twice
            self.log.undo()
            self._forget_undone()
            raise

    def _forget_undone(self) -> None:
        n = len(self.labels)
        self._updates = {k: update for k, update in self._updates.items() if k <= n}
        if self._fitted and self._fitted[0] > n:
            self._fitted = None

    def _reward(self, n: int) -> RewardEnsemble:
        if self._fitted is None or self._fitted[0] != n:
            self._fitted = n, copy.copy(self._unfitted).fit(self.labels[:n])
        return self._fitted[1]

    def _update(self, n: int) -> None:
        if n in self._updates:  # the same labels and seed would give the same policy
            return
        reward, rng = self._reward(n), np.random.default_rng([self.seed, 2, n])
        explorers = range(EXPLORERS if self.strategy.startswith("sim") else 0)
        rewards: list[Reward] = [
            reward,
            *(reward.member((n + i) % reward.members) for i in explorers),
        ]
        policies = train_policies(
            self.dynamics, rewards, self.dataset, rng, self.rollout, self.reinforce_loss
        )
        self._updates[n] = Update(policies, self._report(policies[0]))

    def _report(self, policy: LinearPolicy) -> dict[str, float]:
        if self.env is None:
            return {"return": np.nan, "position": np.nan}
        episodes = collect(self.env, policy, episodes=100, seed=self.seed)
        return {
            "return": float(np.mean([e.reward.sum() for e in episodes])),
            "position": float(np.mean([e.obs[:, 0].mean() for e in episodes])),
        }

    def _choose(self) -> Pair:
        """Make candidate clips, and pick the pair to ask about."""
        n = len(self.labels)
        rng = np.random.default_rng([self.seed, 3, len(self.log.clicks)])
        if self.strategy.startswith("sim"):
            policies = self._updates[n - n % self.update_every].policies
            clips, u_t, pairs = simulated_clips(
                self.dataset, self.dynamics, policies, self.clip_steps, rng, self.rollout
            )
        else:
            clips, u_t, pairs = recorded_clips(self.dataset, self.clip_steps, rng)
        a, b = rng.permuted(rng.permutation(pairs), axis=1).T  # in random order, on random sides
        best = 0
        if not self.strategy.endswith("uniform"):
            returns = self._reward(n - n % self.refit_every).returns(clips)
            scores = self.score_pairs(returns[:, a], returns[:, b], u_t[a] + u_t[b], self.lambda_t)
            best = int(finite_array("The result of score_pairs", scores, a.shape, float).argmax())
        return Clip(clips[a[best]]), Clip(clips[b[best]])
