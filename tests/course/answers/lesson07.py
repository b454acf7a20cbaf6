import numpy as np

from rlkit import Demos

SPIN = np.array([0, 0, 0, 1])


def in_place(state, size, rng):
    state[3] += rng.choice([-size, size])
    return state


def labelled(obs, expert):
    return Demos(obs, expert(obs))


def asks_about_everything(demos, visited, expert, n, rng):
    return demos + labelled(visited, expert).select(rng.permutation(len(visited))[:n])


RIGHT = [
    ("kick", lambda s, k, rng: np.append(s[:3], s[3] + (k if rng.random() < 0.5 else -k))),
    ("disagreement", lambda c, e, obs: 1 - np.count_nonzero(c(obs) == e(obs)) / len(obs)),
    ("dagger_round", lambda d, v, e, n, rng: d + labelled(rng.permutation(v)[:n], e)),
]
WRONG = [
    ("kick", in_place, "changed its input"),
    ("kick", lambda s, k, rng: s + k * SPIN, "one way"),
    ("kick", lambda s, k, rng: s + rng.choice([-k, k]), "Only the angular velocity"),
    ("kick", lambda s, k, rng: s + rng.uniform(-k, k) * SPIN, "exactly"),
    ("kick", lambda s, k, rng: np.append(s[:3], rng.choice([-k, k])), "replaces"),
    ("kick", lambda s, k, rng: s + np.random.choice([-k, k]) * SPIN, "same seed"),
    ("disagreement", lambda c, e, obs: np.mean(c(obs) == e(obs)), "agree"),
    ("disagreement", lambda c, e, obs: np.sum(c(obs) != e(obs)), "count"),
    ("disagreement", lambda c, e, obs: np.abs(c(obs) - e(obs)).mean(), "not amounts"),
    ("dagger_round", lambda d, v, e, n, rng: labelled(rng.permutation(v)[:n], e), "gone"),
    ("dagger_round", lambda d, v, e, n, rng: d + labelled(v, e), "exactly n"),
    ("dagger_round", lambda d, v, e, n, rng: d + labelled(v[:n], e), "never chosen"),
    ("dagger_round", lambda d, v, e, n, rng: d + labelled(rng.choice(v, n), e), "twice"),
    ("dagger_round", lambda d, v, e, n, rng: d + labelled(d.obs[:n], e), "rows of `visited`"),
    ("dagger_round", lambda d, v, e, n, rng: d + Demos(v[-n:], e(v[:n])), "expert's actions"),
    ("dagger_round", asks_about_everything, "Choose first"),
]
