"""Probes: environments so small that their Q-values can be worked out by hand.

Each needs one more part of a learner to be right, so the ones that fail point at the fault.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from rlkit.core.environments import plain_seed
from rlkit.core.planning import value_iteration
from rlkit.core.validate import finite_array, whole_number

END = None


class Probe(gym.Env):
    """`rules[s][a]` is the (reward, next state) of action a in state s. END terminates.

    The observation is the state, one-hot, and a terminating step leaves it unchanged. An episode
    begins in any state, and is truncated after `max_steps` steps.
    """

    def __init__(
        self, rules: Sequence[Sequence[tuple[float, int | None]]], max_steps: int = 5
    ) -> None:
        rewards = [[reward for reward, _ in row] for row in rules]
        self.n_states, self.n_actions = finite_array("The rewards", rewards, (None, None)).shape
        if any(after not in (END, *range(self.n_states)) for row in rules for _, after in row):
            raise ValueError(f"A next state must be END, or from 0 to {self.n_states - 1}.")
        self.rules, self.max_steps = rules, whole_number("max_steps", max_steps)
        self.observations = np.eye(self.n_states, dtype=np.float32)
        self.observation_space = gym.spaces.Box(0, 1, (self.n_states,))
        self.action_space = gym.spaces.Discrete(self.n_actions)
        self.state = self.steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=plain_seed(seed))
        self.state, self.steps = int(self.np_random.integers(self.n_states)), 0
        return self.observations[self.state].copy(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if action not in range(self.n_actions):
            raise ValueError(f"An action is from 0 to {self.n_actions - 1}, not {action!r}.")
        reward, after = self.rules[self.state][action]
        terminated = after is END
        self.state, self.steps = self.state if after is None else after, self.steps + 1
        truncated = not terminated and self.steps >= self.max_steps
        return self.observations[self.state].copy(), float(reward), terminated, truncated, {}

    def exact_q(self, gamma: float) -> np.ndarray:
        """The optimal Q [states, actions]. The time limit is no part of it."""
        end = self.n_states
        P, R = np.zeros((end + 1, self.n_actions, end + 1)), np.zeros((end + 1, self.n_actions))
        P[end, :, end] = 1
        for s, row in enumerate(self.rules):
            for a, (reward, after) in enumerate(row):
                P[s, a, end if after is None else after], R[s, a] = 1, reward
        return value_iteration(P, R, gamma)[:end]


PROBES = {
    "constant": Probe([[(1, END)]]),  # can it learn one number?
    "signal": Probe([[(1, END)], [(-1, END)]]),  # one that depends on the observation?
    "choice": Probe([[(0, END), (1, END)]]),  # one that depends on the action?
    "delay": Probe([[(0, 1), (0, 1)], [(0, END), (2, END)]]),  # carry the best value back a step?
    "costs": Probe([[(0, 1), (0, 1)], [(-3, END), (-2, END)]]),  # when every value is negative?
    "endless": Probe([[(1, 0)]]),  # look past a time limit?
}
