"""Linear rewards on features of the observation that somebody has chosen."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from rlkit.core.validate import finite_array, positive
from rlkit.envs.cartpole import cartpole_features
from rlkit.envs.tasks import OfObs, Task, never, with_ending
from rlkit.preferences.bradley_terry import LABEL_NOISE, Loss, bradley_terry_loss, label_weights
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.rewards.ensemble import observations
from rlkit.preferences.rewards.inputs import Steps
from rlkit.preferences.rewards.linear import LinearReward, fit_weights

EVIDENCE = 2.0  # an ending gets its own weight if the answers are then exp(this) times as likely


class FeatureReward(LinearReward):
    """Each member's reward is `features(obs) @ weights[m]`, fitted by the Bradley-Terry `loss`.

    Members differ where the labels leave room: each has an L2 penalty around its own random prior
    mean, of size `prior`, and each gives the labels its own random importance.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        members: int = 20,
        prior: float = 0.5,
        features: OfObs = cartpole_features,
        obs_size: int = 4,
        loss: Loss = bradley_terry_loss,
    ) -> None:
        super().__init__(observations(obs_size), seed, members)
        self.prior, self.features, self.loss = positive("prior", prior), features, loss
        one = finite_array("The features", features(np.zeros((1, obs_size))), (1, None))
        draws = np.random.default_rng([seed, 0]).normal(0, prior, (members, one.shape[1]))
        self.prior_means = draws - draws.mean(axis=0)  # with no labels, the mean reward is 0
        self.weights = self.prior_means

    def step_features(self, steps: Steps) -> np.ndarray:
        return self.features(steps.next_obs)

    def fit(self, labels: Sequence[Label], unlabelled: Sequence[Clip] = ()) -> Self:
        weights = self.prior_means
        if labels:
            weights = fit_weights(
                finite_array("The features", self.gaps(labels), dtype=float),
                np.array([label.p_a for label in labels]),
                self.prior_means,
                self.prior**2,
                importance=label_weights(len(labels), self.members, self.seed),
                label_noise=LABEL_NOISE,
                loss=self.loss,
            )
        self.weights, self.n_labels = weights, len(labels)
        return self

    def for_ending(self, obs: Any, action: Any, next_obs: Any, horizon: float) -> np.ndarray:
        """A clip holds its episode's last state, so the labels had that state go on earning."""
        return horizon * self(next_obs)


class TaskReward(FeatureReward):
    """A `FeatureReward` on a task's features, and on its ending too if the answers call for that.

    An ended episode holds its last state, which the features price like any other. A judge does
    not: to one who wants the cart on the left, falling off the left end is no near miss. So each
    fit also tries one reward for all ended states, and keeps it if it explains clearly more. Its
    weight starts at 0 on average, like the others. `options` go to `FeatureReward`.
    """

    def __init__(self, task: Task, seed: int = 0, **options: Any) -> None:
        features, options = task.features or task.quadratic, options | {"obs_size": task.obs_size}
        super().__init__(seed, features=features, **options)
        self.candidates = [FeatureReward(seed, features=features, **options)]
        if task.ended is not never:
            fuller = partial(with_ending, features, task.ended)
            self.candidates.append(FeatureReward(seed, features=fuller, **options))

    def fit(self, labels: Sequence[Label], unlabelled: Sequence[Clip] = ()) -> Self:
        """Fit each candidate afresh, and take on the features and weights of the best."""
        fits = [copy.copy(reward).fit(labels) for reward in self.candidates]
        costs = [negative_log_likelihood(fit, labels) + EVIDENCE * i for i, fit in enumerate(fits)]
        best = fits[np.argmin(costs)]
        self.features, self.weights, self.n_labels = best.features, best.weights, len(labels)
        return self


def negative_log_likelihood(reward: OfObs, labels: Sequence[Label]) -> float:
    """Of these answers, if they came from a judge with this reward and with `LABEL_NOISE`."""
    margin = np.array([reward(x.a.obs).sum() - reward(x.b.obs).sum() for x in labels])
    picks_a = 0.5 + (0.5 - LABEL_NOISE) * np.tanh(margin / 2)
    p_a = np.array([x.p_a for x in labels])
    return float(-np.sum(p_a * np.log(picks_a) + (1 - p_a) * np.log(1 - picks_a)))
