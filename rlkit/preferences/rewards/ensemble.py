"""What every reward model can do, once it says how to `fit` and what it pays for `rewards`."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box, flatdim

from rlkit.core.environments import EnvSource, spaces
from rlkit.core.validate import finite_array, whole_number
from rlkit.policy.rewards import LearnedReward
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.rewards.inputs import Inputs, Steps, numbers

CHUNK = 32  # clips that are worked on at once, so that memory does not grow with the labels


class RewardEnsemble(LearnedReward, ABC):
    """Several rewards, its `members`, that all fit the labels. Call it for their mean."""

    averages = False  # whether a clip's score is the mean of its rewards, and not their sum
    chosen = slice(None)  # the members whose mean a call gives

    def __init__(self, inputs: Inputs, seed: int, members: int) -> None:
        self.inputs = inputs
        self.seed = whole_number("seed", seed, least=0)
        self.members = whole_number("members", members, least=2)

    @abstractmethod
    def fit(self, labels: Sequence[Label], unlabelled: Sequence[Clip] = ()) -> Self:
        """Fit afresh, so that the result depends on the labels and the seed alone.

        Until there are labels, a model may take the size of its inputs from `unlabelled` clips.
        """

    @abstractmethod
    def rewards(self, steps: Steps) -> np.ndarray:
        """The reward that each member gives to each step, [members, S]."""

    def mean_reward(self, steps: Steps) -> np.ndarray:
        """The members' mean reward for each step, [S]."""
        return self.rewards(steps)[self.chosen].mean(axis=0)

    def member(self, i: int) -> Self:
        """One member's reward, which is called as the ensemble is. A later fit leaves it alone."""
        alone, first = copy.copy(self), range(self.members)[i]
        alone.chosen = slice(first, first + 1)
        return alone

    def for_task(self, env: EnvSource) -> Self:
        """A copy that can be called on this task's observations, whatever their space."""
        space, _ = spaces(env)
        if flatdim(space) != self.inputs.D:
            raise ValueError(
                f"This task's observations hold {flatdim(space)} numbers, but the reward model "
                f"reads {self.inputs.D}. Make it for this task, or with obs_size={flatdim(space)}."
            )
        suited = copy.copy(self)
        suited.inputs = Inputs(space, self.inputs.actions)
        return suited

    def along(self, clip: Clip) -> np.ndarray:
        """Each member's reward at each step of one clip, [members, T]."""
        return self.rewards(self.inputs.of_clip(clip))

    def scores(self, clips: Sequence[Clip]) -> np.ndarray:
        """What Bradley-Terry compares: each member's score for each clip, [members, N]."""
        return self.totals(lambda steps: self.rewards(steps).T, clips).T

    def returns(self, clips: np.ndarray) -> np.ndarray:
        """`scores`, for clips that are given as an array of observations [N, frames, D]."""
        clips = finite_array("clips", clips, (None, None, self.inputs.D))
        return self.scores([Clip(obs) for obs in clips])

    def totals(self, of_steps: Callable[[Steps], np.ndarray], clips: Sequence[Clip]) -> np.ndarray:
        """Sum, or average, something that each step has [S, F] over each clip, [N, F]."""
        totals = []
        for first in range(0, len(clips), CHUNK):
            steps, lengths = self.inputs.of_clips(clips[first : first + CHUNK])
            sums = np.add.reduceat(of_steps(steps), lengths.cumsum() - lengths, dtype=float)
            totals.append(sums / lengths[:, None] if self.averages else sums)
        return np.concatenate(totals)

    def __call__(self, obs: Any, action: Any = None, next_obs: Any = None) -> np.ndarray:
        """The reward [...] for reaching `next_obs` [..., D]. That can be given alone."""
        reached, space = obs if next_obs is None else next_obs, self.inputs.space
        if isinstance(space, Box) and len(space.shape) == 1:
            rows = finite_array("obs", reached)
        else:
            rows = numbers(reached, space)
        if rows.shape[-1:] != (self.inputs.D,):
            raise ValueError(
                f"obs has shape {rows.shape}, but its last axis must have size {self.inputs.D}."
            )
        flat = rows.reshape(-1, self.inputs.D)
        return self.mean_reward(Steps.ongoing(flat, flat[:, :0], flat)).reshape(rows.shape[:-1])


def observations(obs_size: int) -> Inputs:
    """The inputs of a reward that reads `obs_size` observed numbers, and no action."""
    return Inputs(Box(-np.inf, np.inf, (whole_number("obs_size", obs_size),)))


def judged_clips(labels: Sequence[Label]) -> list[Clip]:
    """Clip A of the first label, then its clip B, then clip A of the second, and so on."""
    for label in labels:
        if not (isinstance(label, Label) and isinstance(label.a, Clip)):
            raise ValueError(f"This reward is fitted to a list of Labels of clips, not {label!r}.")
    return [clip for label in labels for clip in (label.a, label.b)]
