"""Make a Gymnasium environment from whatever the caller passed as `env`."""

import copy
import warnings
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import NormalizeObservation, NormalizeReward

from rlkit.core.validate import whole_number

EnvSource = str | Callable[[], gym.Env] | gym.Env

OLD_INTERFACE = (
    "This environment does not follow the Gymnasium interface; it may be written for the old Gym. "
    "It must subclass gymnasium.Env, reset(seed=None, options=None) must return (obs, info), and "
    "step(action) must return five values: (obs, reward, terminated, truncated, info)."
)
USE_A_FUNCTION = "Pass a function that makes a new one, such as env=lambda: MyEnv(size=3)."
USE_THE_EXTRA = "pygame and Box2D come with the course's games extra: see docs/install.md."


def make_env(env: EnvSource, **options: Any) -> gym.Env:
    """A fresh environment, from an id with its `options`, a function, or one to copy."""
    if isinstance(env, str):
        try:
            made = gym.make(env, disable_env_checker=True, **options)
        except gym.error.DependencyNotInstalled as error:
            raise gym.error.DependencyNotInstalled(f"{error}. {USE_THE_EXTRA}") from error
    else:
        made = env() if callable(env) else _copy(env)
    if not isinstance(made, gym.Env):
        raise ValueError(OLD_INTERFACE)
    actions = made.action_space
    discrete = isinstance(actions, gym.spaces.Discrete) and actions.start == 0
    if not (discrete or (isinstance(actions, gym.spaces.Box) and actions.shape)):
        raise ValueError(
            "rlkit needs Discrete actions counted from 0, or a Box of shape (1,) or larger, but "
            f"these are {actions}. gymnasium.wrappers.TransformAction can convert them."
        )
    _warn_of_running_statistics(made)
    return made


def spaces(env: EnvSource) -> tuple[gym.Space, gym.Space]:
    """The observation and action spaces, of an environment that a learner can have many of."""
    with make_env(env) as one, make_env(env) as another:
        if one.unwrapped is another.unwrapped:
            raise ValueError("The function must make a new environment each time it is called.")
    return one.observation_space, one.action_space


def plain_seed(seed: Any) -> int | None:
    """A seed for `reset`. Gymnasium refuses NumPy's integers."""
    return None if seed is None else whole_number("seed", seed, least=0)


def reset_env(env: gym.Env, seed: int | None = None) -> Any:
    """The first observation of a new episode."""
    try:
        result = env.reset(seed=plain_seed(seed))
    except TypeError as error:
        if "unexpected keyword argument" not in str(error):
            raise
        raise ValueError(OLD_INTERFACE) from error
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        raise ValueError(OLD_INTERFACE)
    return result[0]


def step_env(env: gym.Env, action: Any) -> tuple[Any, float, bool, bool]:
    """One step: (next_obs, reward, terminated, truncated)."""
    try:
        obs, reward, terminated, truncated, _ = env.step(action)
    except ValueError as error:  # raised here, or by a wrapper that unpacks the same five
        if "expected 5, got 4" not in str(error):
            raise
        raise ValueError(OLD_INTERFACE) from error
    return obs, float(reward), bool(terminated), bool(truncated)


def _layers(env: Any) -> list[Any]:
    """The wrappers, outermost first, and then the environment itself."""
    return [env, *_layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


def _copy(env: Any) -> Any:
    try:
        made = copy.deepcopy(env)
    except Exception as error:
        raise ValueError(f"This environment cannot be copied: {error}. {USE_A_FUNCTION}") from error
    for ours, theirs in zip(_layers(env), _layers(made), strict=True):
        if isinstance(ours, gym.utils.EzPickle):
            _copy_attributes(ours, theirs)
        for name, value in vars(ours).items():  # functions are shared, and not copied
            if any(_holds(value, layer) for layer in _layers(env)):
                warnings.warn(
                    f"In each copy of this environment, the function {name} still refers to the "
                    f"original. {USE_A_FUNCTION}",
                    stacklevel=1,
                )
    return made


def _holds(function: Any, value: Any) -> bool:
    cells = function.__closure__ or () if isinstance(function, FunctionType) else ()
    return any(cell != CellType() and cell.cell_contents is value for cell in cells)


def _copy_attributes(ours: Any, theirs: Any) -> None:
    """EzPickle copies by calling the constructor again, which forgets every change made since."""
    copied, left = {id(ours): theirs}, []
    for name, value in vars(ours).items():
        known = set(copied)
        try:
            vars(theirs)[name] = copy.deepcopy(value, copied)
        except Exception:
            left.append(name)
            for half_made in copied.keys() - known:
                del copied[half_made]
    if left:
        warnings.warn(
            f"Copies of {type(ours).__name__} get {', '.join(left)} from its constructor, so any "
            f"change that you made to those is lost. {USE_A_FUNCTION}",
            stacklevel=1,
        )


def _warn_of_running_statistics(env: gym.Env) -> None:
    for layer in _layers(env):
        if isinstance(layer, NormalizeObservation | NormalizeReward) and layer.update_running_mean:
            warnings.warn(
                f"{type(layer).__name__} keeps running statistics, and each copy of the "
                "environment has its own, so training and evaluation see different numbers. Leave "
                "it out: rlkit's learners scale their own inputs. Or play some episodes, set its "
                "update_running_mean = False, and pass that very environment everywhere.",
                stacklevel=1,
            )
