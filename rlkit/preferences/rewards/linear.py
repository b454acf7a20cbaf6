"""A reward that is a weighted sum of features, and the one solver that finds such weights."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rlkit.preferences.bradley_terry import (
    Loss,
    bradley_terry_loss,
    check_loss,
    label_posterior,
    sigmoid,
)
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.rewards.ensemble import RewardEnsemble, judged_clips
from rlkit.preferences.rewards.inputs import Steps

TOLERANCE = 1e-3  # of the prior's size: a step that moves no weight further is the last
CONJUGATE_STEPS = 10


class LinearReward(RewardEnsemble):
    """Member m's reward is `step_features(steps) @ weights[m]`."""

    weights: np.ndarray  # [members, F]

    @abstractmethod
    def step_features(self, steps: Steps) -> np.ndarray:
        """The feature map: [S, F]."""

    def rewards(self, steps: Steps) -> np.ndarray:
        return self.weights.astype(np.float32) @ self.step_features(steps).T

    def mean_reward(self, steps: Steps) -> np.ndarray:
        # Where members cancel, rounding must leave nothing: PPO would scale it up and follow it.
        mean = self.weights[self.chosen].mean(axis=0).round(12)
        return self.step_features(steps) @ mean.astype(np.float32)

    def scores(self, clips: Sequence[Clip]) -> np.ndarray:
        return self.weights @ self.totals(self.step_features, clips).T

    def gaps(self, labels: Sequence[Label]) -> np.ndarray:
        """Clip A's features less clip B's, [labels, F]. A label says nothing of anything else."""
        features = self.totals(self.step_features, judged_clips(labels))
        return features[0::2] - features[1::2]


@torch.enable_grad()
def fit_weights(
    gap: Any,
    p_a: np.ndarray,
    prior_means: np.ndarray,
    variance: np.ndarray | float,
    *,
    importance: np.ndarray | float = 1.0,
    label_noise: float = 0.0,
    loss: Loss = bradley_terry_loss,
    start: np.ndarray | None = None,
    steps: int = 100,
) -> np.ndarray:
    """Weights [members, F] that lower the sum of the labels' `loss`, plus an L2 penalty.

    `gap` [labels, F] is A's features less B's. Each member is pulled toward its own row of
    `prior_means` [members, F], and the more weakly the larger the prior's `variance` [F]. It counts
    each label by its `importance` [members, labels].
    """
    weights = np.zeros_like(prior_means) if start is None else start
    for _ in range(steps):
        margin = weights @ gap.T  # A's return less B's, [members, labels]
        answers = np.tile(p_a, (len(weights), 1))
        if label_noise:
            answers = label_posterior(answers, margin, label_noise)
        slope = importance * _slope(loss, margin, answers)
        gradient = slope @ gap + (weights - prior_means) / variance

        # Gradient descent would need a learning rate for each feature's units. Newton's method
        # divides by the curvature instead. This is the curvature of a parabola that touches the
        # loss and lies above it, so that a step can never make the loss worse.
        size = np.abs(margin) + 1e-9
        bend = importance * np.tanh(size / 2) / (2 * size)
        step = _newton_step(gradient, gap, bend, variance)
        weights = weights - step
        if (step**2 < TOLERANCE**2 * variance).all():
            break
    return weights


def _slope(loss: Loss, margin: np.ndarray, p_a: np.ndarray) -> np.ndarray:
    """The derivative of each label's loss by its margin."""
    if loss is bradley_terry_loss:  # the prediction less the answer; autograd is slower to say so
        return sigmoid(margin) - p_a
    return_a = torch.from_numpy(margin.ravel()).requires_grad_()
    return_b = torch.zeros_like(return_a)  # only the difference counts
    mean_loss = check_loss(loss(return_a, return_b, torch.from_numpy(p_a.ravel())))
    (slope,) = torch.autograd.grad(mean_loss, return_a)
    return margin.size * slope.numpy().reshape(margin.shape)


def _newton_step(
    gradient: np.ndarray, gap: Any, bend: np.ndarray, variance: np.ndarray | float
) -> np.ndarray:
    """Solve `curvature(step) = gradient` for each member, by the method of conjugate gradients.

    It never builds the F by F matrix, so the features can be as many as a language has words.
    `bend` [members, labels] is each label's curvature along its own margin.
    """

    def curvature(direction: np.ndarray) -> np.ndarray:
        return (bend * (direction @ gap.T)) @ gap + direction / variance

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.vecdot(a, b)[:, None] + 1e-300  # never 0, as it is divided by

    step, residual = np.zeros_like(gradient), gradient
    direction = variance * residual  # what the step would be if the prior were all that bent
    error = dot(residual, direction)
    for _ in range(min(gradient.shape[1], CONJUGATE_STEPS)):
        change = curvature(direction)
        distance = error / dot(direction, change)
        step = step + distance * direction
        residual = residual - distance * change
        error, last_error = dot(residual, variance * residual), error
        direction = variance * residual + error / last_error * direction
    return step
