import math

import numpy as np
import torch


def normalised(weights, axis=1):
    return weights / weights.sum(axis=axis, keepdims=True)


def start_at(cell):
    return lambda env, phase: setattr(env, "start", cell(phase))


RIGHT = [
    ("double_q_value", lambda c, v: v[torch.arange(len(v)), c.max(1).indices]),
    ("boltzmann", lambda q, t: np.exp(q / t - np.logaddexp.reduce(q / t, axis=1)[:, None])),
    ("exponential_schedule", lambda t, a, b, n: b + (a - b) / math.pow(100, t / n) if n else b),
    ("start_curriculum", start_at(lambda p: np.rint([8 - 8 * p] * 2).astype(int))),
]
WRONG = [
    ("boltzmann", lambda q, t: normalised(np.exp((q - q.max(1)) / t)), "shapes do not fit"),
    ("double_q_value", lambda c, v: v.max(1).values, "plain Q-learning"),
    ("double_q_value", lambda c, v: c.max(1).values, "chooser's own"),
    ("double_q_value", lambda c, v: c[range(len(c)), v.argmax(1)], "swapped"),
    ("double_q_value", lambda c, v: v[:, c.argmax(1)], "every row"),
    ("double_q_value", lambda c, v: v.gather(1, c.argmax(1, keepdim=True)), "Squeeze"),
    ("boltzmann", lambda q, t: normalised(np.exp(q / t)), "overflowed"),
    ("boltzmann", lambda q, t: normalised(np.exp((q - q.max()) / t)), "row's own maximum"),
    ("boltzmann", lambda q, t: normalised(np.exp(q * t)), "multiplied"),
    ("boltzmann", lambda q, t: normalised(np.exp(q) / t), "temperature is missing"),
    ("boltzmann", lambda q, t: normalised(np.exp(q / t), axis=0), "columns"),
    ("boltzmann", lambda q, t: normalised(np.exp(q / t), axis=None), "must sum to 1"),
    ("exponential_schedule", lambda t, a, b, n: a * 0.01 ** (t / n), "decays to 0"),
    ("exponential_schedule", lambda t, a, b, n: b + a * 0.01 ** (t / n), "start \\+ end"),
    ("exponential_schedule", lambda t, a, b, n: b + (a - b) * math.exp(-t / n), "base is 0.01"),
    ("exponential_schedule", lambda t, a, b, n: b + (a - b) * 0.01 ** (t / n), "ZeroDivision"),
    ("exponential_schedule", lambda t, a, b, n: b + (a - b) * 0.01 ** (t / (n or 1)), "length 0"),
    (
        "exponential_schedule",
        lambda t, a, b, n: b if t >= n else b + (a - b) * 0.01 ** (t / n),
        "goes on shrinking",
    ),
    ("start_curriculum", start_at(lambda p: (round(8 * p),) * 2), "easy end"),
    ("start_curriculum", start_at(lambda p: (int(8 - 8 * p),) * 2), "rounds down"),
    ("start_curriculum", start_at(lambda p: (8 - 8 * p,) * 2), "whole numbers"),
    ("start_curriculum", start_at(lambda p: (round(9 - 9 * p),) * 2), "goal itself"),
    ("start_curriculum", lambda env, p: (round(8 - 8 * p),) * 2, "Assign"),
    ("start_curriculum", lambda env, p: setattr(env, "cell", (8, 8)), "mid-episode"),
]
