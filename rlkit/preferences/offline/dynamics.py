"""A simulator, learned from recorded steps."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor, nn

from rlkit.core.experience import Episode
from rlkit.core.networks import ensemble_mlp
from rlkit.core.policies import Policy
from rlkit.core.spaces import as_actions
from rlkit.core.validate import finite_array, whole_number
from rlkit.envs.cartpole import CARTPOLE
from rlkit.envs.tasks import OfObs, Task, within
from rlkit.files import FilePath, load_state, save_state
from rlkit.files.spaces import space_from_text, space_to_text
from rlkit.preferences.offline.dataset import steps_of, task_of

Model = Callable[[np.ndarray, np.ndarray], np.ndarray]  # obs [B, D], action [B, ...] -> the next
Rollout = Callable[[Model, Policy, np.ndarray, int], tuple[np.ndarray, np.ndarray]]
MEMBERS, BATCH = 5, 128


class Dynamics:
    """Five networks that each predict the change of state. Making one trains it.

    `dynamics(obs, action)` is their mean prediction of the next observation. `task` gives the
    actions, the observations' scale and the networks' size; by default it is `task_of(dataset)`.
    """

    def __init__(
        self,
        dataset: Sequence[Episode],
        seed: int = 0,
        *,
        updates: int | None = None,
        task: Task | None = None,
    ) -> None:
        task = task or task_of(dataset)
        obs, action, next_obs = steps_of(dataset, task)
        rng = np.random.default_rng(whole_number("seed", seed, least=0))
        # Each member learns from its own resample of the data: a bootstrap.
        resamples = rng.integers(len(obs), size=(MEMBERS, len(obs)))
        self.task, self.network = task, ensemble_mlp(MEMBERS, _sizes(task), "tanh", rng)
        self.change_scale = (next_obs - obs).std(axis=0) + np.float32(1e-6)
        inputs = self.inputs(obs, action)
        targets = torch.from_numpy((next_obs - obs) / self.change_scale)

        optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        updates = whole_number("updates", task.model_updates if updates is None else updates)
        for learning_rate in np.linspace(0.02, 0, updates, endpoint=False):
            rows = torch.from_numpy(resamples[:, rng.integers(len(obs), size=BATCH)])
            loss = (self.network(inputs[rows]) - targets[rows]).square().mean()
            optimizer.param_groups[0]["lr"] = float(learning_rate)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

        some = rng.integers(len(obs), size=2000)
        self.usual_spread = 1.0  # so that the next line measures the raw spread
        self.usual_spread = float(np.percentile(self.uncertainty(obs[some], action[some]), 99))

    def inputs(self, obs: np.ndarray, action: np.ndarray) -> Tensor:
        """The scaled observation, and then the action as numbers from -1 to 1."""
        space = self.task.actions
        if isinstance(space, Discrete):  # for each action but the first: is it that?
            share = action[:, None] == np.arange(1, space.n)
        else:
            share = (within(space, action) - space.low) / (space.high - space.low)
        scaled = (obs - self.task.centre) / self.task.scale
        return torch.from_numpy(np.hstack([scaled, 2 * share - 1], dtype=np.float32))

    def predict(self, obs: np.ndarray, action: np.ndarray) -> np.ndarray:
        """Each member's next observation, [members, B, D], for obs [B, D] and action [B, ...]."""
        obs = finite_array("obs", obs, (None, self.task.obs_size))
        action = as_actions("action", action, (len(obs),), self.task.actions)
        return self._step(self.network, obs, action)

    def __call__(self, obs: np.ndarray, action: np.ndarray) -> np.ndarray:
        return self.predict(obs, action).mean(axis=0)

    def member(self, i: int) -> Model:
        """One network as a model: `predict(obs, action)[i]`, but quick, and checking nothing."""
        network = copy.deepcopy(self.network)
        for weight in network.parameters():
            weight.data = weight.data[[i]]
        return lambda obs, action: self._step(network, obs, action)[0]

    def uncertainty(self, obs: np.ndarray, action: np.ndarray) -> np.ndarray:
        """u_T, [B]: how far the members disagree. It is below 1 on 99% of the data."""
        spread = (self.predict(obs, action).std(axis=0) / self.change_scale).mean(axis=-1)
        return spread / max(self.usual_spread, 1e-12)

    def save(self, path: FilePath) -> None:
        """Write the model to one file."""
        state = {
            "actions": space_to_text(self.task.actions),
            "centre": self.task.centre,
            "scale": self.task.scale,
            "change_scale": self.change_scale,
            "usual_spread": self.usual_spread,
            "layers": [weight.detach().numpy() for weight in self.network.parameters()],
        }
        save_state(path, "dynamics", state)

    @classmethod
    def load(cls, path: FilePath) -> "Dynamics":
        """Read what `save` wrote."""
        self = cls.__new__(cls)
        with load_state(path, "dynamics") as state:
            actions: Any = space_from_text(state["actions"])
            matrices = state["layers"][::2]
            hidden = tuple(matrix.shape[2] for matrix in matrices[:-1])
            task = Task(
                n_actions=actions, scale=state["scale"], centre=state["centre"], model_hidden=hidden
            )
            for matrix, shape in zip(matrices, pairwise(_sizes(task)), strict=True):
                finite_array("a layer", matrix, (MEMBERS, *shape))  # before any memory is taken
            self.task = task
            self.network = ensemble_mlp(MEMBERS, _sizes(task), "tanh", np.random.default_rng(0))
            for weight, stored in zip(self.network.parameters(), state["layers"], strict=True):
                weight.data = torch.tensor(finite_array("a layer", stored, tuple(weight.shape)))
            self.change_scale = finite_array(
                "change_scale", state["change_scale"], task.scale.shape
            )
            self.usual_spread = finite_array("its spread", state["usual_spread"], (), float).item()
        return self

    @torch.no_grad()
    def _step(self, network: nn.Module, obs: np.ndarray, action: np.ndarray) -> np.ndarray:
        return obs + network(self.inputs(obs, action)).numpy() * self.change_scale


def _sizes(task: Task) -> list[int]:
    return [task.obs_size + task.action_size, *task.model_hidden, task.obs_size]


def rollout(
    model: Model, policy: Policy, starts: np.ndarray, steps: int, ended: OfObs = CARTPOLE.ended
) -> tuple[np.ndarray, np.ndarray]:
    """Play `policy` inside `model` from starts [N, D]: obs [N, steps + 1, D], action [N, steps].

    A state in which the episode has `ended` stays as it is, so that every clip has the same length.
    """
    obs, actions = [starts], []
    for _ in range(steps):
        state = obs[-1]
        actions.append(policy(state))
        obs.append(np.where(ended(state)[:, None], state, model(state, actions[-1])))
    return np.stack(obs, axis=1), np.stack(actions, axis=1)


def checked_rollout(
    own: Rollout, task: Task, model: Model, policy: Policy, starts: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Call a `rollout` that a student may have written, and say so if its answer is unusable."""

    def bounded(obs: np.ndarray, action: np.ndarray) -> np.ndarray:
        return within(task.space, model(obs, action))  # or a policy would find a cosine of 2

    play = partial(rollout, ended=task.ended) if own is rollout else own
    result = play(bounded, policy, starts, steps)
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise ValueError("rollout must return two arrays: the observations and the actions.")
    shape = len(starts), steps
    obs = finite_array("The obs from rollout", result[0], (len(starts), steps + 1, task.obs_size))
    if isinstance(task.actions, Discrete):
        return obs, as_actions("The action from rollout", result[1], shape, task.actions)
    # Not clipped: REINFORCE needs the probability of what was really drawn.
    return obs, finite_array("The action from rollout", result[1], shape + task.actions.shape)
