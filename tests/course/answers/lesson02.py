import numpy as np
import torch
import torch.nn.functional as F


def update(target):
    def answer(Q, s, a, r, s_next, terminated, alpha, gamma):
        return (1 - alpha) * Q[s, a] + alpha * target(Q[s_next], a, r, 1 - terminated, gamma)

    return answer


def writes_to_the_table(Q, s, a, *_):
    Q[s, a] += 1
    return Q[s, a]


RIGHT = [
    ("bellman_backup", lambda Q, P, R, g: R + g * np.einsum("sat,t->sa", P, np.max(Q, 1))),
    ("greedy_actions", lambda Q: np.array([list(row).index(max(row)) for row in Q])),
    ("q_learning_update", update(lambda row, a, r, on, g: r + on * g * max(row))),
    ("value_loss", lambda q, a, y: 0.5 * F.mse_loss(q.gather(1, a[:, None])[:, 0], y)),
]
WRONG = [
    ("bellman_backup", lambda Q, P, R, g: R + g * P @ Q.max(0), "shapes do not fit"),
    ("bellman_backup", lambda Q, P, R, g: R + P @ Q.max(1), "discount is missing"),
    ("bellman_backup", lambda Q, P, R, g: R + g * P @ Q.mean(1), "use the maximum"),
    ("bellman_backup", lambda Q, P, R, g: R + g * (P @ Q).max(2), "before the average"),
    ("bellman_backup", lambda Q, P, R, g: R + g * P @ Q.max(1).clip(0), "below 0"),
    ("greedy_actions", lambda Q: Q.max(1), "argmax, not max"),
    ("greedy_actions", lambda Q: Q.argmax(0), "axis 1"),
    ("greedy_actions", lambda Q: Q.clip(0).argmax(1), "starts from 0"),
    ("greedy_actions", lambda Q: Q.argmax(1).astype(float), "integers"),
    ("q_learning_update", update(lambda row, a, r, on, g: r + g * max(row)), "reward alone"),
    ("q_learning_update", update(lambda row, a, r, on, g: r + on * max(row)), "discount"),
    ("q_learning_update", update(lambda row, a, r, on, g: r + on * g * row[a]), "best action"),
    ("q_learning_update", update(lambda row, a, r, on, g: r + on * g * max(0, *row)), "below 0"),
    ("q_learning_update", writes_to_the_table, "changed its input"),
    ("value_loss", lambda q, a, y: ((y - q[range(3), a]) ** 2).mean(), "one half"),
    ("value_loss", lambda q, a, y: np.mean((y - q[range(3), a]) ** 2) / 2, "Use torch's"),
    ("value_loss", lambda q, a, y: np.sum((y - q[range(3), a]) ** 2) / 6, "Use torch's"),
    ("value_loss", lambda q, a, y: ((y - q.amax(1)) ** 2).mean() / 2, "was taken"),
    ("value_loss", lambda q, a, y: ((y - q[:, a]) ** 2).mean() / 2, "every target"),
    ("value_loss", lambda q, a, y: ((y - q.gather(1, a[:, None])) ** 2).mean() / 2, "every target"),
    (
        "value_loss",
        lambda q, a, y: torch.tensor(((y - q[range(3), a]) ** 2).mean().item() / 2),
        "gradient",
    ),
]
