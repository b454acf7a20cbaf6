"""CartPole with a shove now and then, and an expert who shows only half its skill when calm."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv

from rlkit.core.environments import plain_seed
from rlkit.core.validate import finite_array, whole_number
from rlkit.envs.cartpole import cartpole_rule

Kick = Callable[[np.ndarray, float, np.random.Generator], np.ndarray]

INNER_ZONE = 0.5  # metres either side of the centre


def two_zone_rule(obs: np.ndarray) -> np.ndarray:
    """Near the centre, mind only the pole. Further out, steer back as `cartpole_rule` does."""
    obs = np.asarray(obs)
    pole_only = 5 * obs[:, 2] + obs[:, 3] > 0
    return np.where(np.abs(obs[:, 0]) <= INNER_ZONE, pole_only, cartpole_rule(obs))


def kick(state: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """A copy of `state` [4] with `size` added to theta_dot, or taken from it, at even odds."""
    return state + [0, 0, 0, rng.choice([-size, size])]


class Kicked(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Kick CartPole's pole after every `every` steps. The agent sees the kick before it acts."""

    def __init__(self, env: gym.Env, size: float = 0.7, every: int = 50, kick: Kick = kick) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, size=size, every=every, kick=kick)
        super().__init__(env)
        if not isinstance(env.unwrapped, CartPoleEnv):
            raise ValueError('Kicked wraps CartPole only: Kicked(gym.make("CartPole-v1")).')
        self.cartpole: Any = env.unwrapped
        self.size = float(finite_array("size", size, (), float))
        self.every, self.kick, self.steps = whole_number("every", every), kick, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self.steps = 0
        return self.env.reset(seed=plain_seed(seed), options=options)

    def step(self, action: int) -> tuple[np.ndarray, Any, bool, bool, dict[str, Any]]:
        obs, reward, terminated, truncated, info = self.env.step(action)
        self.steps += 1
        if self.steps % self.every == 0 and not (terminated or truncated):
            kicked = self.kick(np.array(self.cartpole.state), self.size, self.np_random)
            # Changing only `obs` would fool the agent and leave the pole as it was.
            self.cartpole.state = finite_array("What kick returned", kicked, (4,), float)
            obs = self.cartpole.state.astype(np.float32)
        return obs, reward, terminated, truncated, info


def kicked_cartpole(size: float = 0.7, every: int = 50, kick: Kick = kick) -> Kicked:
    """CartPole-v1 inside `Kicked`."""
    return Kicked(gym.make("CartPole-v1", disable_env_checker=True), size, every, kick)
