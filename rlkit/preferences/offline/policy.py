"""The policy that the offline loop trains: small enough to learn between two clicks."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from gymnasium.spaces import Box
from torch import Tensor, nn
from torch.distributions import Categorical, Distribution, Independent, Normal

from rlkit.core.networks import ensemble_mlp
from rlkit.envs.tasks import Task


class PolicyNetwork(nn.Module):
    """Observations [..., D] in, and a distribution over the actions out."""

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        super().__init__()
        self.centre, self.scale = torch.tensor(task.centre), torch.tensor(task.scale)
        self.bounds = None
        if isinstance(task.actions, Box):
            self.bounds = torch.tensor(task.actions.low), torch.tensor(task.actions.high)
        sizes = [task.obs_size, *task.policy_hidden, task.action_size]
        self.layers: Any = ensemble_mlp(1, sizes, "tanh", rng)
        for weight in self.layers[-1].parameters():  # so that the first policy is undecided
            weight.data *= 0.1 if task.policy_hidden else 0.3
        if task.policy_hidden:
            # There are too few steps to grow large weights, and with small ones tanh is a line.
            weight, bias = self.layers[0].parameters()
            weight.data *= 12
            bias.data *= 3

    def forward(self, obs: Tensor) -> Distribution:
        blocks = obs.reshape(len(self.layers[0].weight), -1, obs.shape[-1])  # see `side_by_side`
        out = self.layers((blocks - self.centre) / self.scale).reshape(*obs.shape[:-1], -1)
        if self.bounds is None:  # only differences between logits matter, so the first is 0
            return Categorical(logits=F.pad(out, (1, 0)), validate_args=False)
        # The mean stays within the bounds: far past one, every draw would be clipped alike.
        low, high = self.bounds
        middle, reach = (high + low) / 2, (high - low) / 2
        normal = Normal(middle + reach * out.tanh(), reach, validate_args=False)
        return Independent(normal, 1, validate_args=False)


class NetworkPolicy:
    """Takes the likeliest action of its `network`, NumPy in and out."""

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self.task, self.network = task, PolicyNetwork(task, rng)

    @torch.no_grad()
    def __call__(self, obs: np.ndarray) -> np.ndarray:
        return self.network(torch.from_numpy(np.array(obs, np.float32))).mode.numpy()

    @property
    def weights(self) -> np.ndarray:
        """A copy of the network's numbers: for each unit in turn, its weights and then its bias."""
        linear = self.network.layers[::2]
        by_unit = [torch.cat([layer.weight, layer.bias], dim=1).mT.ravel() for layer in linear]
        return torch.cat(by_unit).detach().numpy()


def side_by_side(policies: Sequence[NetworkPolicy]) -> NetworkPolicy:
    """A copy of the policies as one, which gives each its own block of the rows.

    On a few rows PyTorch's time goes on making the call, so six cost little more than one.
    """
    joined = copy.copy(policies[0])
    joined.network = copy.deepcopy(joined.network)
    for name, weight in joined.network.named_parameters():
        weight.data = torch.cat([policy.network.get_parameter(name).data for policy in policies])
    return joined
