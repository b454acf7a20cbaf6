import numpy as np
import torch
import torch.nn.functional as F

import rlkit
from rlkit.course import suspects


def probes(**changes):
    return lambda g: (
        {
            "constant": np.ones((1, 1)),
            "signal": [[1.0], [-1.0]],
            "choice": [(0, 1)],
            "delay": [[g * 2] * 2, [0, 2]],
            "costs": [[-g * 2] * 2, [-3, -2]],
            "endless": [[sum(g**t for t in range(500))]],
        }
        | changes
    )


def bootstrap(statistic=rlkit.iqm, ends=(2.5, 97.5), replace=True, share=1, source=None):
    def answer(values, resamples, rng):
        n, rng = len(values), source or rng
        draws = [rng.choice(n, n // share, replace=replace) for _ in range(resamples)]
        return list(np.percentile(statistic(values[np.array(draws)], axis=-1), ends))

    return answer


RIGHT = [
    ("probe_values", probes()),
    ("mended_target", lambda r, end, v, g: r + g * v * (end == 0)),
    ("mended_loss", lambda p, y: F.huber_loss(p, y.unsqueeze(1))),
    ("mended_best_value", lambda q: torch.stack([max(row) for row in q])),
    ("mended_flags", lambda ended, cut: [ended, any([ended, cut])]),
    ("bootstrap_interval", bootstrap()),
]
WRONG = [
    ("probe_values", lambda g: {"constant": [[1]]}, "these keys"),
    ("probe_values", probes(endless=[[4.0951]]), "time limit is no end"),
    ("probe_values", probes(endless=[[10]]), "in terms of `gamma`"),
    ("probe_values", probes(delay=[[2, 2], [0, 2]]), "discounted"),
    ("probe_values", probes(costs=[[0, 0], [-3, -2]]), "still a cost"),
    ("probe_values", probes(choice=[0, 1]), "a row for each state"),
    ("probe_values", probes(delay=[[1], [0, 2]]), "a row for each state"),
    ("mended_target", suspects.target_a, "terminal"),
    ("mended_target", lambda r, end, v, g: (r + g * v).masked_fill(end == 1, 0), "still pays"),
    ("mended_target", lambda r, end, v, g: r + g * v.masked_fill(end == 0, 0), "wrong way"),
    ("mended_loss", suspects.loss_b, "every target"),
    ("mended_loss", lambda p, y: suspects.loss_b(p[0], y), "first row"),
    ("mended_loss", lambda p, y: F.mse_loss(p[:, 0], y) / 2, "squared loss"),
    ("mended_loss", lambda p, y: F.mse_loss(p[:, 0], y), "mean squared error"),
    ("mended_loss", lambda p, y: F.huber_loss(p[:, 0].detach(), y), "no gradient"),
    ("mended_best_value", suspects.best_value_c, "below 0"),
    ("mended_best_value", lambda q: q.amax(1).clamp(min=-1e9), "floor"),
    ("mended_best_value", lambda q: q.max(1), "Keep the values"),
    ("mended_best_value", lambda q: q.amax(0), "dim 1"),
    ("mended_flags", suspects.flags_d, "still taken for an end"),
    ("mended_flags", lambda ended, cut: (ended, ended), "needs a reset too"),
    ("mended_flags", lambda ended, cut: (ended or cut, ended), "wrong order"),
    ("mended_flags", lambda ended, cut: (ended and not cut, ended or cut), "limit or no limit"),
    ("bootstrap_interval", bootstrap(replace=False), "with replacement, and afresh"),
    ("bootstrap_interval", bootstrap(statistic=np.mean), "for the mean"),
    ("bootstrap_interval", bootstrap(ends=(5, 95)), "90%"),
    ("bootstrap_interval", bootstrap(ends=(0.025, 0.975)), "0 to 100"),
    ("bootstrap_interval", bootstrap(share=2), "as many runs"),
    ("bootstrap_interval", bootstrap(source=np.random.default_rng(0)), "same seed"),
    ("bootstrap_interval", lambda v, n, rng: np.percentile(v, [2.5, 97.5]), "single runs"),
    ("bootstrap_interval", lambda v, n, rng: rlkit.iqm(v), "low, high"),
]
