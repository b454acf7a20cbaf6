"""Make a Gymnasium environment from whatever the caller passed as `env`."""

import copy
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import gymnasium as gym

from rlkit.core import normalizers
from rlkit.core.copying import copy_env
from rlkit.core.seeding import GlobalGenerators, seed_own_generators
from rlkit.core.validate import whole_number

EnvSource = str | Callable[[], gym.Env] | gym.Env

OLD_INTERFACE = (
    "This environment does not follow the Gymnasium interface; it may be written for the old Gym. "
    "It must subclass gymnasium.Env, reset(seed=None, options=None) must return (obs, info), and "
    "step(action) must return five values: (obs, reward, terminated, truncated, info)."
)
USE_THE_EXTRA = (
    "pygame and Box2D come with the course's games extra, and MuJoCo with its physics extra: see "
    "docs/install.md."
)


def make_env(env: EnvSource, seed: int | None = None, **options: Any) -> gym.Env:
    """A fresh environment, from an id with its `options`, a function, or one to copy.

    `seed` is for anything that its constructor draws from a global generator.
    """
    return make_envs(env, [seed], **options)[0]


def make_envs(env: EnvSource, seeds: Sequence[int | None], **options: Any) -> list[gym.Env]:
    """One for each seed. If they normalise their observations, all do so alike, and for good."""
    made = [_make(env, seed, options) for seed in seeds]
    if normalizers.running(made[0]):
        statistics = _measure(_make(env, 0, options))
        for each in made:
            normalizers.freeze(each, statistics)
    return made


def _make(env: EnvSource, seed: int | None, options: dict[str, Any]) -> gym.Env:
    with nullcontext() if seed is None else GlobalGenerators(seed):
        try:
            if isinstance(env, str):
                made = gym.make(env, disable_env_checker=True, **options)
            else:
                made = env() if callable(env) else copy_env(env)
        except gym.error.DependencyNotInstalled as error:
            raise gym.error.DependencyNotInstalled(f"{error}\n{USE_THE_EXTRA}") from error
    if not isinstance(made, gym.Env):
        raise ValueError(OLD_INTERFACE)
    actions = made.action_space
    discrete = isinstance(actions, gym.spaces.Discrete) and actions.start == 0
    if not (discrete or (isinstance(actions, gym.spaces.Box) and actions.shape)):
        raise ValueError(
            "rlkit needs Discrete actions counted from 0, or a Box of shape (1,) or larger, but "
            f"these are {actions}. gymnasium.wrappers.TransformAction can convert them."
        )
    return normalizers.with_own_reward(made)


def _measure(env: gym.Env) -> normalizers.Statistics:
    """The statistics that `env` has gathered or, if those are few, those of seeded random play."""
    if normalizers.forget_if_few(env):
        actions, over = copy.deepcopy(env.action_space), True
        actions.seed(0)
        with GlobalGenerators(0, env):
            for step in range(normalizers.STEPS):
                if over:
                    seed_own_generators(env, step)
                    reset_env(env, step)
                over = any(step_env(env, actions.sample())[2:])
    return normalizers.statistics(env)


def spaces(env: EnvSource) -> tuple[gym.Space, gym.Space]:
    """The observation and action spaces, of an environment that a learner can have many of."""
    with make_env(env, 0) as one, make_env(env, 0) as another:
        if one.unwrapped is another.unwrapped:
            raise ValueError("The function must make a new environment each time it is called.")
    if not normalizers.agree(normalizers.statistics(one), normalizers.statistics(another)):
        raise ValueError(
            "The environments that this function makes differ at random, so NormalizeObservation "
            "would show each its own numbers. Leave it out: rlkit's learners scale their inputs."
        )
    if isinstance(env, gym.Env):  # so that a loop of the caller's own shows the agent the same
        normalizers.freeze(env, normalizers.statistics(one))
    return one.observation_space, one.action_space


def time_limit(env: EnvSource) -> int | None:
    """The steps after which Gymnasium's `TimeLimit` cuts an episode off, if the task has one."""
    with make_env(env, 0) as made:
        spec = made.spec
    return spec.max_episode_steps if spec else None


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
