"""REINFORCE (Williams, 1992): what followed each action, and the loss that acts on it."""

import numpy as np
from torch import Tensor


def rewards_to_go(reward: np.ndarray, gamma: float) -> np.ndarray:
    """G_t = r_t + gamma G_{t+1}: [rollouts, steps] in and out."""
    to_go = np.array(reward, np.float32)
    for t in reversed(range(to_go.shape[1] - 1)):
        to_go[:, t] += gamma * to_go[:, t + 1]
    return to_go


def group_advantages(returns: np.ndarray, group_size: int) -> np.ndarray:
    """Each return less the mean of its group of neighbours: [rollouts, ...] in and out."""
    groups = returns.reshape(-1, group_size, *returns.shape[1:])
    return (groups - groups.mean(axis=1, keepdims=True)).reshape(returns.shape)


def reinforce_loss(log_prob: Tensor, advantage: Tensor) -> Tensor:
    """A loss whose descent makes actions likelier where they did better than usual.

    Both have shape [rollouts, steps]. Sums over steps, and averages over rollouts.
    """
    return -(log_prob * advantage).sum(dim=1).mean()
