"""A reward that takes the place of the task's own."""

import copy
import inspect
from collections.abc import Callable
from typing import Any, Self

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from rlkit.core.pool import Step
from rlkit.core.spaces import as_given, is_compound
from rlkit.core.validate import finite_array

Reward = Callable[..., Any]

# The three usual ways to write one. The first is that of the course's learned rewards.
FORMS = {1: ("next_obs",), 2: ("obs", "action"), 3: ("obs", "action", "next_obs")}
LONGEST_HORIZON = 1000  # steps, for a learner that does not discount


class LearnedReward:
    """A reward that is fitted to labels. Until it has some, learners refuse it."""

    n_labels = 0  # that the latest `fit` was given
    is_control = False

    def as_control(self) -> Self:
        """A copy that can be trained on with no labels, to see what is learned without them."""
        control = copy.copy(self)
        control.is_control = True
        return control

    def for_ending(self, obs: Any, action: Any, next_obs: Any, horizon: float) -> np.ndarray:
        """What each of these steps earns as well, [B], given that it ends its episode.

        `horizon` is the discounted number of steps that would have followed.
        """
        return np.zeros(len(obs))


def check_labelled(reward: Reward) -> None:
    """Refuse a learned reward that has had nothing to learn from."""
    if isinstance(reward, LearnedReward) and not (reward.n_labels or reward.is_control):
        raise ValueError(
            f"This {type(reward).__name__} has no labels, so it says nothing about what is wanted. "
            "Answer some pairs and take the run's reward again, or call its fit(labels). For a "
            "control with no labels, pass reward.as_control()."
        )


def arguments(reward: Reward) -> tuple[str, ...]:
    """Which of the FORMS this reward has."""
    function = reward.forward if isinstance(reward, nn.Module) else reward
    parameters = inspect.signature(function).parameters.values() if callable(function) else []
    needed = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
    if any(p.kind == p.VAR_POSITIONAL for p in parameters):
        needed = max(needed, 3)
    if needed not in FORMS:
        forms = ", ".join(f"reward({', '.join(names)})" for names in FORMS.values())
        raise ValueError(f"reward must be a function of batches, one of: {forms}.")
    return FORMS[needed]


def of_steps(reward: Reward | None, steps: Step, space: gym.Space, gamma: float) -> np.ndarray:
    """The reward [B] of each step. It sees them as the environment gave and took them."""
    if reward is None:
        return finite_array("The environment's reward", steps.reward, dtype=float)
    check_labelled(reward)
    if is_compound(space):  # the pool has flattened them
        obs, next_obs = as_given(steps.obs, space), as_given(steps.next_obs, space)
        steps = steps._replace(obs=obs, next_obs=next_obs)
    given = [getattr(steps, name).copy() for name in arguments(reward)]
    with torch.no_grad():
        returned = reward(*map(torch.from_numpy, given) if isinstance(reward, nn.Module) else given)
    if isinstance(returned, torch.Tensor):
        returned = returned.detach().numpy()
    name = f"What reward returned for a batch of {len(steps.env_index)} steps"
    returned = finite_array(name, returned, steps.reward.shape, float)
    if isinstance(reward, LearnedReward) and (ends := steps.terminated).any():
        horizon = gamma / max(1 - gamma, 1 / LONGEST_HORIZON)
        last = steps.obs[ends], steps.action[ends], steps.next_obs[ends]
        returned[ends] += reward.for_ending(*last, horizon)
    return returned
