"""What PPO's defaults make of the hopper, on hand-made rewards.

python benchmarks/hopper_rewards.py [random] [backflip] [spin]
"""

import sys
import time
from functools import partial

import gymnasium as gym
import numpy as np
import torch

import rlkit
from rlkit.envs.hopper import HEIGHT, SPIN, backflip_score, clean_share, turns

HOPPER = "rlkit/Hopper-v0"
REWARDS = {"backflip": backflip_score, "spin": lambda obs: obs[:, SPIN]}
SEEDS, STOPS, EPISODES = range(3000, 3005), (32_768, 100_000), 10


def report(name: str, episodes: list[rlkit.Episode]) -> None:
    turned, clean = np.array([(turns(each), clean_share(each)) for each in episodes]).T
    highest = np.mean([each.obs[:, HEIGHT].max() for each in episodes])
    metres = np.mean([each.reward.sum() for each in episodes])
    passed = ((turned >= 3) & (clean >= 0.95)).sum()
    print(
        f"{name}: {turned.mean():.1f} turns, {clean.mean():.1%} clean, {highest:.1f} m high, "
        f"{metres:.0f} m forward; {passed} of {len(episodes)} episodes pass",
        flush=True,
    )


def random() -> None:
    env, actions = gym.make(HOPPER), np.random.default_rng(0).uniform(-1, 1, (50, 200, 2))
    report("random", rlkit.collect(HOPPER, rlkit.random_policy(env.action_space), 200, SEEDS[0]))
    start = time.process_time()
    for seed, episode in enumerate(actions):
        env.reset(seed=seed)
        for action in episode:
            env.step(action)
    print(f"A step takes {(time.process_time() - start) / actions[..., 0].size * 1e6:.0f} µs.")


def train(name: str) -> None:
    for seed in SEEDS:
        agent = rlkit.PPO(HOPPER, seed=seed, reward=REWARDS[name])
        for stop in STOPS:
            while agent.steps < stop:
                agent.step()
            episodes = rlkit.collect(HOPPER, agent.policy, EPISODES, seed=seed)
            report(f"{name}, seed {seed}, {agent.steps:,} steps", episodes)
        if name == "backflip":
            finer = partial(gym.make, HOPPER, substeps=50)
            report("  at a tenth of the time step", rlkit.collect(finer, agent.policy, EPISODES))


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:] or ["random", *REWARDS]:
        random() if name == "random" else train(name)
