import numpy as np

from rlkit import Batch


def insert(skip=(), wrap=True, cap=True, next_is_obs=False):
    def ring_insert(buffer, obs, action, reward, next_obs, terminated):
        values = obs, action, reward, obs if next_is_obs else next_obs, terminated
        for name, value in zip(Batch._fields, values, strict=True):
            if name not in skip:
                getattr(buffer.rows, name)[buffer.head] = value
        buffer.head += 1
        if wrap and buffer.head == buffer.capacity:
            buffer.head = 0
        buffer.size += not cap or buffer.size < buffer.capacity

    return ring_insert


RIGHT = [
    ("discounted_return", lambda r, g: sum(g**t * x for t, x in enumerate(r))),
    ("ring_insert", insert()),
    ("sample_batch", lambda b, n, rng: b.contents().select(rng.permutation(len(b))[:n])),
    ("occupancy", lambda s, n: np.array([np.mean(s == i) for i in range(n)])),
]
WRONG = [
    ("sample_batch", lambda b, n, rng: b.take(rng.permutation(b.head)[:n]), "head will not do"),
    ("discounted_return", lambda r, g: r.sum(), "plain sum"),
    ("discounted_return", lambda r, g: r @ g ** np.arange(1, len(r) + 1), "first reward"),
    ("discounted_return", lambda r, g: np.polyval(r, g), "backwards"),
    ("ring_insert", insert(skip=Batch._fields), "Nothing was stored"),
    ("ring_insert", insert(skip=["terminated"]), "rows.terminated"),
    ("ring_insert", insert(next_is_obs=True), "same thing"),
    ("ring_insert", insert(wrap=False), "wrap round"),
    ("ring_insert", insert(wrap=False), "After insert 3 it is 3, not 0"),
    ("ring_insert", insert(cap=False), "never past the capacity"),
    ("sample_batch", lambda b, n, rng: b.take(rng.choice(b.capacity, n, False)), "never filled"),
    ("sample_batch", lambda b, n, rng: b.take(rng.choice(b.size, n)), "twice"),
    ("sample_batch", lambda b, n, rng: b.take(np.arange(n)), "never came up"),
    (
        "sample_batch",
        lambda b, n, rng: Batch(*(rng.permutation(c)[:n] for c in b.contents())),
        "different rows",
    ),
    ("occupancy", lambda s, n: np.bincount(s, minlength=n), "counts"),
    ("occupancy", lambda s, n: np.bincount(s, minlength=n) / n, "number of states"),
    ("occupancy", lambda s, n: np.bincount(s) / len(s), "missing"),
]
