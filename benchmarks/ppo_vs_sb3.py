"""CPU time to swing up Pendulum-v1: rlkit's PPO beside Stable-Baselines3's, on one thread.

    python benchmarks/ppo_vs_sb3.py                    # all three rows; the Zoo's takes minutes
    python benchmarks/ppo_vs_sb3.py --rows rlkit same  # without it

After each batch, from 12,000 steps on, every row plays the same 50 episodes, untimed, and stops at
a mean of -200. The rows take turns on each seed, so that a change of load hits them alike.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

import rlkit
from rlkit.core.policies import Policy

ENV, MARK, BUDGET = "Pendulum-v1", -200, 100_000
OURS = rlkit.PPO_PRESETS[ENV]
Learner = tuple[Callable[[], int], Policy]  # learn from a batch and give the steps so far; act


def ours(seed: int) -> Learner:
    agent = rlkit.PPO(ENV, seed=seed)
    return lambda: agent.train(agent.steps + 1, progress=False).steps, agent.policy


def zoo(seed: int) -> Learner:
    settings: dict[str, Any] = {"gamma": 0.9, "gae_lambda": 0.95, "sde_sample_freq": 4}
    env = make_vec_env(ENV, 4, seed)
    return theirs(sb3.PPO("MlpPolicy", env, 1e-3, 1024, use_sde=True, seed=seed, **settings))


def same(seed: int) -> Learner:
    """Our preset, as nearly as it can be said there. Scaled rewards stand in for scaled values."""
    model = sb3.PPO(
        "MlpPolicy",
        VecNormalize(make_vec_env(ENV, OURS.n_envs, seed), gamma=OURS.gamma),
        learning_rate=OURS.learning_rate,
        n_steps=OURS.rollout_steps,
        batch_size=OURS.minibatch_size,
        n_epochs=OURS.epochs,
        gamma=OURS.gamma,
        gae_lambda=OURS.lam,
        policy_kwargs={
            "activation_fn": torch.nn.ReLU,
            "log_std_init": np.log(2 * OURS.start_std),  # its actions are torques, from -2 to 2
            "optimizer_kwargs": {"fused": True, "eps": 1e-5},
        },
        seed=seed,
    )
    model.lr_schedule = lambda _: (
        OURS.learning_rate * max(1 - model.num_timesteps / OURS.decay_steps, 0.1)
    )
    return theirs(model)


def theirs(model: sb3.PPO) -> Learner:
    scaler = model.get_vec_normalize_env()
    model.set_logger(Logger(None, []))

    def policy(obs: Any) -> np.ndarray:
        return model.predict(scaler.normalize_obs(obs) if scaler else obs, deterministic=True)[0]

    return lambda: model.learn(1, reset_num_timesteps=False).num_timesteps, policy


ROWS = {"rlkit": ours, "zoo": zoo, "same": same}


def measure(row: str, seed: int, budget: int = BUDGET) -> dict[str, float]:
    start, steps, solved = time.process_time(), 0, False
    learn, policy = ROWS[row](seed)
    seconds = time.process_time() - start
    while steps < budget and not solved:
        start = time.process_time()
        steps = learn()
        seconds += time.process_time() - start
        solved = steps >= 12_000 and rlkit.evaluate(ENV, policy, 50, seed).mean() >= MARK
    return {"solved": solved, "steps": steps, "CPU s": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1000, 1010))
    options = parser.parse_args()
    torch.set_num_threads(1)
    for row in options.rows:  # so that imports and first calls are charged to none
        measure(row, seed=0, budget=1)
    runs = pd.concat(rlkit.sweep(measure, [seed], {"row": options.rows}) for seed in options.seeds)
    spread = ["min", "median", "max"]
    table = runs.groupby("row", sort=False).agg({"solved": "sum", "steps": spread, "CPU s": spread})
    seconds = table["CPU s", "median"]
    table["CPU s", "times the first"] = seconds / seconds.iloc[0]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
