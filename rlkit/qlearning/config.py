"""Every setting of a DQN."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from rlkit.core.networks import ACTIVATIONS
from rlkit.core.validate import whole_number


@dataclass(frozen=True, kw_only=True)
class DQNConfig:
    """The defaults suit a small environment. To change a preset, use `dataclasses.replace`.

    A "step" is one transition in one environment. Schedules start when the warm-up ends.
    """

    # What is learned
    gamma: float = 0.99  # the discount
    n_step: int = 1  # real rewards in a target, before the network's estimate takes over
    target: str = "double"  # who chooses and who values the next action: plain, double or twin
    target_every: int = 50  # updates between copies to the target network; 0 for no such network

    # The network
    hidden: tuple[int, ...] = (64, 64)  # the width of each hidden layer
    activation: str = "relu"  # or tanh
    scale_inputs: bool = True  # by the mean and standard deviation of the warm-up's observations
    output_offset: float = 0.0  # Q = output_offset + output_scale * the last layer
    output_scale: float = 1.0

    # Updates
    optimizer: str = "adam"  # or rmsprop
    learning_rate: float = 1e-3
    huber_delta: float = 1.0  # the size of error at which the loss turns from square to straight
    batch_size: int = 128
    buffer_size: int = 100_000
    warmup: int = 500  # steps of random play before the first update
    updates_per_step: int = 1  # updates after each round of `n_envs` steps

    # Exploration
    decay: str = "linear"  # the shape of the three schedules below; or exponential
    epsilon_start: float = 1.0  # the share of actions that are random
    epsilon_end: float = 0.05
    temperature_start: float = 0.0  # of Boltzmann exploration; 0 takes the best action
    temperature_end: float = 0.0
    explore_steps: int = 5_000  # the length of the schedules of epsilon and the temperature
    defer_start: float = 1.0  # the share of actions left to the base policy, if there is one
    defer_end: float = 0.0
    defer_steps: int = 5_000

    # Environments
    n_envs: int = 8
    threads: bool = False  # give each environment a collector thread
    curriculum_steps: int = 5_000  # for the phase of the curriculum, if there is one, to reach 1

    # When to stop
    max_steps: int = 30_000  # the budget of `train()`
    validate_every: int = 2_000  # steps between tests of the greedy policy; 0 for never
    validation_episodes: int = 20
    validation_limit: int = 1_000  # a validation episode is cut off after this many steps
    solved_return: float | None = None  # the mean validation return that ends `train()`
    confirm_episodes: int = 0  # after a validation that passes, this many more must pass too

    def __post_init__(self) -> None:
        for field in fields(self):
            value = _checked(field.name, field.type, getattr(self, field.name))
            object.__setattr__(self, field.name, value)  # plain Python values, fit to be saved


CHOICES = {
    "target": ("plain", "double", "twin"),
    "activation": tuple(ACTIVATIONS),
    "optimizer": ("adam", "rmsprop"),
    "decay": ("linear", "exponential"),
}
SHARES = {"gamma", "epsilon_start", "epsilon_end", "defer_start", "defer_end"}
POSITIVE = {"learning_rate", "huber_delta", "output_scale", "buffer_size", "validation_limit"}
LARGEST = {"n_step": 1000, "n_envs": 1024, "batch_size": 2**20, "validation_episodes": 100_000}


def _checked(name: str, kind: Any, value: Any) -> Any:
    def require(holds: bool, wanted: str) -> None:
        if not holds:
            raise ValueError(f"{name} must be {wanted}, not {value!r}.")

    if name in CHOICES:
        require(value in CHOICES[name], f"one of {CHOICES[name]}")
        return str(value)
    if name == "hidden":
        require(isinstance(value, tuple | list) and len(value) <= 100, "widths, such as (64, 64)")
        return tuple(whole_number("Each width in hidden", width) for width in value)
    if kind is bool:
        require(value in (True, False), "True or False")
        return bool(value)
    if kind is int:
        number = whole_number(name, value, least=int(name in POSITIVE or name in LARGEST))
        require(number <= LARGEST.get(name, number), f"at most {LARGEST.get(name)}")
        return number
    if name == "solved_return" and value is None:
        return None
    require(isinstance(value, Real) and math.isfinite(value), "a finite number")
    require(name not in SHARES or 0 <= value <= 1, "from 0 to 1")
    require(name not in POSITIVE or value > 0, "more than 0")
    require(not name.startswith("temperature") or value >= 0, "0 or more")
    return float(value)
