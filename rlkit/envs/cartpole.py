"""All that is known about Gymnasium's CartPole: its limits, a rule, features and wishes.

An observation is (x, x_dot, theta, theta_dot): the cart's position (m) and velocity, and the
pole's angle (radians, positive to the right) and angular velocity. Action 0 pushes left, 1 right.
"""

from functools import partial

import gymnasium as gym
import numpy as np

from rlkit.envs.tasks import OfObs, Task, with_ending

X_LIMIT = 2.4
THETA_LIMIT = np.radians(12).item()
SECONDS_PER_STEP = 0.02
QUESTION = "Which clip keeps the pole upright and the cart near the centre?"
SCALE = np.array([2.4, 1, 0.1, 1], np.float32)  # brings each of the four numbers to about 1


def fallen(obs: np.ndarray) -> np.ndarray:
    """Whether the cart is off the track or the pole past its limit: [..., 4] in, [...] out."""
    return (np.abs(obs[..., 0]) > X_LIMIT) | (np.abs(obs[..., 2]) > THETA_LIMIT)


def cartpole_rule(obs: np.ndarray) -> np.ndarray:
    """Push right if 0.1 x + 0.5 x_dot + 5 theta + theta_dot > 0."""
    return (np.asarray(obs) @ [0.1, 0.5, 5, 1] > 0).astype(np.int64)


def cartpole_features(obs: np.ndarray) -> np.ndarray:
    """x, x^2 and theta^2, each scaled to be 1 at its limit: [..., 4] to [..., 3]."""
    # Clipped, because a fall is a fall: how far its last step overshot is nothing to a judge.
    x, theta = (obs[..., 0] / X_LIMIT).clip(-1, 1), (obs[..., 2] / THETA_LIMIT).clip(-1, 1)
    return np.stack([x, x**2, theta**2], axis=-1)


def side_features(obs: np.ndarray) -> np.ndarray:
    """Those three while the pole is up, and a fourth that is 1 after a fall: [..., 4] to [..., 4].

    With only three, x^2 and theta^2 have to price a fall too, and that misplaces the best spot.
    """
    return with_ending(cartpole_features, fallen, obs)


def centre_score(obs: np.ndarray) -> np.ndarray:
    """Upright and near the centre. A fallen frame scores 0."""
    lean, offset = np.abs(obs[..., 2]) / THETA_LIMIT, np.abs(obs[..., 0]) / X_LIMIT
    return ~fallen(obs) * (1 - 0.25 * lean - 0.25 * offset)


def near_score(obs: np.ndarray, target: float) -> np.ndarray:
    """Upright and near x = `target`."""
    lean, offset = np.abs(obs[..., 2]) / THETA_LIMIT, np.abs(obs[..., 0] - target)
    return ~fallen(obs) * (1 - 0.1 * lean - 0.25 * offset)


SCORES: dict[str, OfObs] = {
    "centre": centre_score,
    "left": partial(near_score, target=-1.0),
    "right": partial(near_score, target=1.0),
}


def position(obs: np.ndarray) -> np.ndarray:
    """The cart's x: [..., 4] in, [...] out."""
    return obs[..., 0]


CARTPOLE = Task(
    n_actions=2,
    scale=SCALE,
    ended=fallen,
    features=cartpole_features,
    question=QUESTION,
    env="CartPole-v1",
    max_return=500,
    measures={"position": position},
    model_hidden=(16,),
    model_updates=1000,
    policy_hidden=(),
    iterations=20,
    starts=8,
    horizon=250,
    gamma=0.995,
    learning_rates=(1.5, 0.2),
    attempts=1,
    explorers=5,
    test_episodes=100,
)


def is_cartpole(shape: tuple[int, ...], n_actions: int = 2, space: gym.Space | None = None) -> bool:
    """Whether data of this form is CartPole's. Where no space is known, the shape decides."""
    if shape != (4,) or n_actions != 2:
        return False
    limits = 2 * X_LIMIT, 2 * THETA_LIMIT
    return space is None or (
        isinstance(space, gym.spaces.Box) and np.allclose(space.high[::2], limits)
    )
