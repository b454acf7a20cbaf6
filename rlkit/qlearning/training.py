"""What goes round `step()` in a long run: validation, a progress bar and checkpoints."""

from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np

from rlkit.core.environments import make_env
from rlkit.core.files import FilePath
from rlkit.core.loops import progress_bar
from rlkit.core.rollouts import evaluate
from rlkit.core.validate import whole_number
from rlkit.qlearning.guards import Diverged
from rlkit.qlearning.network import frozen_mean

if TYPE_CHECKING:
    from rlkit.qlearning.dqn import DQN


def train(
    agent: "DQN",
    max_steps: int | None = None,
    *,
    stop_when_solved: bool = True,
    checkpoint: FilePath | None = None,
    checkpoint_every: int = 0,
    numbered: bool = False,
    progress: bool = True,
) -> "DQN":
    """Call `step()` until the task is solved or `agent.steps` reaches `max_steps`.

    The file `checkpoint` is written every `checkpoint_every` updates, and on the way out. With
    `numbered`, each regular one is also kept under a name of its own, such as run-0000500.pt.
    """
    budget = agent.config.max_steps if max_steps is None else max_steps
    whole_number("max_steps", budget, least=0)
    whole_number("checkpoint_every", checkpoint_every, least=0)
    if (checkpoint_every and not checkpoint) or (numbered and not checkpoint_every):
        raise ValueError('Say where and how often: checkpoint="run.pt", checkpoint_every=500.')
    path = Path(checkpoint) if checkpoint else None
    try:
        with progress_bar(budget, "steps", progress, initial=agent.steps) as bar:
            while agent.steps < budget and not (stop_when_solved and agent.solved):
                before = agent.updates
                agent.step()
                bar.update(min(agent.steps, budget) - bar.n)
                if path and passed(checkpoint_every, before, agent.updates):
                    agent.save(path)
                    if numbered:
                        agent.save(path.with_stem(f"{path.stem}-{agent.updates:07}"))
    except Diverged:
        path = None  # keep the last good checkpoint
        raise
    finally:
        try:
            agent.rest()  # this can bring a collector's last error
        finally:
            if path:
                agent.save(path)
    return agent


def validate(agent: "DQN") -> float:
    """The greedy policy's mean return on fresh episodes of the final task. Sets `agent.solved`."""
    config, q_values = agent.config, frozen_mean(agent.networks)

    def final_task() -> gym.Env:
        env = make_env(agent.env)
        if agent.curriculum:
            agent.curriculum(env.unwrapped, 1.0)
        return env

    # Not the agent's generator, so that validating never changes the run.
    rng = np.random.default_rng([agent.seed, agent.steps])

    def test(episodes: int) -> float:
        returns = evaluate(
            final_task if agent.curriculum else agent.env,
            lambda obs: q_values(obs.astype(np.float32)).argmax(axis=1),
            episodes,
            seed=int(rng.integers(2**31)),
            max_steps=config.validation_limit,
        )
        score = float(returns.mean())
        agent.solved = config.solved_return is not None and score >= config.solved_return
        return score

    score = test(config.validation_episodes)
    return test(config.confirm_episodes) if agent.solved and config.confirm_episodes else score


def passed(every: int, before: int, now: int) -> bool:
    """Whether a count has reached another multiple of `every`. Never, if that is 0."""
    return every > 0 and now // every > before // every
