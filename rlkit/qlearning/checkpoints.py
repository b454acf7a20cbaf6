"""Everything that a DQN needs in order to carry on as if it had never stopped."""

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from rlkit.core.buffer import ReplayBuffer
from rlkit.core.environments import EnvSource
from rlkit.core.loops import passed
from rlkit.core.spaces import as_rows
from rlkit.core.validate import action_array, finite_array, whole_number
from rlkit.files import FileError, FilePath, as_path, load_state, save_state
from rlkit.qlearning.config import DQNConfig
from rlkit.qlearning.guards import Diverged
from rlkit.qlearning.parts import q_network

COUNTERS = ("steps", "paused_steps", "updates", "episodes")
SWITCHES = ("paused", "solved", "scaled")


@contextmanager
def keeping(
    agent: Any, checkpoint: FilePath | None, every: int, numbered: bool
) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each step. On the way out, rests the agent and saves it."""
    every = whole_number("checkpoint_every", every, least=0)
    if (every and not checkpoint) or (numbered and not every):
        raise ValueError('Say where and how often: checkpoint="run.pt", checkpoint_every=500.')
    path, updates = as_path(checkpoint or ""), agent.updates

    def save_if_due() -> None:
        nonlocal updates
        before, updates = updates, agent.updates
        if passed(every, before, updates):
            agent.save(path)
            if numbered:
                agent.save(path.with_stem(f"{path.stem}-{updates:07}"))

    worth_saving = False
    try:
        try:
            yield save_if_due
        finally:
            agent.rest()  # this can bring a collector's last error
        worth_saving = True
    except Diverged:
        raise  # keep the last good checkpoint
    except BaseException as error:
        # A run that fails, or is stopped before it has learned, does not replace another run.
        learned = isinstance(error, KeyboardInterrupt) and agent.updates > 0
        worth_saving = learned or not path.exists() or _key(path) in agent.files
        raise
    finally:
        if checkpoint and worth_saving:
            agent.save(path)


def save(agent: Any, path: FilePath) -> None:
    """Write the networks, optimiser, replay, environments, counters and generators to one file."""
    agent.rest()
    if not _finite(agent.network.state_dict()):
        raise Diverged("A weight")
    defaults = type(agent).__init__.__kwdefaults__ or {}
    functions = [name for name in defaults if getattr(agent, name) is not defaults[name]]
    obs = _sample_obs(agent, agent.buffer.rows.obs[: len(agent.buffer)])
    state = {name: getattr(agent, name) for name in COUNTERS + SWITCHES} | {
        "env": agent.env if isinstance(agent.env, str) else None,
        "functions": ["network"] * (agent.make_network is not None) + functions,
        "config": asdict(agent.config),
        "seed": agent.seed,
        "network": agent.network.state_dict(),
        "target_network": agent.target_network.state_dict(),
        "sample": {"obs": obs, "q": _q(agent.network, obs)},
        "optimizer": agent.optimizer.state_dict()["state"],
        "buffer": agent.buffer.state(),
        "starts": [[(np.array(o).tolist(), a) for o, a in lane] for lane in agent.n_step.starts],
        "rewards": agent.n_step.rewards,
        "returns": agent.returns,
        "pool": agent.pool.state(),
        "rng": agent.rng.bit_generator.state,
        "log": np.array(agent.log),
    }
    save_state(path, "dqn", state)
    agent.files.add(_key(path))


def load(cls: Any, path: FilePath, env: EnvSource | None = None, **functions: Any) -> Any:
    """An agent of the class `cls`, as it was when it was saved."""
    with load_state(path, "dqn") as state:
        config, seed = DQNConfig(**state["config"]), whole_number("seed", state["seed"], least=0)
        missing = [str(name) for name in state["functions"] if name not in functions]
        # Only a registered id: for "module:Name", Gymnasium would import that module.
        if env is None and state["env"] not in gym.registry:
            missing.insert(0, "env")
    if missing:
        raise FileError(
            f"{path} was trained with code of your own, which a file does not hold. Pass it again: "
            f"DQN.load(path, {', '.join(f'{name}=...' for name in missing)})."
        )
    try:
        agent = cls(state["env"] if env is None else env, config, seed, **functions)
    except ValueError as error:
        raise FileError(f"Could not rebuild the agent in {path}. {error}") from error
    with load_state(path, "dqn") as state:
        _load_weights(agent, path, state)
        exact = _restore(agent, state)
    if not exact:
        warnings.warn(
            f"The episodes under way in {path} could not be taken up in this environment, so new "
            "ones begin. Training goes on, but not exactly as it would have.",
            stacklevel=3,
        )
    agent.files.add(_key(path))
    return agent


def warm_start(agent: Any, path: FilePath) -> None:
    """Copy only the weights, with the scaling that they were trained for."""
    with load_state(path, "dqn") as state:
        _load_weights(agent, path, state)
        agent.scaled = bool(state["scaled"])
    agent.sync_target()


def _load_weights(agent: Any, path: FilePath, state: dict[str, Any]) -> None:
    weights, config = state["network"], DQNConfig(**state["config"])
    saved, own = (
        {name: tuple(tensor.shape) for name, tensor in each.items()}
        for each in (weights, agent.network.state_dict())
    )
    if saved != own:
        raise FileError(
            f"The network in {path} has another shape than this agent's. Use an environment with "
            "the same observations and actions, and the same `hidden`, `target` and `network`."
        )
    if not _finite(weights):
        raise ValueError("its weights contain NaN or infinity")

    # Weights do not say what lies between the layers, but the Q-values that they gave do.
    def q_with_weights(network: nn.Module, obs: np.ndarray) -> np.ndarray:
        network.load_state_dict(weights)
        return _q(network, obs)

    if (sample := state["sample"]) is None:  # version 1 kept none, and had only the usual network
        actions, obs = gym.spaces.Discrete(agent.n_actions), state["buffer"]["obs"]
        usual = q_network(agent.space, actions, config, np.random.default_rng(0))
        sample = {"obs": (obs := _sample_obs(agent, obs)), "q": q_with_weights(usual, obs)}
    q = q_with_weights(copy.deepcopy(agent.network), sample["obs"])
    rounding = 1e-6 * (1 + np.abs(q).max()) + 1e-4 * np.ptp(q)
    if np.abs(q - sample["q"]).max() > rounding:
        raise FileError(
            f"The weights in {path} give other Q-values in this agent's network. Its settings say "
            f"activation={config.activation!r}. If a layer was swapped by hand, make the same swap "
            "in a new agent, and warm_start that."
        )
    agent.network.load_state_dict(weights)


def _restore(agent: Any, state: dict[str, Any]) -> bool:
    for name in COUNTERS:
        setattr(agent, name, whole_number(name, state[name], least=0))
    for name in SWITCHES:
        setattr(agent, name, bool(state[name]))
    agent.target_network.load_state_dict(state["target_network"])
    weights = list(agent.network.parameters())
    for i, moments in state["optimizer"].items():  # the fused optimiser does not check sizes
        if any(m.shape != (() if k == "step" else weights[i].shape) for k, m in moments.items()):
            raise ValueError("the optimiser does not fit the network")
    agent.optimizer.load_state_dict(agent.optimizer.state_dict() | {"state": state["optimizer"]})
    buffer = ReplayBuffer.from_state(state["buffer"])
    finite_array("obs", buffer.rows.obs[: len(buffer)], (None, *agent.buffer.obs_shape))
    action_array("action", buffer.rows.action[: len(buffer)], (None,), agent.n_actions)
    agent.buffer = buffer
    for lane in range(agent.config.n_envs):
        starts = zip(state["starts"][lane], state["rewards"][lane], strict=True)
        for (obs, action), reward in starts:
            agent.n_step.starts[lane].append((finite_array("obs", obs, buffer.obs_shape), action))
            agent.n_step.rewards[lane].append(float(reward))
        agent.returns[lane] = float(state["returns"][lane])
    agent.rng.bit_generator.state = state["rng"]
    if len(state["log"]) and state["log"].shape[1:] != agent.history.shape[1:]:
        raise ValueError("its history has the wrong columns")
    agent.log = state["log"].tolist()
    return agent.pool.restore(state["pool"])


def _sample_obs(agent: Any, stored: np.ndarray) -> np.ndarray:
    """A few of the stored observations or, if there are none, any one that fits the space."""
    if len(stored):
        return stored[:: len(stored) // 8 + 1].reshape(-1, *agent.buffer.obs_shape)
    if isinstance(agent.space, gym.spaces.Discrete):
        return as_rows("obs", [agent.space.start], agent.space)
    return np.ones((1, *agent.buffer.obs_shape), np.float32)


@torch.no_grad()
def _q(network: nn.Module, obs: np.ndarray) -> np.ndarray:
    return network(torch.tensor(obs)).numpy()


def _key(path: FilePath) -> str:
    """Changes whenever anything writes the file again."""
    found = as_path(path).stat()
    return f"{found.st_ino} {found.st_mtime_ns} {found.st_size}"


def _finite(weights: dict[str, torch.Tensor]) -> bool:
    return all(tensor.isfinite().all() for tensor in weights.values())
