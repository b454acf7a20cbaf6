"""What the answers leave plausible: which features matter, and how the next answer will go."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from rlkit.preferences.bradley_terry import Loss, sigmoid
from rlkit.preferences.comparisons import Label
from rlkit.preferences.rewards.ensemble import RewardEnsemble, judged_clips
from rlkit.preferences.rewards.linear import fit_weights

LABEL_NOISE = 0.05
ROUNDS = 10  # of setting the priors and fitting again
# How many labels' worth of trust the first guess gets, for a kind of feature and for one feature.
KIND_TRUST, OWN_TRUST = 1.0, 0.3
MOST_GROWTH = 100  # of a weight's prior standard deviation


def sparse_posterior(
    gap: np.ndarray,
    p_a: np.ndarray,
    draws: np.ndarray,
    prior: np.ndarray,
    kind: np.ndarray,
    loss: Loss,
) -> np.ndarray:
    """Weights [members, F] that explain the answers with few features.

    This is automatic relevance determination: a weight that the labels need gets a wider prior,
    and one that they hold near 0 gets a narrower one. Features of one `kind` [F] share the news.
    `prior` [F] is each weight's variance at first, and `draws` [members, F] are standard normal.
    """
    fit = partial(fit_weights, gap, p_a, label_noise=LABEL_NOISE, loss=loss)
    weights, variance, kind_growth = np.zeros_like(draws), prior, np.ones(len(prior))
    for _ in range(ROUNDS):
        prior_means = draws * np.sqrt(variance)
        weights = fit(prior_means, variance, start=weights, steps=2)
        mean = weights.mean(axis=0)

        # How far the labels have pinned each weight down, from 0 to 1. One that they say nothing
        # about still follows each member's prior mean.
        follows = (weights * prior_means).sum(axis=0) / (prior_means**2).sum(axis=0)
        pinned = (1 - follows).clip(0, 1)

        # Each prior moves toward the size that its weights have turned out to be.
        sizes = np.bincount(kind, kind_growth * mean**2 / variance)
        kind_growth = ((sizes + KIND_TRUST) / (np.bincount(kind, pinned) + KIND_TRUST))[kind]
        wanted = (mean**2 + OWN_TRUST * kind_growth * prior) / (pinned + OWN_TRUST)
        wanted = np.minimum(wanted, MOST_GROWTH**2 * prior)
        weights = mean + (weights - mean) * np.sqrt(wanted / variance)  # a start for the next fit
        variance = wanted
    return fit(draws * np.sqrt(variance), variance, start=weights, steps=4)


def answer_probabilities(reward: RewardEnsemble, labels: Sequence[Label]) -> np.ndarray:
    """The probability that `reward` gives to each answer, or NaN where the answer is "equal"."""
    if not labels:
        return np.zeros(0)
    scores = reward.scores(judged_clips(labels))
    p_a = np.array([label.p_a for label in labels])
    margin = (scores[:, 0::2] - scores[:, 1::2]) * (2 * p_a - 1)
    return np.where(p_a == 0.5, np.nan, sigmoid(margin).mean(axis=0))
