"""What a learned reward may look at: each step's observations and action, as rows of numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Discrete

from rlkit.core.spaces import as_rows
from rlkit.preferences.comparisons import Clip


class Steps(NamedTuple):
    """S steps, of observations with D numbers and actions with K."""

    obs: np.ndarray  # [S, D]
    action: np.ndarray  # [S, K]. K is 0 for a reward that does not read actions
    next_obs: np.ndarray  # [S, D]
    ending: np.ndarray  # [S]: whether the episode terminates at this step
    ended: np.ndarray  # [S]: whether it had done so before, and the clip only holds its last frame

    @staticmethod
    def ongoing(obs: np.ndarray, action: np.ndarray, next_obs: np.ndarray) -> "Steps":
        """Steps that end no episode."""
        never = np.zeros(len(obs), bool)
        return Steps(obs, action, next_obs, never, never)

    def select(self, rows: Any) -> "Steps":
        return Steps(*(field[rows] for field in self))


def numbers(values: Any, space: gym.Space) -> np.ndarray:
    """A batch of observations or actions as rows [B, D]. A Discrete one is one-hot."""
    rows = as_rows("The batch", values, space)
    if isinstance(space, Discrete):
        return (rows[:, None] - space.start == np.arange(space.n)).astype(np.float32)
    return rows.reshape(len(rows), -1)


class Inputs:
    """Turns one task's clips into `Steps`. With no `actions`, each frame counts as a step."""

    def __init__(self, space: gym.Space, actions: gym.Space | None = None) -> None:
        self.space, self.actions = space, actions
        self.D = gym.spaces.flatdim(space)
        self.K = 0 if actions is None else gym.spaces.flatdim(actions)

    def names(self, of_obs: Sequence[str] | None = None) -> list[str]:
        """A name for each of the D + K numbers, given those of the observation if it has any."""
        names = [f"obs {i}" for i in range(self.D)] if of_obs is None else list(of_obs)
        if len(names) != self.D:
            raise ValueError(f"An observation has {self.D} numbers, so {names} cannot name them.")
        return names + [f"action {i}" for i in range(self.K)]

    def of_clips(self, clips: Sequence[Clip]) -> tuple[Steps, np.ndarray]:
        """The steps of all the clips, one clip after another, and how many each clip has."""
        each = [self.of_clip(clip) for clip in clips]
        lengths = np.array([len(steps.obs) for steps in each])
        return Steps(*map(np.concatenate, zip(*each, strict=True))), lengths

    def of_clip(self, clip: Clip) -> Steps:
        if clip.obs.shape[1] != self.D:
            raise ValueError(
                f"A clip's observations hold {clip.obs.shape[1]} numbers, but this reward model "
                f"reads {self.D}. Is the clip, or its log, from another task? If not, set obs_size."
            )
        time, end = np.arange(len(clip)), clip.ended_after or len(clip)
        if self.actions is None:
            return Steps(clip.obs, clip.obs[:, :0], clip.obs, time == end, time > end)
        if clip.action is None or clip.action.shape[1:] != self.actions.shape:
            raise ValueError(
                f"This reward model reads actions from {self.actions}, and a clip has none of "
                "that kind. Is the clip, or its log, from another task?"
            )
        action = numbers(clip.action, self.actions)
        return Steps(clip.obs[:-1], action, clip.obs[1:], time[1:] == end, time[1:] > end)
