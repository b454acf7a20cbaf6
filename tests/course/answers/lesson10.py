import numpy as np


def chance(a, b):
    return 1 / (1 + np.exp(b - a))


def first_in_a_loop(labels, scores, goal):
    for n, score in zip(labels, scores, strict=True):
        if score >= goal:
            return n
    return float("inf")


RIGHT = [
    ("score_pairs", lambda a, b, u, w: np.sqrt(np.var(chance(b, a).T, axis=1)) - u * w),
    ("labels_to_reach", first_in_a_loop),
    ("pessimistic_reward", lambda r, u_r, u_t, w_r, w_t: (r - w_r * u_r - w_t * u_t.T).T),
]
WRONG = [
    ("score_pairs", lambda a, b, u, w: chance(a, b).std(0) + w * u, "subtract"),
    ("score_pairs", lambda a, b, u, w: chance(a, b).std(0), "fine for u_t is missing"),
    ("score_pairs", lambda a, b, u, w: (a - b).std(0) - w * u, "spread of the leads"),
    ("score_pairs", lambda a, b, u, w: chance(a, b).var(0) - w * u, "variance"),
    ("score_pairs", lambda a, b, u, w: chance(a, b).std(1) - w * u, "over pairs"),
    ("labels_to_reach", lambda n, s, goal: np.argmax(s >= goal), "position"),
    ("labels_to_reach", lambda n, s, goal: n[s >= goal][-1], "the first"),
    ("labels_to_reach", lambda n, s, goal: min(n[s > goal], default=np.inf), "equal to the goal"),
    ("labels_to_reach", lambda n, s, goal: n[np.argmax(s >= goal)], "never reaches"),
    (
        "pessimistic_reward",
        lambda r, u_r, u_t, w_r, w_t: (r + w_r * u_r)[:, None] + w_t * u_t,
        "optimism",
    ),
    (
        "pessimistic_reward",
        lambda r, u_r, u_t, w_r, w_t: (r - w_t * u_r)[:, None] - w_r * u_t,
        "swapped",
    ),
    (
        "pessimistic_reward",
        lambda r, u_r, u_t, w_r, w_t: r[:, None] - w_t * u_t,
        "about the reward is missing",
    ),
    (
        "pessimistic_reward",
        lambda r, u_r, u_t, w_r, w_t: r - w_r * u_r - w_t * u_t,
        "Make a column",
    ),
]
