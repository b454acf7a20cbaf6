"""REINFORCE (Williams, 1992) inside the learned model. The real environment plays no part."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from rlkit.core.experience import Episode
from rlkit.core.guards import single_number
from rlkit.core.loops import tracked
from rlkit.core.policies import Policy
from rlkit.core.validate import finite_array, whole_number
from rlkit.envs.tasks import Task, never, within
from rlkit.policy.equations import reinforce_loss, rewards_to_go, subtract_group_mean
from rlkit.policy.rewards import LearnedReward, Reward, arguments
from rlkit.preferences.offline.dataset import start_states, steps_of, task_of
from rlkit.preferences.offline.dynamics import MEMBERS, Dynamics, Rollout, checked_rollout, rollout
from rlkit.preferences.offline.policy import NetworkPolicy, side_by_side

Loss = Callable[[Tensor, Tensor], Tensor]
REPEATS = 4  # rollouts from each start


def policy_gradient_step(
    policy: nn.Module,
    obs: Tensor,
    action: Tensor,
    advantage: Tensor,
    reinforce_loss: Loss,
    learning_rate: float,
) -> None:
    """Improve `policy` on N rollouts of T steps: obs [N, T, D], action and advantage [N, T]."""
    log_prob = policy(obs).log_prob(action)
    loss = single_number("reinforce_loss", reinforce_loss(log_prob, advantage), "log_prob")
    policy.zero_grad()
    loss.backward()
    # Only the direction counts, because a learned reward can come out at any scale.
    torch.optim.SGD(policy.parameters(), lr=learning_rate / _gradient_length(policy)).step()


def improve(
    policy: NetworkPolicy,
    obs: np.ndarray,
    action: np.ndarray,
    reward: Reward,
    reinforce_loss: Loss = reinforce_loss,
    learning_rate: float = 0.3,
) -> None:
    """One step on a policy's own rollouts: obs [N, T + 1, D] and action [N, T].

    Each REPEATS neighbouring rollouts share a start, and their mean is what counts as usual.
    """
    rewards = _rewards(reward, policy.task, obs, action)
    advantage = subtract_group_mean(rewards_to_go(rewards, policy.task.gamma), REPEATS)
    advantage *= ~policy.task.ended(obs[:, :-1])  # after the end, actions do nothing
    seen = torch.tensor(obs[:, :-1], dtype=torch.float32)
    batch = seen, torch.tensor(action), torch.tensor(advantage)
    policy_gradient_step(policy.network, *batch, reinforce_loss, learning_rate)


def sampler(policies: Sequence[NetworkPolicy], rng: np.random.Generator) -> Policy:
    """Samples actions from the policies as they are now. Each gets its own block of rows."""
    network = side_by_side(policies).network

    @torch.no_grad()
    def sample(obs: np.ndarray) -> np.ndarray:
        with torch.random.fork_rng(devices=[]):  # so that the draw follows from `rng` alone
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            return network(torch.as_tensor(obs, dtype=torch.float32)).sample().numpy()

    return sample


def train_policies(
    dynamics: Dynamics,
    rewards: Sequence[Reward],
    dataset: Sequence[Episode],
    task: Task,
    rng: np.random.Generator,
    rollout: Rollout = rollout,
    reinforce_loss: Loss = reinforce_loss,
) -> list[NetworkPolicy]:
    """A fresh policy for each reward. They share one batch of rollouts only to save time."""
    # REINFORCE can settle on a poor habit, so the first reward, the agent's, gets several attempts.
    rewards = [rewards[0]] * task.attempts + list(rewards[1:])
    policies = [NetworkPolicy(task, rng) for _ in rewards]
    learning_rates = np.linspace(*task.learning_rates, task.iterations).tolist()
    for i, learning_rate in enumerate(tracked(learning_rates)):
        starts = start_states(dataset, task.starts, rng).repeat(REPEATS, axis=0)
        starts = np.tile(starts, (len(rewards), 1))
        model = dynamics.member(i % MEMBERS)  # in turn, so that no one member's errors pay off
        played = checked_rollout(rollout, task, model, sampler(policies, rng), starts, task.horizon)
        obs, action = (np.split(part, len(rewards)) for part in played)
        for k, policy in enumerate(policies):
            improve(policy, obs[k], action[k], rewards[k], reinforce_loss, learning_rate)
    agent = _best(policies[: task.attempts], dynamics, rewards[0], start_states(dataset, 64, rng))
    return [agent, *policies[task.attempts :]]


def train_policy(
    dynamics: Dynamics,
    reward: Reward,
    dataset: Sequence[Episode],
    seed: int = 0,
    *,
    task: Task | None = None,
    iterations: int | None = None,
    rollout: Rollout = rollout,
    reinforce_loss: Loss = reinforce_loss,
) -> NetworkPolicy:
    """Train on a `reward` of any form that `PPO` takes. The data set gives the start states."""
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    task = checked_task(task or task_of(dataset), dataset, dynamics)
    if iterations is not None:
        task = replace(task, iterations=iterations)
    return train_policies(dynamics, [reward], dataset, task, rng, rollout, reinforce_loss)[0]


def checked_task(task: Task, dataset: Sequence[Episode], dynamics: Dynamics) -> Task:
    """`task`, if the data set and the model are both of it."""
    steps_of(dataset, task)
    model = dynamics.task
    if len({(t.obs_size, t.action_size, type(t.actions)) for t in (model, task)}) > 1:
        raise ValueError(
            f"The model has {model.obs_size} inputs and the actions {model.actions}, but the "
            f"task has {task.obs_size} and {task.actions}. Give both the same task=."
        )
    if task.ended is never and any(episode.terminated for episode in dataset):
        raise ValueError(
            "Some of these episodes terminate, but nothing says in which states, so simulated ones "
            "would run on past their end. Pass task=dataclasses.replace(rlkit.task_of(dataset), "
            "ended=your_function), where your_function takes observations [..., D] and gives True "
            "or False [...]. If the observations do not show the end, let it give False for all."
        )
    return task


def _rewards(reward: Reward, task: Task, obs: np.ndarray, action: np.ndarray) -> np.ndarray:
    """[N, T]. An ended state goes on earning a reward of states, but takes no more steps."""
    if arguments(reward) == ("next_obs",):
        return finite_array("The reward", reward(obs[:, 1:]), action.shape[:2])
    steps = {"obs": obs[:, :-1], "action": within(task.actions, action), "next_obs": obs[:, 1:]}
    running = ~task.ended(obs[:, :-1])
    given = reward(*(steps[name][running] for name in arguments(reward)))
    rewards = np.zeros(running.shape, np.float32)
    rewards[running] = finite_array("The reward", given, (running.sum(),))
    ends = running & task.ended(obs[:, 1:])
    if isinstance(reward, LearnedReward) and ends.any():
        last = steps["obs"][ends], steps["action"][ends], steps["next_obs"][ends]
        rewards[ends] += reward.for_ending(*last, task.horizon)
    return rewards


def _best(
    policies: Sequence[NetworkPolicy], model: Dynamics, reward: Reward, starts: np.ndarray
) -> NetworkPolicy:
    """The policy whose likeliest actions earn the most inside the model."""
    if len(policies) == 1:
        return policies[0]
    task, starts = policies[0].task, np.tile(starts, (len(policies), 1))
    played = checked_rollout(rollout, task, model, side_by_side(policies), starts, task.horizon)
    return policies[_rewards(reward, task, *played).reshape(len(policies), -1).sum(axis=1).argmax()]


def _gradient_length(policy: nn.Module) -> float:
    length = nn.utils.get_total_norm([w.grad for w in policy.parameters() if w.grad is not None])
    return finite_array("The gradient of reinforce_loss", length.item()).item() + 1e-6
