"""What is known about a task, in the form in which a learner or a widget is told it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from rlkit.core.environments import EnvSource
from rlkit.core.policies import Actions
from rlkit.core.validate import finite_array, fraction, positive, whole_number

OfObs = Callable[[np.ndarray], np.ndarray]  # a function of observations [..., D]


def never(obs: np.ndarray) -> np.ndarray:
    """For a task whose episodes do not end: [..., D] in, and False [...] out."""
    return np.zeros(obs.shape[:-1], bool)


def within(space: Space | None, values: np.ndarray) -> np.ndarray:
    """Actions or observations, clipped to the bounds of their `space` if it has any."""
    return values.clip(space.low, space.high) if isinstance(space, Box) else values


def with_ending(features: OfObs, ended: OfObs, obs: np.ndarray) -> np.ndarray:
    """The F features while an episode runs, and one more that alone is 1 after its end."""
    over = ended(obs)[..., None]
    return np.concatenate([features(obs) * ~over, over], axis=-1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """A task whose observations are D numbers."""

    n_actions: Actions  # how many there are, or their space
    actions: Discrete | Box = field(init=False)  # that space
    scale: np.ndarray  # [D]: (obs - centre) / scale is of about size 1
    centre: np.ndarray = field(default_factory=lambda: np.zeros((), np.float32))
    space: Box | None = None  # of the observations, if their bounds are known
    ended: OfObs = never  # whether an episode is over in these states, [...]
    features: OfObs | None = None  # what a reward may depend on, [..., F]; else `quadratic`
    question: str = "Which clip is better?"
    env: EnvSource | None = None  # where a policy's real return is measured
    max_return: float | None = None
    measures: Mapping[str, OfObs] = field(default_factory=dict)  # to report the means of, [...]
    # What the offline loop spends on it. A simple task is learned sooner with less.
    model_hidden: tuple[int, ...] = (64, 64)  # the widths of the dynamics model's hidden layers
    model_updates: int = 2000
    policy_hidden: tuple[int, ...] = (48,)
    iterations: int = 40  # of REINFORCE
    starts: int = 16  # the states that each iteration's rollouts begin from
    horizon: int = 100  # the steps in a rollout
    gamma: float = 0.98
    learning_rates: tuple[float, float] = (0.6, 0.1)  # of the first iteration and of the last
    attempts: int = 2  # at the agent, of which the best in the model is kept
    explorers: int = 2  # further policies, each trained on one member's reward, to ask with
    test_episodes: int = 30  # the real ones that a report is the mean of

    def __post_init__(self) -> None:
        scale = finite_array("scale", self.scale, (None,))
        if (scale <= 0).any():
            raise ValueError(f"Each number in scale must be more than 0: {scale}.")
        centre = finite_array("centre", self.centre, scale.shape if np.ndim(self.centre) else ())
        vars(self).update(scale=scale, centre=centre + 0 * scale, actions=_space(self.n_actions))
        if self.space is not None and self.space.shape != scale.shape:
            raise ValueError(f"space must be a Box of shape {scale.shape}, not {self.space}.")
        for count in fields(self):
            if count.type is int:
                whole_number(count.name, getattr(self, count.name))
        fraction("gamma", self.gamma)
        for width in (*self.model_hidden, *self.policy_hidden):
            whole_number("A hidden layer's width", width)
        for learning_rate in self.learning_rates:
            positive("A learning rate", learning_rate)

    @property
    def obs_size(self) -> int:
        """D."""
        return len(self.scale)

    @property
    def action_size(self) -> int:
        """The numbers that a network needs for an action. The first of n actions needs none."""
        space = self.actions
        return len(space.low) if isinstance(space, Box) else int(space.n) - 1

    def quadratic(self, obs: np.ndarray) -> np.ndarray:
        """Features that need no knowledge of the task: each number, its square, and the ending.

        So many features could explain any ending by the last state, which a clip holds. A policy
        would then seek states like that one, so the ending always has a feature of its own.
        """
        squares = self._squares
        return squares(obs) if self.ended is never else with_ending(squares, self.ended, obs)

    def _squares(self, obs: np.ndarray) -> np.ndarray:
        x = ((obs - self.centre) / self.scale).clip(-3, 3)  # a model can stray far from its data
        return np.concatenate([x, x**2], axis=-1)


def _space(actions: Actions) -> Discrete | Box:
    if not isinstance(actions, Box):
        n = actions.n if isinstance(actions, Discrete) else actions
        return Discrete(whole_number("n_actions", n, least=2))
    if len(actions.shape) != 1 or not actions.is_bounded() or (actions.low >= actions.high).any():
        raise ValueError(
            "A Box action must be one row of numbers, each with room to vary between finite "
            f"bounds, and {actions} is not."
        )
    return Box(actions.low.astype(np.float32), actions.high.astype(np.float32))
