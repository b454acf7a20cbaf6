"""The recorded episodes that offline preference learning starts from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlkit.core.environments import EnvSource, make_env
from rlkit.core.experience import Episode, common_space
from rlkit.core.scaling import Scaler
from rlkit.core.spaces import as_actions, stored_actions
from rlkit.core.validate import finite_array
from rlkit.envs.cartpole import CARTPOLE, is_cartpole
from rlkit.envs.tasks import Task


def steps_of(
    dataset: Sequence[Episode], task: Task | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every step's observation [N, D], action [N] and next observation [N, D], and no reward."""
    if not isinstance(dataset, Sequence) or not all(isinstance(e, Episode) for e in dataset):
        raise ValueError("The data set must be a list of episodes, as rlkit.collect returns.")
    if not sum(len(e) for e in dataset):
        raise ValueError("The data set has no steps in it.")
    name, shape = "The data set's obs", (None, task.obs_size if task else None)
    obs = finite_array(name, np.concatenate([e.obs[:-1] for e in dataset]), shape)
    next_obs = finite_array(name, np.concatenate([e.obs[1:] for e in dataset]), shape)
    action = np.concatenate([e.action for e in dataset])
    action = stored_actions("The data set's action", action, len(obs))
    if task:
        action = as_actions("The data set's action", action, (len(obs),), task.actions)
    return obs, action, next_obs


def task_of(dataset: Sequence[Episode], env: EnvSource | None = None) -> Task:
    """`CARTPOLE` for CartPole's episodes. For any others, as much as the data and `env` show."""
    obs, action, _ = steps_of(dataset)
    space = common_space(dataset)
    n_actions: Any = max(int(action.max()) + 1, 2)
    if action.ndim > 1:
        n_actions = Box(action.min(axis=0), action.max(axis=0))
    if env is not None:
        with make_env(env) as made:
            actions = made.action_space
            space = made.observation_space if space is None else space
        if isinstance(actions, Discrete):
            n_actions = int(actions.n)
        elif isinstance(actions, Box) and actions.is_bounded():
            n_actions = actions
    if is_cartpole(obs.shape[1:], n_actions, space):
        return CARTPOLE if env is None else replace(CARTPOLE, env=env)
    scaler = Scaler(obs)
    box = space if isinstance(space, Box) and space.shape == obs.shape[1:] else None
    return Task(n_actions=n_actions, scale=2 * scaler.scale, centre=scaler.mean, space=box, env=env)


def start_states(dataset: Sequence[Episode], n: int, rng: np.random.Generator) -> np.ndarray:
    """`n` states to simulate from: on average half begin an episode, and half are from anywhere."""
    lengths = np.array([len(e) for e in dataset])
    first = rng.random(n) < 0.5
    episodes = np.where(
        first,
        rng.integers(len(dataset), size=n),
        rng.choice(len(dataset), n, p=lengths / lengths.sum()),
    )
    steps = np.where(first, 0, rng.random(n) * lengths[episodes]).astype(int)
    return np.array([dataset[e].obs[t] for e, t in zip(episodes, steps, strict=True)], np.float32)
