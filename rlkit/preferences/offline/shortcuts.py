"""Two networks' forward passes again, in NumPy, for rollouts that call them thousands of times.

On a few rows, PyTorch's time goes on making the call. benchmarks/fast_paths.py measures the gain,
and the tests hold each shortcut to the module that it stands for.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def member_model(dynamics: Any, i: int) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Member `i` of a `Dynamics`, with its scales and its action inputs folded into the weights."""
    w1, b1, w2, b2 = (weight[i].detach().numpy() for weight in dynamics.network.parameters())
    size, n = len(dynamics.scale), dynamics.n_actions
    w_obs = w1[:size] / dynamics.scale[:, None]
    by_action = dynamics.inputs(np.zeros((n, size), np.float32), np.arange(n)).numpy() @ w1 + b1
    w2, b2 = w2 * dynamics.change_scale, b2 * dynamics.change_scale
    return lambda obs, action: obs + np.tanh(obs @ w_obs + by_action.take(action, 0)) @ w2 + b2


def policy_logits(policies: Sequence[Any]) -> Callable[[np.ndarray], np.ndarray]:
    """K `LinearPolicy`s as they are now, each on its own rows: [K, B, D] to logits [A, K, B]."""
    task = policies[0].task
    weights = np.zeros((task.n_actions, len(policies), task.obs_size + 1), np.float32)
    for k, policy in enumerate(policies):
        weights[1:, k] = policy.weights.reshape(task.n_actions - 1, -1)
    slopes = weights[..., :-1, None] / task.scale[:, None]
    biases = weights[..., -1:] - task.centre @ slopes
    return lambda obs: (obs @ slopes)[..., 0] + biases
