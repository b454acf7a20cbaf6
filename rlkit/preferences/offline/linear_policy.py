"""A policy with no hidden layer, whose few weights can be written down."""

from dataclasses import replace

import numpy as np
import torch

from rlkit.core.validate import finite_array
from rlkit.envs.cartpole import CARTPOLE
from rlkit.envs.tasks import Task
from rlkit.preferences.offline.policy import NetworkPolicy


class LinearPolicy(NetworkPolicy):
    """`weights` holds, for each action but the first, a weight for each input and then a bias."""

    def __init__(self, weights: np.ndarray, task: Task = CARTPOLE) -> None:
        super().__init__(replace(task, policy_hidden=()), np.random.default_rng(0))
        weights = finite_array("weights", weights, self.weights.shape)
        columns = torch.tensor(weights).reshape(1, task.action_size, -1).mT
        weight, bias = self.network.parameters()
        weight.data[:], bias.data[:] = columns[:, :-1], columns[:, -1:]
