"""A reward learned from comparisons, as an ensemble that is linear in a few chosen features."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self

import numpy as np

from rlkit.core.validate import finite_array, whole_number
from rlkit.envs.cartpole import THETA_LIMIT, X_LIMIT, fallen
from rlkit.preferences.comparisons import Label

Reward = Callable[[np.ndarray], np.ndarray]  # observations [..., D] -> rewards [...]
SLIP = 0.1  # the chance that a click is assumed to be a slip, however clear the choice was


class RewardEnsemble(Protocol):
    """What `Elicitation` needs of a reward model. Calling it gives the members' mean reward."""

    members: int

    def fit(self, labels: Sequence[Label]) -> Self: ...
    def member(self, i: int) -> Reward: ...
    def returns(self, clips: np.ndarray) -> np.ndarray: ...
    def __call__(self, obs: np.ndarray) -> np.ndarray: ...


def cartpole_features(obs: np.ndarray) -> np.ndarray:
    """x, x^2 and theta^2, each scaled to be 1 at its limit: [..., 4] to [..., 3]."""
    # Clipped, because a fall is a fall: how far its last step overshot is nothing to a judge.
    x, theta = (obs[..., 0] / X_LIMIT).clip(-1, 1), (obs[..., 2] / THETA_LIMIT).clip(-1, 1)
    return np.stack([x, x**2, theta**2], axis=-1)


def side_features(obs: np.ndarray) -> np.ndarray:
    """Those three while the pole is up, and a fourth that is 1 after a fall: [..., 4] to [..., 4].

    With only three, x^2 and theta^2 have to price a fall too, and that misplaces the best spot.
    """
    down = fallen(obs)[..., None]
    return np.concatenate([cartpole_features(obs) * ~down, down], axis=-1)


class FeatureReward:
    """Each member's reward is `features(obs) @ weights[m]`, fitted by Bradley-Terry.

    Members differ where the labels leave room: each is pulled toward its own random guess, of
    size `prior`, and each gives the labels its own random importance.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        members: int = 20,
        prior: float = 0.5,
        features: Callable[[np.ndarray], np.ndarray] = cartpole_features,
        obs_size: int = 4,
    ) -> None:
        if not 0 < prior < np.inf:
            raise ValueError(f"prior must be a positive number, not {prior!r}.")
        self.seed, self.members = whole_number("seed", seed, 0), whole_number("members", members, 2)
        self.prior, self.features, self.obs_size = prior, features, obs_size
        one = finite_array("The features", features(np.zeros((1, obs_size))), (1, None))
        guesses = np.random.default_rng([seed, 0]).normal(0, prior, (members, one.shape[1]))
        self.guesses = guesses - guesses.mean(axis=0)  # with no labels, the mean reward is 0
        self.weights = self.guesses

    def fit(self, labels: Sequence[Label]) -> Self:
        """Fit afresh, so that the result depends on the labels and the seed alone."""
        check_labels(labels, self.obs_size)
        n_features = self.guesses.shape[1]
        gaps = [(self.features(x.a.obs) - self.features(x.b.obs)).sum(axis=0) for x in labels]
        gap = finite_array("The features", gaps, dtype=float).reshape(len(labels), n_features)
        p_a = np.array([label.p_a for label in labels])
        importance = label_weights(len(labels), self.members, self.seed)

        # A's lead is linear in the weights, so this is logistic regression. Each round minimises
        # a parabola that lies above the loss and touches it, which can never make the loss worse.
        pull = np.eye(n_features) / self.prior**2
        squares = (gap[:, :, None] * gap[:, None, :]).reshape(len(gap), n_features**2)
        weights = np.zeros_like(self.guesses)
        for _ in range(100):
            lead = weights @ gap.T
            size = np.abs(lead) + 1e-9
            curvature = (importance * np.tanh(size / 2) / (2 * size)) @ squares
            target = (importance * (meant(p_a, lead) - 0.5)) @ gap + self.guesses @ pull
            before = weights
            weights = np.linalg.solve(curvature.reshape(-1, *pull.shape) + pull, target[..., None])
            weights = weights[..., 0]
            if np.abs(weights - before).max() < 1e-3 * self.prior:
                break
        self.weights = weights
        return self

    def member(self, i: int) -> Reward:
        """One member's reward."""
        weights = self.weights[i].astype(np.float32)
        return lambda obs: self.features(obs) @ weights

    def returns(self, clips: np.ndarray) -> np.ndarray:
        """Each member's sum of rewards over each clip: [N, frames, D] to [members, N]."""
        clips = finite_array("clips", clips, (None, None, self.obs_size))
        return self.weights @ self.features(clips).sum(axis=1).T

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        features = self.features(check_obs(obs, self.obs_size))
        return features @ self.weights.mean(axis=0).astype(np.float32)


def meant(p_a: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """The chance that the judge meant A, by Bayes' rule from the answer and the model's lead.

    Fitting this in place of `p_a` lets many labels outvote one slip on a very clear pair, which
    would otherwise flatten the whole reward. An "equal" is taken at its word.
    """
    evidence = np.sign(p_a - 0.5) * np.log((1 - SLIP) / SLIP)
    return 0.5 + np.abs(p_a - 0.5) * np.tanh((lead + evidence) / 2)


def label_weights(n: int, members: int, seed: int) -> np.ndarray:
    """How much each member counts each label, [members, n]: a smooth form of the bootstrap.

    A label keeps its weights as more labels arrive.
    """
    return np.random.default_rng([seed, 1]).exponential(size=(n, members)).T


def check_obs(obs: np.ndarray, obs_size: int) -> np.ndarray:
    """`obs` as an array of shape [..., obs_size]."""
    obs = finite_array("obs", obs)
    if obs.shape[-1:] != (obs_size,):
        raise ValueError(f"obs has shape {obs.shape}, but its last axis must have size {obs_size}.")
    return obs


def check_labels(labels: Sequence[Label], obs_size: int) -> None:
    """Refuse what is not a label, and labels from another world."""
    for label in labels:
        if not isinstance(label, Label):
            raise ValueError(f"A reward is fitted to a list of Labels, not to {label!r}.")
        if label.a.obs.shape[1] != obs_size:
            raise ValueError(
                f"A label's observations hold {label.a.obs.shape[1]} numbers, but this reward "
                f"model reads {obs_size}. Use labels from one environment, and set obs_size."
            )
