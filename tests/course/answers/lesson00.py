import numpy as np


def loop(stop=any, batch=True, fresh=True, seeded=True, count=False):
    def run_episode(env, policy, seed):
        first, _ = env.reset(seed=seed if seeded else None)
        obs, rewards = first, []
        for _ in range(1000):
            seen = obs if fresh else first
            obs, reward, *flags, _ = env.step(int(policy(np.array([seen]) if batch else seen)[0]))
            rewards.append(reward)
            if stop(flags):
                return len(rewards) if count else sum(rewards)

    return run_episode


RIGHT = [
    ("run_episode", loop()),
]
WRONG = [
    ("run_episode", lambda env, policy, seed: policy(env.reset(seed=seed)[None]), "Unpack it"),
    ("run_episode", loop(stop=lambda flags: flags[0]), "was truncated, but your loop went on"),
    ("run_episode", loop(stop=lambda flags: True), "stopped before"),
    ("run_episode", loop(batch=False), "takes a batch"),
    ("run_episode", loop(fresh=False), "stale"),
    ("run_episode", loop(seeded=False), "Pass the seed"),
    ("run_episode", loop(count=True), "sum of all the rewards"),
]
