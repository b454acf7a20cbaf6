"""The parts that a `DQNConfig` asks for: networks or twins, an optimiser, and a pool."""

import copy

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from rlkit.core.collectors import ThreadedPool
from rlkit.core.environments import EnvSource, make_env
from rlkit.core.networks import NetworkMaker, ScaledMLP, own_network
from rlkit.core.pool import Curriculum, Pool
from rlkit.core.vector_pool import VectorPool, vector_pool
from rlkit.qlearning.config import DQNConfig


class Twins(nn.ModuleList):
    """Two Q-networks that learn one at a time, and act by the mean of their opinions."""

    def forward(self, obs: Tensor) -> Tensor:
        return (self[0](obs) + self[1](obs)) / 2


def twin(network: nn.Module, number: int) -> nn.Module:
    """One of two twins. A network that has no twin plays both parts."""
    return network[number] if isinstance(network, Twins) else network


def q_network(
    space: gym.Space,
    actions: gym.spaces.Discrete,
    config: DQNConfig,
    rng: np.random.Generator,
    make: NetworkMaker | None = None,
) -> nn.Module:
    """Observations [B, ...] in, and a value for each action [B, A] out."""
    generator, n = torch.Generator().manual_seed(int(rng.integers(2**31))), int(actions.n)

    def one() -> nn.Module:
        if make is not None:
            return own_network(make, space, actions, n, generator)
        scaling = config.output_offset, config.output_scale
        return ScaledMLP(space, [*config.hidden, n], config.activation, generator, *scaling)

    # Dropout and the like would act by one function and train another, so they are off.
    return (Twins([one(), one()]) if config.target == "twin" else one()).eval()


def layers(network: nn.Module) -> list[object]:
    """A list that changes when a layer, one of its settings or one of its weights is replaced."""
    return [(m, m.extra_repr(), *map(id, m._parameters.values())) for m in network.modules()]


def target_network(network: nn.Module, config: DQNConfig) -> nn.Module:
    """A copy that stands still between refreshes, or the network itself if there are none."""
    return copy.deepcopy(network) if config.target_every else network


def optimizer(
    network: nn.Module, config: DQNConfig, old: torch.optim.Optimizer | None = None
) -> torch.optim.Optimizer:
    """The optimiser that the config names, unless an `old` one has these very weights."""
    weights = list(network.parameters())
    if old and {id(w) for group in old.param_groups for w in group["params"]} == {
        *map(id, weights)
    }:
        return old
    if config.optimizer == "rmsprop":
        return torch.optim.RMSprop(weights, config.learning_rate)
    return torch.optim.Adam(weights, config.learning_rate, fused=True)  # its sums in one call


def pool(
    env: EnvSource, config: DQNConfig, curriculum: Curriculum | None, rng: np.random.Generator
) -> Pool | VectorPool:
    """The environments to play in: in threads, in one array where they can be, or in step."""
    options = env, config.n_envs, curriculum, rng
    if config.threads:
        return ThreadedPool(*options, rows=True)
    return vector_pool(*options) or Pool(*options, rows=True)


def final_task(env: EnvSource, curriculum: Curriculum | None) -> EnvSource:
    """The environment as it is at the end of the curriculum, if there is one."""
    if curriculum is None:
        return env

    def make() -> gym.Env:
        made = make_env(env)
        curriculum(made.unwrapped, 1.0)
        return made

    return make
