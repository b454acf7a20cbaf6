"""A policy is any function from a batch of observations [B, ...] to a batch of actions [B, ...]."""

from collections.abc import Callable

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete

from rlkit.core.validate import finite_array, fraction, whole_number

Policy = Callable[[np.ndarray], np.ndarray]
Actions = int | Discrete | Box  # how many there are, or their space


def random_policy(n_actions: Actions, seed: int = 0) -> Policy:
    """Ignore the observation and pick any action, from a generator of the policy's own."""
    rng, draw = np.random.default_rng(seed), _drawer(n_actions)
    return lambda obs: draw(rng, len(obs))


def noisy_policy(policy: Policy, n_actions: Actions, rate: float, seed: int = 0) -> Policy:
    """Follow `policy`, except for a share `rate` of the actions, which are picked at random."""
    fraction("rate", rate)
    rng, draw = np.random.default_rng(seed), _drawer(n_actions)

    def noisy(obs: np.ndarray) -> np.ndarray:
        explore = rng.random(len(obs)) < rate
        random = draw(rng, len(obs))
        return np.where(explore.reshape(-1, *[1] * (random.ndim - 1)), random, policy(obs))

    return noisy


def greedy_policy(
    q: np.ndarray | torch.nn.Module, index: Callable[[np.ndarray], np.ndarray] | None = None
) -> Policy:
    """Take the action of highest value, by a table [S, A] or a network from [B, ...] to [B, A].

    A table needs row numbers: `index`, such as `world.index`, gets them from the observations.
    """
    if not isinstance(q, torch.nn.Module):
        q = finite_array("The table of Q-values", q, (None, None), np.float64)

    def greedy(obs: np.ndarray) -> np.ndarray:
        if isinstance(q, torch.nn.Module):
            with torch.no_grad():
                return q(torch.as_tensor(np.asarray(obs), dtype=torch.float32)).argmax(-1).numpy()
        rows = np.asarray(obs if index is None else index(obs))
        if rows.ndim != 1 or ((rows < 0) | (rows >= len(q)) | (rows % 1 != 0)).any():
            raise ValueError(
                f"A table needs one state number a row, from 0 to {len(q) - 1}. For a gridworld, "
                "pass index=world.index."
            )
        return q[rows.astype(int)].argmax(-1)

    return greedy


def _drawer(actions: Actions) -> Callable[[np.random.Generator, int], np.ndarray]:
    if isinstance(actions, Box):
        if not actions.is_bounded():
            raise ValueError(f"Random actions need finite bounds, and {actions} has none.")
        return lambda rng, n: rng.uniform(actions.low, actions.high, (n, *actions.shape))
    count = whole_number("n_actions", actions.n if isinstance(actions, Discrete) else actions)
    return lambda rng, n: rng.integers(count, size=n)
