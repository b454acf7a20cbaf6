"""The offline loop on three of Gymnasium's tasks, from a clumsy driver's recordings and 50 answers.

    python benchmarks/offline_preferences.py             # about 20 CPU minutes
    python benchmarks/offline_preferences.py Pendulum-v1

Every label is simulated. Every option is at its default, but that the judges of height retrain less
often, to save time. Finished runs are kept in build/sweeps, so a stopped study carries on. Delete
them after changing the package.
"""

import argparse
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import torch

import rlkit
from rlkit.envs.tasks import OfObs, never
from rlkit.preferences.judges import SimulatedJudge

SWEEPS = Path(__file__).parents[1] / "build" / "sweeps" / "offline_preferences"
SEEDS, LABELS, MISTAKES = range(3000, 3010), 50, 0.05
ACROBOT, CAR, PENDULUM = "Acrobot-v1", "MountainCar-v0", "Pendulum-v1"


def acrobot_rule(obs: np.ndarray) -> np.ndarray:
    """Twist the elbow against the upper arm's swing."""
    return np.where(obs[:, 4] > 0, 0, 2)


def pendulum_rule(obs: np.ndarray) -> np.ndarray:
    """Pump in the energy that it takes to reach the top, and balance there."""
    cos, sin, speed = obs.T
    lacking = 15 * (1 - cos) - speed**2 / 2
    return np.where(cos > 0.85, -10 * sin - 2 * speed, lacking * speed).clip(-2, 2)[:, None]


def tip_height(obs: np.ndarray) -> np.ndarray:
    return -obs[..., 0] - (obs[..., 0] * obs[..., 2] - obs[..., 1] * obs[..., 3])


# A rule, and the share of random actions that leaves it about halfway from random play.
DRIVERS = {
    ACROBOT: (acrobot_rule, 0.7),
    CAR: (rlkit.mountaincar_rule, 0.3),
    PENDULUM: (pendulum_rule, 0.6),
}
ENDED: dict[str, OfObs] = {
    ACROBOT: lambda obs: tip_height(obs) > 1,
    CAR: lambda obs: obs[..., 0] >= 0.5,
    PENDULUM: never,
}
JUDGES: dict[str, dict[str, OfObs]] = {
    ACROBOT: {"own reward": lambda obs: ENDED[ACROBOT](obs) - 1.0, "height": tip_height},
    CAR: {
        "own reward": lambda obs: ENDED[CAR](obs) - 1.0,
        "height": lambda obs: np.sin(3 * obs[..., 0]),
    },
    PENDULUM: {  # less its small fine for torque, which no observation shows
        "own reward": lambda obs: -(np.arctan2(obs[:, 1], obs[:, 0]) ** 2) - 0.1 * obs[:, 2] ** 2
    },
}


@cache
def recorded(env: str, seed: int) -> tuple[list[rlkit.Episode], rlkit.Dynamics, float]:
    """100 episodes with their rewards erased, a model of them, and what they had earned."""
    rule, rate = DRIVERS[env]
    driver = rlkit.noisy_policy(rule, gym.make(env).action_space, rate, seed)  # type: ignore[arg-type]
    episodes = rlkit.collect(env, driver, 100, seed)
    earned = float(np.mean([e.reward.sum() for e in episodes]))
    dataset = [replace(e, reward=np.zeros(len(e))) for e in episodes]
    task = replace(rlkit.task_of(dataset, env), ended=ENDED[env])
    return dataset, rlkit.Dynamics(dataset, seed, task=task), earned


def teach(env: str, judge: str, seed: int) -> dict[str, float]:
    """One run, and two controls that learn from other answers about the same pairs."""
    torch.set_num_threads(1)
    dataset, dynamics, earned = recorded(env, seed)
    options: dict[str, Any] = {"update_every": 25} if judge == "height" else {}
    run = rlkit.Elicitation(dataset, seed=seed, task=dynamics.task, dynamics=dynamics, **options)
    answers, seconds = SimulatedJudge(JUDGES[env][judge], mistakes=MISTAKES, seed=seed), []
    for n in range(1, LABELS + 1):
        start = time.process_time()
        run.train(answers, n, progress=False)
        seconds.append(time.process_time() - start)
    trains = np.arange(1, LABELS + 1) % run.update_every == 0

    coin, policies = np.random.default_rng(seed), {"taught": run.policy}
    controls = {
        "reversed": [label.reversed() for label in run.labels],
        "coin flips": [replace(label, p_a=float(coin.integers(2))) for label in run.labels],
    }
    for name, labels in controls.items():
        reward = run.learner.fit(labels)
        policies[name] = rlkit.train_policy(dynamics, reward, dataset, seed, task=run.task)
    row = {name: rlkit.evaluate(env, p, 50, seed + 10_000).mean() for name, p in policies.items()}
    return row | {
        "recordings": earned,
        "random": run.random_return,
        "rule": rlkit.evaluate(env, DRIVERS[env][0], 30, seed).mean(),
        "ties": sum(label.p_a == 0.5 for label in run.labels),
        "click": np.array(seconds)[~trains].max(),
        "training click": np.array(seconds)[trains].max(),
    }


def main(envs: list[str]) -> None:
    grids = [{"env": [env], "judge": list(JUDGES[env])} for env in envs]
    parts = [rlkit.sweep(teach, SEEDS, grid, folder=SWEEPS, recheck=False) for grid in grids]
    table = pd.concat(parts).set_index(["env", "judge", "seed"])
    by, times = ["env", "judge"], ["click", "training click"]
    print(table.round(2).to_string())
    print("Medians", table.drop(columns=times).groupby(by).median().round().to_string(), sep="\n")
    beats = table[["taught", "reversed", "coin flips"]].gt(table.recordings, axis=0)
    print("Seeds that beat their recordings", beats.groupby(by).sum().to_string(), sep="\n")
    print("The slowest, in CPU s", table[times].groupby(by).max().round(2).to_string(), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("env", nargs="?", choices=list(DRIVERS))
    chosen = parser.parse_args().env
    main([chosen] if chosen else list(DRIVERS))
