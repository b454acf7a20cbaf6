"""Between what an environment gives and takes, and the arrays that a learner works on.

A policy sees a batch of observations as the environment gives them: numbers in one array where
they fit, and otherwise an array of dicts or tuples. A learner keeps Box and Discrete observations
as they are, and any other kind flattened by Gymnasium.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Tuple

from rlkit.core.validate import action_array, finite_array


def stack(items: Sequence[Any]) -> np.ndarray:
    """Observations or actions as one batch."""
    try:
        return np.array(items)
    except ValueError:  # tuples whose parts differ in shape
        return np.fromiter(items, object)


def is_compound(space: gym.Space | None) -> bool:
    """Whether a learner has to flatten these observations."""
    return space is not None and not isinstance(space, Box | Discrete)


def row_shape(space: gym.Space) -> tuple[int, ...]:
    """The shape of one observation, as a learner keeps it."""
    if not space.is_np_flattenable:
        raise ValueError(
            f"Observations of {space} have no fixed size. Turn them into a Box with "
            "gymnasium.wrappers.TransformObservation."
        )
    return (gym.spaces.flatdim(space),) if is_compound(space) else space.shape or ()


def as_rows(name: str, obs: Any, space: gym.Space) -> np.ndarray:
    """A batch of observations as a learner keeps them, in float32. Such rows pass unchanged."""
    shape = row_shape(space)
    if is_compound(space):
        obs = stack(obs)
        if obs.dtype == object or obs.shape[1:] != shape:
            obs = flatten(name, obs, space)
    rows = finite_array(name, obs, (None, *shape))
    if isinstance(space, Discrete):
        first, last = space.start, space.start + space.n - 1
        if ((rows < first) | (rows > last) | (rows % 1 != 0)).any():
            raise ValueError(f"{name} must be whole numbers from {first} to {last}: {obs}")
    return rows


def as_given(rows: np.ndarray, space: gym.Space) -> np.ndarray:
    """The batch that these rows were made from, whether by flattening or by reshaping."""
    if is_compound(space) and rows.shape[1:] == row_shape(space):
        return stack([gym.spaces.unflatten(space, row) for row in rows])
    like = _zeros(space)
    return rows.astype(like.dtype).reshape(len(rows), *like.shape)


def flatten(name: str, obs: Any, space: gym.Space) -> np.ndarray:
    """Gymnasium's flattening of each observation: [B, D], with every discrete part one-hot."""
    try:
        rows: Any = [gym.spaces.flatten(space, _typed(one, space)) for one in obs]
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a batch of observations of {space}: {error}") from None
    return np.reshape(rows, (len(rows), gym.spaces.flatdim(space)))


def as_actions(name: str, value: Any, rows: tuple[int, ...], space: gym.Space) -> np.ndarray:
    """`value` as an action of `space` for each of `rows`. Box actions are clipped to its bounds."""
    if isinstance(space, Box):
        action = finite_array(name, value, rows + space.shape, float)
        return action.clip(space.low, space.high).astype(space.dtype)
    assert isinstance(space, Discrete)
    return action_array(name, value, rows, int(space.n))


def stored_actions(name: str, value: Any, n: int, dtype: Any = np.float32) -> np.ndarray:
    """`n` actions whose space is not known: whole numbers [n], or Box actions [n, ...]."""
    if finite_array(name, value).ndim < 2:
        return action_array(name, value, (n,))
    return finite_array(name, value, (n, *np.shape(value)[1:]), dtype)


def _zeros(space: gym.Space) -> np.ndarray:
    """An array of the shape and type that one observation of numbers makes."""
    if isinstance(space, Tuple):
        return np.array([_zeros(part) for part in space.spaces])
    return np.zeros(space.shape or (), space.dtype)


def _typed(one: Any, space: gym.Space) -> Any:
    """One observation in its space's own types, which a trip through an array may have changed."""
    if isinstance(space, Dict):
        return {key: _typed(one[key], part) for key, part in space.spaces.items()}
    if isinstance(space, Tuple):
        return tuple(_typed(*each) for each in zip(one, space.spaces, strict=True))
    if space.shape is None:
        return one
    value = np.asarray(one, space.dtype)
    fits = isinstance(space, Box) or (value in space and np.array_equal(value, one))
    if value.shape != space.shape or not fits:
        raise ValueError(f"{one} is not in {space}")
    return value
