"""A task on which Q-learning overestimates: many actions, all noisy, and none worth taking."""

from typing import Any

import gymnasium as gym
import numpy as np

from rlkit.core.environments import plain_seed


class Casino(gym.Env):
    """One state. Action 0 leaves, for nothing. Each other action is a bet, and play goes on.

    A bet pays a normal reward with mean -0.1 and standard deviation 1.
    """

    n_actions = 8
    mean_payout = -0.1

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Discrete(1)
        self.action_space = gym.spaces.Discrete(self.n_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=plain_seed(seed))
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if action == 0:
            return 0, 0.0, True, False, {}
        return 0, self.np_random.normal(self.mean_payout, 1), False, False, {}

    def model(self) -> tuple[np.ndarray, np.ndarray]:
        """P [2, A, 2] and R [2, A]. State 1 is the end of the episode."""
        P, R = np.zeros((2, self.n_actions, 2)), np.zeros((2, self.n_actions))
        P[0, 0, 1] = P[0, 1:, 0] = P[1, :, 1] = 1
        R[0, 1:] = self.mean_payout
        return P, R
