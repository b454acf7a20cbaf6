"""A linear reward for any task, on features that nobody has to choose."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from rlkit.core.environments import EnvSource, spaces
from rlkit.preferences.bradley_terry import Loss, bradley_terry_loss
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.online.features import GENERAL, QUADRATIC, StepFeatures
from rlkit.preferences.online.posterior import sparse_posterior
from rlkit.preferences.rewards.ensemble import judged_clips
from rlkit.preferences.rewards.inputs import Inputs, Steps, numbers
from rlkit.preferences.rewards.linear import LinearReward

MEMBERS = 32
MOST_INPUTS = 2048


class StepReward(LinearReward):
    """A weighted sum of many simple features of a step, of which the labels pick out a few.

    `kinds` names the kinds of feature, with the expected size of their weights. A clip's score is
    the mean over its steps. Every weight starts at 0 on average, so only the labels can say
    whether an episode's end is good or bad.
    """

    averages = True
    usual_kinds: Mapping[str, float] = GENERAL

    def __init__(
        self,
        env: EnvSource,
        seed: int = 0,
        *,
        kinds: Mapping[str, float] | None = None,
        loss: Loss = bradley_terry_loss,
    ) -> None:
        space, self.actions = spaces(env)
        super().__init__(Inputs(space, self.actions), seed, MEMBERS)
        if (size := self.inputs.D + self.inputs.K) > MOST_INPUTS:
            raise ValueError(
                f"A step of this task is {size:,} numbers, and clicks can teach a reward of at "
                f"most {MOST_INPUTS:,}. Pick out the ones that matter with "
                "gymnasium.wrappers.TransformObservation."
            )
        self.kinds, self.loss = kinds or self.usual_kinds, loss
        if self.kinds.keys() - GENERAL.keys():
            raise ValueError(f"kinds must be some of {list(GENERAL)}, not {list(self.kinds)}.")
        self.fit([])

    def step_features(self, steps: Steps) -> np.ndarray:
        return self.features(steps)

    def fit(self, labels: Sequence[Label], unlabelled: Sequence[Clip] = ()) -> Self:
        self.features = StepFeatures(self.inputs, self.kinds, judged_clips(labels) or unlabelled)
        kind = self.features.kind
        prior = np.array([self.kinds[name] for name in self.features.kinds], float)[kind] ** 2
        half = np.random.default_rng([self.seed, 0]).normal(size=(MEMBERS // 2, len(kind)))
        draws = np.r_[half, -half]  # in opposite pairs, so that they cancel in the members' mean

        self.weights, self.n_labels = draws * np.sqrt(prior), len(labels)
        if labels:
            p_a = np.array([label.p_a for label in labels])
            self.weights = sparse_posterior(self.gaps(labels), p_a, draws, prior, kind, self.loss)
        return self

    def __call__(self, obs: Any, action: Any, next_obs: Any) -> np.ndarray:  # type: ignore[override]
        """The reward [B] of each step."""
        steps = self._steps(obs, action, next_obs)
        # To an agent, the time after the end is worth 0. So measure each step against that.
        afterwards = steps.select([0])._replace(ended=np.array([True]))
        return self.mean_reward(steps) - self.mean_reward(afterwards)

    def for_ending(self, obs: Any, action: Any, next_obs: Any, horizon: float) -> np.ndarray:
        usual = self._steps(obs, action, next_obs)
        return self.mean_reward(usual._replace(ending=~usual.ending)) - self.mean_reward(usual)

    def _steps(self, obs: Any, action: Any, next_obs: Any) -> Steps:
        obs, next_obs = numbers(obs, self.inputs.space), numbers(next_obs, self.inputs.space)
        return Steps.ongoing(obs, numbers(action, self.actions), next_obs)


class QuadraticReward(StepReward):
    """A `StepReward` on only a step's numbers, their squares and their products in pairs."""

    usual_kinds = QUADRATIC
