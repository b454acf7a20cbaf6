"""The two shapes that experience comes in: whole episodes, and batches of transitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import pandas as pd

from rlkit.core.spaces import as_given, flatten, stored_actions
from rlkit.core.validate import finite_array
from rlkit.files import FilePath, load_arrays, save_arrays
from rlkit.files.spaces import space_from_text, space_to_text


class _Fields(NamedTuple):
    obs: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_obs: np.ndarray
    terminated: np.ndarray


class Batch(_Fields):
    """B transitions side by side: (obs, action, reward, next_obs, terminated).

    `span` is how many steps lie between a row's `obs` and its `next_obs`: 1, or an array [B] for
    n-step transitions. It travels with the batch, but is not one of the five that unpack.
    """

    span: Any = 1

    def spanning(self, span: Any) -> "Batch":
        """The same transitions, marked as covering this many steps each."""
        batch = Batch(*self)
        batch.span = span
        return batch

    def select(self, rows: np.ndarray) -> "Batch":
        """The transitions picked by an array of row numbers or a mask."""
        span = self.span[rows] if np.ndim(self.span) else self.span
        return Batch(*(column[rows] for column in self)).spanning(span)

    def _replace(self, **fields: Any) -> "Batch":
        return Batch(**self._asdict() | fields).spanning(self.span)

    def to_frame(self) -> pd.DataFrame:
        """A table with a row for each transition and a column for each number in it."""
        columns = {}
        for name, values in self._asdict().items():
            if values.ndim == 1:
                columns[name] = values
            else:
                for i, index in enumerate(np.ndindex(values.shape[1:])):
                    columns[f"{name}_{i}"] = values[:, *index]
        return pd.DataFrame(columns | ({"span": self.span} if np.any(self.span != 1) else {}))


@dataclass(frozen=True, eq=False)
class Episode:
    """T steps. `obs` has T + 1 rows, because the last action leads somewhere too.

    `space` is the observations' space, if known. It tells a state's number from a quantity.
    """

    obs: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    terminated: bool
    space: gym.Space | None = None

    def __post_init__(self) -> None:
        if not len(self.obs) - 1 == len(self.action) == len(self.reward):
            raise ValueError(
                "An episode of T steps has T + 1 observations, T actions and T rewards, "
                f"not {len(self.obs)}, {len(self.action)} and {len(self.reward)}."
            )

    def __len__(self) -> int:
        return len(self.action)

    def __repr__(self) -> str:
        end = "terminated" if self.terminated else "truncated"
        return f"Episode({len(self)} steps, return {np.sum(self.reward):g}, {end})"

    @property
    def truncated(self) -> bool:
        """Whether a limit cut the episode off before the task ended it."""
        return not self.terminated


def transitions(episodes: Sequence[Episode], nonzero_reward: bool = False) -> Batch:
    """The episodes' steps as one batch, or only the steps that paid or cost something."""
    if not len(episodes):
        raise ValueError("There are no episodes to take transitions from.")
    batch = Batch(
        obs=np.concatenate([e.obs[:-1] for e in episodes]),
        action=np.concatenate([e.action for e in episodes]),
        reward=np.concatenate([e.reward for e in episodes]),
        next_obs=np.concatenate([e.obs[1:] for e in episodes]),
        terminated=np.concatenate(
            [(np.arange(len(e)) == len(e) - 1) & e.terminated for e in episodes]
        ),
    )
    return batch.select(batch.reward != 0) if nonzero_reward else batch


def common_space(episodes: Sequence[Episode]) -> gym.Space | None:
    """The space of these episodes' observations, if those that know theirs agree."""
    known = {id(e.space): e.space for e in episodes if e.space is not None}.values()
    first = next(iter(known), None)
    return first if all(space == first for space in known) else None


def discounted_return(rewards: np.ndarray, gamma: float) -> float:
    """G = r_0 + gamma r_1 + gamma^2 r_2 + ..., for rewards of shape [T]."""
    rewards = finite_array("rewards", rewards, (None,), float)
    gamma = float(finite_array("gamma", gamma, (), float))
    return float(np.sum(gamma ** np.arange(len(rewards)) * rewards))


def occupancy(states: np.ndarray, n_states: int) -> np.ndarray:
    """The share of visits that each state received: state numbers [N] in, shares [n_states] out."""
    states = np.asarray(states)
    if states.ndim != 1 or not len(states) or states.min() < 0 or states.max() >= n_states:
        raise ValueError(
            f"occupancy needs one or more state numbers from 0 to {n_states - 1} in a flat "
            "array. For a gridworld, pass world.index(obs)."
        )
    return np.bincount(states, minlength=n_states) / len(states)


def save_episodes(path: FilePath, episodes: Sequence[Episode]) -> None:
    """Write episodes to one .npz file."""
    batch, space = transitions(episodes), common_space(episodes)
    obs = np.concatenate([e.obs for e in episodes])
    if flat := obs.dtype == object:  # dicts and the like, which an .npz file could only pickle
        if space is None or space_to_text(space) == "null":
            raise ValueError("These observations are neither numbers nor of a known space.")
        obs = flatten("obs", obs, space)
    save_arrays(
        path,
        "episodes",
        obs=obs,
        space=space_to_text(space),
        flat=flat,
        action=batch.action,
        reward=batch.reward,
        length=[len(e) for e in episodes],
        terminated=[e.terminated for e in episodes],
    )


def load_episodes(path: FilePath) -> list[Episode]:
    """Read what `save_episodes` wrote."""
    with load_arrays(path, "episodes") as stored:
        length, obs, reward = stored["length"], stored["obs"], stored["reward"]
        steps = int(length.sum())
        finite_array("obs", obs, (steps + len(length), *obs.shape[1:]))
        finite_array("reward", reward, (steps,))
        action = stored_actions("action", stored["action"], steps, stored["action"].dtype)
        space = space_from_text(stored["space"].item())
        if stored["flat"] and space is not None:
            obs = as_given(obs, space)
        parts = zip(
            np.split(obs, np.cumsum(length + 1)[:-1]),
            np.split(action, np.cumsum(length)[:-1]),
            np.split(reward, np.cumsum(length)[:-1]),
            stored["terminated"].tolist(),
            strict=True,
        )
        return [Episode(*part, space) for part in parts]
