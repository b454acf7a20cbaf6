import numpy as np
import torch
import torch.nn.functional as F


def row_by_row(q, epsilon, rng):
    return np.array([rng.choice(len(r)) if rng.uniform() < epsilon else r.argmax() for r in q])


def mixing(coin, random):
    return lambda q, e, rng: np.where(coin(len(q), e, rng), random(q, rng), q.argmax(1))


def each(n, epsilon, rng):
    return rng.random(n) < epsilon


def any_action(q, rng):
    return rng.integers(q.shape[1], size=len(q))


def other_action(q, rng):
    return (q.argmax(1) + rng.integers(1, q.shape[1], size=len(q))) % q.shape[1]


def signed_huber(p, y):
    return torch.where(y - p <= 1, (y - p) ** 2 / 2, (y - p).abs() - 0.5).mean()


RIGHT = [
    ("epsilon_greedy", row_by_row),
    ("linear_schedule", lambda t, a, b, n: np.interp(t, [0, n], [a, b]) if n else b),
    ("td_target", lambda r, end, v, g: torch.where(end.bool(), r, r + g * v)),
    ("huber_loss", F.smooth_l1_loss),
]
WRONG = [
    ("epsilon_greedy", lambda q, e, rng: q.argmax(1), "all were greedy"),
    ("epsilon_greedy", lambda q, e, rng: q.max(1), "argmax, not max"),
    ("epsilon_greedy", lambda q, e, rng: q.argmax(), "each row"),
    ("epsilon_greedy", mixing(lambda n, e, rng: rng.random(n) > e, any_action), "swapped"),
    ("epsilon_greedy", mixing(lambda n, e, rng: rng.random() < e, any_action), "One coin"),
    ("epsilon_greedy", mixing(lambda n, e, rng: np.random.rand(n) < e, any_action), "np.random"),
    ("epsilon_greedy", mixing(each, lambda q, rng: rng.integers(3)), "same random action"),
    ("epsilon_greedy", mixing(each, lambda q, rng: rng.integers(2, size=len(q))), "evenly"),
    ("epsilon_greedy", mixing(each, lambda q, rng: rng.integers(3)), "epsilon: 1"),
    ("epsilon_greedy", mixing(each, other_action), "best one included"),
    ("linear_schedule", lambda t, a, b, n: a + (b - a) * t / n, "must stop"),
    ("linear_schedule", lambda t, a, b, n: b + (a - b) * min(t / n, 1), "backwards"),
    ("linear_schedule", lambda t, a, b, n: max(b, a + (b - a) * t / n), "also rise"),
    ("linear_schedule", lambda t, a, b, n: a + (b - a) * min(t / n, 1), "length 0"),
    ("td_target", lambda r, end, v, g: r + g * v, "Row 2 is terminal"),
    ("td_target", lambda r, end, v, g: r + g * v * end, "wrong way round"),
    ("td_target", lambda r, end, v, g: (r + g * v) * (1 - end), "still pays"),
    ("td_target", lambda r, end, v, g: r + v * (1 - end), "discount is missing"),
    ("td_target", lambda r, end, v, g: r[:, None] + g * v * (1 - end), "shape"),
    ("huber_loss", lambda p, y: F.mse_loss(p, y) / 2, "squared loss throughout"),
    ("huber_loss", lambda p, y: F.huber_loss(p, y, reduction="sum"), "Take the mean"),
    ("td_target", lambda r, end, v, g: r if end else r + g * v, "each row needs its own"),
    ("td_target", lambda r, end, v, g: torch.where(end, r, r + g * v), "True and False"),
    ("huber_loss", lambda p, y: np.abs(y - p).mean(), "Use torch's"),
    ("huber_loss", signed_huber, "negative error"),
    ("huber_loss", lambda p, y: F.huber_loss(p, y).detach(), "no gradient"),
]
