"""Clones and clips on tasks that are not the course's own. Needs the games extra."""

import time
from functools import partial
from typing import Any

import numpy as np
import torch
from dqn_solve import taxi_model, taxi_return

import rlkit
import rlkit.display as show

SEEDS = range(1000, 1010)
FILMED: dict[str, Any] = {  # each policy lasts the 200 steps
    "CartPole-v1": rlkit.cartpole_rule,
    "MountainCar-v0": rlkit.random_policy(3),
    "Pendulum-v1": lambda obs: 2 * np.sign(obs[:, 2:]),
    "Acrobot-v1": rlkit.random_policy(3),
    "Taxi-v4": rlkit.random_policy(4),
    "LunarLander-v3": lambda obs: np.select(
        [obs[:, 4] + obs[:, 5] > 0.1, obs[:, 4] + obs[:, 5] < -0.1, obs[:, 3] < -0.1], [3, 1, 2]
    ),
}


def clone(seed: int, env: str) -> dict[str, float]:
    score: Any = partial(mean_return, env, seed + 1000)
    teacher, episodes = rlkit.mountaincar_continuous_rule, 20
    if env == "Taxi-v4":
        teacher = rlkit.greedy_policy(rlkit.value_iteration(*taxi_model()[:2], gamma=0.95))
        score, episodes = taxi_return, 1000
    demos = rlkit.Demos.from_episodes(rlkit.collect(env, teacher, episodes, seed))
    policy = rlkit.Cloner(demos, seed).train(progress=False).policy
    best, got = score(teacher), score(policy)
    return {"teacher": best, "clone": got, "gap": best - got}


def mean_return(env: str, seed: int, policy: Any) -> float:
    return rlkit.evaluate(env, policy, 100, seed).mean()


def film(seed: int, env: str) -> dict[str, float]:
    start = time.perf_counter()
    picture = show.clip(env, FILMED[env], seed, max_steps=200)
    seconds, steps = time.perf_counter() - start, picture.alt.split("after ")[1].split()[0]
    return {"seconds": seconds, "kB": len(picture.data) / 1000, "steps": int(steps)}


if __name__ == "__main__":
    torch.set_num_threads(1)
    film(0, "CartPole-v1")  # imports pygame
    for runs in (
        rlkit.sweep(film, SEEDS[:5], {"env": list(FILMED)}),
        rlkit.sweep(clone, SEEDS, {"env": ["Taxi-v4", "MountainCarContinuous-v0"]}),
    ):
        table = runs.drop(columns="seed").groupby("env", sort=False).agg(["min", "median", "max"])
        print(table.round(2).to_string())
