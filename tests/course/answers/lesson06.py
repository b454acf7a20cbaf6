import math

import numpy as np
import torch
import torch.nn.functional as F

W = np.array([0.1, 0.5, 5, 1])


def shuffled(episode, share, rng):
    numbers = sorted(set(episode))
    rng.shuffle(numbers)
    return np.array([e in numbers[: round(share * len(numbers))] for e in episode])


def rounding(whole):
    return lambda e, share, rng: shuffled(e, whole(share * len(set(e))) / len(set(e)), rng)


def picking(choose):
    return lambda e, share, rng: np.isin(e, choose(np.unique(e), 2, rng))


RIGHT = [
    ("balancing_rule", lambda obs: np.array([1 if row @ W > 0 else 0 for row in obs])),
    ("balancing_rule", lambda obs: (obs * W).sum(axis=1) > 0),
    ("split_by_episode", shuffled),
    ("cloning_loss", lambda z, a: (z.logsumexp(1) - z.gather(1, a[:, None])[:, 0]).mean()),
    ("recall", lambda c: np.array([row[i] / row.sum() for i, row in enumerate(c)])),
]
WRONG = [
    ("balancing_rule", lambda obs: obs @ W < 0, "swapped"),
    ("balancing_rule", lambda obs: obs @ W, "scores"),
    ("balancing_rule", lambda obs: np.sign(obs @ W), "not -1 and 1"),
    ("balancing_rule", lambda obs: 5 * obs[:, 2] + obs[:, 3] > 0, "cart's two terms"),
    ("balancing_rule", lambda obs: obs @ [0.2, 0.5, 5, 1] > 0, "weights"),
    ("split_by_episode", lambda e, share, rng: rng.random(len(e)) < share, "both sides"),
    ("split_by_episode", lambda e, share, rng: np.unique(e)[:2], "mask"),
    ("split_by_episode", lambda *args: ~shuffled(*args), "wrong way round"),
    ("split_by_episode", picking(lambda n, k, rng: n[:k]), "never chosen"),
    ("split_by_episode", picking(lambda n, k, rng: rng.choice(n, k)), "replacement"),
    ("split_by_episode", lambda e, s, _: shuffled(e, s, np.random.default_rng()), "same seed"),
    ("split_by_episode", rounding(int), "nearest count"),
    ("split_by_episode", rounding(math.ceil), "nearest count"),
    ("cloning_loss", lambda z, a: -F.cross_entropy(z, a), "sign"),
    ("cloning_loss", lambda z, a: F.cross_entropy(z, a, reduction="sum"), "sum"),
    ("cloning_loss", lambda z, a: F.cross_entropy(z.softmax(1), a), "twice"),
    ("cloning_loss", lambda z, a: -torch.log_softmax(z, 1)[:, a].mean(), "every row"),
    ("cloning_loss", lambda z, a: F.nll_loss(z.softmax(1).log(), a), "infinite"),
    ("cloning_loss", lambda z, a: F.cross_entropy(z, a).detach(), "gradient"),
    ("recall", lambda c: np.diag(c) / c.sum(axis=0), "precision"),
    ("recall", lambda c: np.diag(c) / c.sum(), "all the steps"),
    ("recall", lambda c: np.diag(c) / np.maximum(c.sum(axis=1), 1), "NaN"),
]
