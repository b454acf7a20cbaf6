"""Deep Q-learning (Mnih et al. 2015). `step` and `update` are the algorithm, as in lesson 03."""

import copy
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from rlkit.core.agent import Agent, config_for
from rlkit.core.buffer import ReplayBuffer
from rlkit.core.environments import EnvSource, make_env, spaces
from rlkit.core.experience import Batch
from rlkit.core.guards import Guarded
from rlkit.core.loops import passed, uninterrupted
from rlkit.core.networks import NetworkMaker, scaled_parts
from rlkit.core.policies import Policy
from rlkit.core.pool import Curriculum, Step
from rlkit.core.spaces import as_rows, row_shape
from rlkit.files import FilePath
from rlkit.qlearning import checkpoints, edits, equations, exploration, guards, parts
from rlkit.qlearning.config import DQNConfig
from rlkit.qlearning.exploration import Rates
from rlkit.qlearning.nstep import NStep
from rlkit.qlearning.presets import PRESETS


class DQN(Agent):
    """An agent that learns Q-values from its own play. See `DQNConfig` for the settings.

    `network(observation_space, action_space)` makes a Q-network of your own. `base_policy` is a
    policy to defer to at first. `curriculum(env, phase)` sets an environment's difficulty, for a
    phase from 0 to 1. The other keywords replace the package's own equations.

    `Agent` adds only bookkeeping: the counters, `train`, `validate` and `history`.
    """

    def step(self) -> None:
        """Play one step in each environment, remember it, and learn."""
        config, steps_before, loss = self.config, self.steps, math.nan
        with uninterrupted():  # the Stop button waits until the step is whole
            played = self.play()  # a transition from each environment
            episode_return = self.remember(played)
            if self.ready_to_learn():  # not during the warm-up
                self.scale_inputs_once()
                for _ in range(config.updates_per_step):
                    loss = self.update()
                    if config.target_every and self.updates % config.target_every == 0:
                        self.sync_target()
            self.validate_and_record(steps_before, episode_return, loss)

    @edits.notices_swapped_layers  # matters only if you replace a layer of the network by hand
    def update(self, batch: Batch | None = None) -> float:
        """One gradient step on a batch, by default drawn from the buffer. Returns the loss."""
        batch = self.sample() if batch is None else guards.batch(batch, self.space, self.buffer)
        obs, action, reward, next_obs, terminated = map(torch.from_numpy, batch)
        network, target_network = self.choose_networks()  # our own two, unless target="twin"

        with torch.no_grad():  # the target is something to move toward, not to move
            next_value = self.next_value(next_obs, network, target_network)
            gamma = self.discount(batch)  # config.gamma, when n_step is 1
            target = self.td_target(reward, terminated.float(), next_value, gamma)
        prediction = network(obs)[torch.arange(len(action)), action]  # Q of each action taken
        loss = self.huber_loss(prediction, target)

        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.updates += 1
        return loss.item()

    # The parts of an update

    def sample(self) -> Batch:
        """A batch from the buffer, drawn with replacement."""
        return self.buffer.sample(self.config.batch_size, self.rng, replace=True)

    def choose_networks(self) -> tuple[nn.Module, nn.Module]:
        """The network that learns in this update, and the one that values its next states."""
        if isinstance(self.network, parts.Twins) and isinstance(self.target_network, parts.Twins):
            learner = int(self.rng.integers(2))  # a coin picks one twin, and the other judges it
            return self.network[learner], self.target_network[1 - learner]
        return self.network, self.target_network

    def next_value(self, next_obs: Tensor, network: nn.Module, target_network: nn.Module) -> Tensor:
        """What each next state is worth, [B]."""
        next_q = target_network(next_obs)
        if self.config.target == "plain":
            return next_q.amax(dim=1)
        # Double Q-learning (lesson 05): one network chooses the action, and the other values it.
        return self.double_q_value(network(next_obs), next_q)

    def discount(self, batch: Batch) -> float | Tensor:
        """gamma, or gamma ** k for each row [B] if `next_obs` can be k steps on (see `n_step`)."""
        if (batch.span == 1).all():
            return self.config.gamma
        return torch.from_numpy(self.config.gamma**batch.span).float()

    @edits.notices_swapped_layers
    def sync_target(self) -> None:
        """Copy the network's weights to the target network."""
        self.target_network.load_state_dict(self.network.state_dict())

    # The parts of a step

    def play(self) -> Step:
        """One step in each of the environments that play side by side, the `pool`."""
        # Collector threads play on while the network learns, so they get a copy.
        network = copy.deepcopy(self.network) if self.config.threads else self.network
        rates = self.rates  # epsilon, and wherever the other schedules stand
        act = partial(self.explore, network, rates)  # the pool calls act(obs, rng)
        return self.pool.step(act, rates.phase)  # the phase matters only with a curriculum

    def explore(
        self, network: nn.Module, rates: Rates, obs: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Epsilon-greedy actions [B]. The two `if`s are lesson 05's other ways to explore."""
        q = predict(network, obs)
        if rates.temperature > 0:
            probabilities = self.boltzmann(q, rates.temperature)
            q = rng.multinomial(1, probabilities)  # one-hot: the action drawn now looks the best
        action = self.epsilon_greedy(q, rates.epsilon, rng)
        if self.base_policy and rates.defer > 0:
            advice = self.base_policy(obs)
            action = np.where(rng.random(len(q)) < rates.defer, advice, action)
        return action

    @property
    def rates(self) -> Rates:
        """Where the schedules stand: epsilon, temperature, defer and phase."""
        linear = self.config.decay == "linear"
        schedule = self.linear_schedule if linear else self.exponential_schedule
        rates = exploration.rates_at(self.steps - self.paused_steps, self.config, schedule)
        phase = rates.phase if self.curriculum else 1.0
        if self.paused:
            return Rates(epsilon=0, temperature=0, defer=0, phase=phase)
        defer = rates.defer if self.base_policy else 0.0
        return Rates(rates.epsilon, rates.temperature, defer, phase)

    def remember(self, played: Step) -> float:
        """Store and count steps. Returns the mean return of the episodes that they end, or NaN."""
        self.n_step.store(played.split(), self.buffer)  # with n_step=1, each goes straight in
        returns = self.count(played, played.reward.tolist())
        if self.paused:
            self.paused_steps += len(played.reward)
        elif self.scaled:  # an input may have outgrown the range that the warm-up showed
            seen = np.concatenate([played.obs, played.next_obs])
            for part in scaled_parts(self.network, self.target_network):
                part.widen_inputs(seen)
        return sum(returns) / len(returns) if returns else math.nan

    def ready_to_learn(self) -> bool:
        """Whether the warm-up is over, and the agent is not paused."""
        return self.steps >= self.config.warmup and len(self.buffer) > 0 and not self.paused

    def scale_inputs_once(self) -> None:
        """Put the networks' inputs on a common scale, by the observations of the warm-up."""
        if self.config.scale_inputs and not self.scaled:
            for part in scaled_parts(self.network, self.target_network):
                part.fit_inputs(self.buffer.contents().obs)
            self.scaled = True

    MEASURES = [*Rates._fields, "episode_return", "loss", "validation"]

    def validate_and_record(self, steps_before: int, episode_return: float, loss: float) -> None:
        """Test the greedy policy if that is due, and add a row to `history`."""
        due = passed(self.config.validate_every, steps_before, self.steps)
        score = self.validate() if due and self.steps > self.config.warmup else math.nan
        rates = self.rates._asdict()
        self.record(**rates, episode_return=episode_return, loss=loss, validation=score)

    # What it has learned

    def q_values(self, obs: Any) -> np.ndarray:
        """Q [B, A] for observations [B, ...]."""
        return predict(self.network, as_rows("The batch `obs`", obs, self.space))

    def policy(self, obs: Any) -> np.ndarray:
        """The greedy policy, by the weights as they are at the time of the call."""
        return self.q_values(obs).argmax(axis=1)

    def act(self, obs: Any) -> np.ndarray:
        """Actions [B] for observations [B, ...], exploring as much as the schedules now say."""
        rows = as_rows("The batch `obs`", obs, self.space)
        return self.explore(self.network, self.rates, rows, self.rng)

    # Setting up

    def __init__(
        self,
        env: EnvSource,
        config: DQNConfig | None = None,
        seed: int = 0,
        network: NetworkMaker | None = None,
        *,
        base_policy: Policy | None = None,
        curriculum: Curriculum | None = None,
        epsilon_greedy: Callable[..., np.ndarray] = exploration.epsilon_greedy,
        boltzmann: Callable[..., np.ndarray] = exploration.boltzmann,
        linear_schedule: Callable[..., float] = exploration.linear_schedule,
        exponential_schedule: Callable[..., float] = exploration.exponential_schedule,
        td_target: Callable[..., Tensor] = equations.td_target,
        double_q_value: Callable[..., Tensor] = equations.double_q_value,
        huber_loss: Callable[..., Tensor] = equations.huber_loss,
    ) -> None:
        config = config_for(env, config, DQNConfig(), PRESETS)
        super().__init__(env, config, seed, network)
        self.space, actions = spaces(env)
        if not isinstance(actions, gym.spaces.Discrete):
            raise ValueError(f"DQN values each of a few Discrete actions, but these are {actions}.")
        self.n_actions = int(actions.n)

        self.buffer = ReplayBuffer(config.buffer_size, row_shape(self.space), self.n_actions)
        self.network = parts.q_network(self.space, actions, config, self.rng, network)
        self.target_network = parts.target_network(self.network, config)
        self.known_layers = edits.layers(self.network)
        self.optimizer = parts.optimizer(self.network, config)
        self.n_step = NStep(config.n_envs, config.n_step, config.gamma)
        self.pool = parts.pool(env, config, curriculum, self.rng)
        self.curriculum = curriculum
        self.paused = False  # set it to watch the greedy policy, with no exploring and no learning
        self.paused_steps = 0

        # Each function gets its guard here, which names it if it gives an impossible answer.
        self.td_target = Guarded(td_target, guards.td_target)
        self.double_q_value = Guarded(double_q_value, guards.double_q_value)
        self.huber_loss = Guarded(huber_loss, partial(guards.huber_loss, delta=config.huber_delta))
        self.epsilon_greedy = Guarded(epsilon_greedy, guards.epsilon_greedy)
        self.boltzmann = Guarded(boltzmann, guards.boltzmann)
        schedule_guard = partial(guards.schedule, name=f"{config.decay}_schedule")
        self.linear_schedule = Guarded(linear_schedule, schedule_guard)
        self.exponential_schedule = Guarded(exponential_schedule, schedule_guard)
        policy_guard = partial(guards.base_policy, space=self.space, n=self.n_actions)
        self.base_policy = Guarded(base_policy, policy_guard) if base_policy else None

    def validation_env(self) -> EnvSource:
        """The environment as it is at the end of the curriculum, if there is one."""
        if (curriculum := self.curriculum) is None:
            return self.env

        def final_task() -> gym.Env:
            env = make_env(self.env)
            curriculum(env.unwrapped, 1.0)
            return env

        return final_task

    # What only a long run needs

    def rest(self) -> None:
        """Stop any collector threads, and remember what they had played."""
        with uninterrupted():
            self.remember(self.pool.stop())

    @edits.notices_swapped_layers
    def save(self, path: FilePath) -> None:
        """Write everything needed to carry on as if it had never stopped."""
        checkpoints.save(self, path)

    @classmethod
    def load(cls, path: FilePath, env: EnvSource | None = None, **functions: Any) -> "DQN":
        """The agent in a file. A file holds no code: pass your own env or functions again."""
        return checkpoints.load(cls, path, env, **functions)

    def warm_start(self, path: FilePath) -> None:
        """Copy only the weights from a file, with the scaling that they were trained for."""
        checkpoints.warm_start(self, path)


def predict(network: nn.Module, obs: np.ndarray) -> np.ndarray:
    """A network's Q-values [B, A], NumPy in and out."""
    with torch.no_grad():
        return guards.q_values(network(torch.from_numpy(obs.astype(np.float32))).numpy())
