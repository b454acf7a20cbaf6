"""Teach Gymnasium's own tasks by simulated answers, beside PPO on each task's true reward.

python benchmarks/field_tasks.py                                  the six tasks, on 10 seeds
python benchmarks/field_tasks.py Reacher-v5 --judges noisy myopic  B-Pref's judges
python benchmarks/field_tasks.py Hopper-v5 --judges --sb3         the references alone

A score is the share of the way from random play to the mean of PPO's runs after as many steps.
The defaults were tuned on seeds below 100. Finished runs are kept in `--folder`.
"""

import argparse
import resource
import time
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import torch

import rlkit
from rlkit.policy.presets import usual_config
from rlkit.preferences.judges import SimulatedJudge

TASKS = [
    "Reacher-v5",
    "HalfCheetah-v5",
    "Hopper-v5",
    "InvertedDoublePendulum-v5",
    "Swimmer-v5",
    "LunarLander-v3",
]
ANSWERS = (40, 100)
STEPS_PER_ANSWER = 8 * 2048 / 5  # with the loop's defaults
TEST_EPISODES = 10


class Recorded(gym.Wrapper):
    """Notes each episode's rewards under its seed, where the judge alone will look for them."""

    def __init__(self, task: str, rewards: dict[int, list[float]]) -> None:
        super().__init__(gym.make(task, disable_env_checker=True))
        self.rewards = rewards

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple:
        self.episode = self.rewards[seed or 0] = []
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple:
        result = self.env.step(action)
        self.episode.append(float(result[1]))
        return result


class RewardJudge(SimulatedJudge):
    """Rates a clip by the task's own reward for each step. After the episode's end, that is 0."""

    def __init__(self, rewards: dict[int, list[float]], **faults: Any) -> None:
        super().__init__(np.asarray, **faults)
        self.rewards = rewards

    def rate(self, clip: Any) -> float:
        (seed, before), steps = clip.replay, len(clip.action)
        paid = self.rewards[seed][len(before) : len(before) + steps]
        attention = np.exp(self.recency * np.linspace(-1, 0, steps))
        return float(np.average(np.pad(paid, (0, steps - len(paid))), weights=attention))


def faults_of(judge: str, run: rlkit.OnlineElicitation, rater: RewardJudge) -> dict[str, float]:
    """B-Pref's judges. Its thresholds follow the agent, so these are set again in each round."""
    ratings = [rater.rate(clip) for clip in run.clips]
    return {
        "usual": {"mistakes": 0.05},
        "sound": {},
        "noisy": {"noise": 1 / run.clip_steps},  # a sigmoid of the difference between the returns
        "mistaken": {"mistakes": 0.1},
        "skipping": {"skip_below": float(np.median(ratings))},
        "indifferent": {"indifference": 0.1 * abs(float(np.mean(ratings)))},
        "myopic": {"recency": -np.log(0.9) * (run.clip_steps - 1)},  # a discount of 0.9 a step
    }[judge]


def test(task: str, policy: Any, seed: int) -> float:
    return float(rlkit.evaluate(task, policy, TEST_EPISODES, seed=10_000 + seed).mean())


def teach(seed: int, task: str, judge: str) -> list[dict[str, float]]:
    rewards: dict[int, list[float]] = {}
    start, rows = time.process_time(), []
    run = rlkit.OnlineElicitation(lambda: Recorded(task, rewards), seed, simulated=True)
    policies, longest = {}, {False: 0.0, True: 0.0}
    rater = RewardJudge(rewards, seed=100 * seed + len(task))
    for n in range(1, max(ANSWERS) + 1):
        if n % run.update_every == 1:
            vars(rater).update(faults_of(judge, run, rater))
        began = time.process_time()
        run.train(rater, n, progress=False)
        trained = n % run.update_every == 0
        longest[trained] = max(longest[trained], time.process_time() - began)
        if n in ANSWERS:
            policies[n] = run.policy
            assert run.agent.steps == round(n * STEPS_PER_ANSWER)
    costs = {"cpu_s": time.process_time() - start, "click_s": longest[False]}
    costs |= {"round_s": longest[True], "MB": resource.getrusage(0).ru_maxrss / 1024}
    for n, policy in policies.items():
        rows.append({"answers": n, "return": test(task, policy, seed), **costs})
    return rows


def true_reward(seed: int, task: str, library: str) -> list[dict[str, float]]:
    """PPO with its library's defaults, tested after as many steps as the answers bring."""
    if library == "rlkit":
        agent = rlkit.PPO(task, replace(usual_config(task), validate_every=0), seed)
    else:
        from stable_baselines3 import PPO

        model = PPO("MlpPolicy", task, seed=seed)
    rows = []
    for n in ANSWERS:
        steps = round(n * STEPS_PER_ANSWER)
        if library == "rlkit":
            policy = agent.train(steps, progress=False).policy
        else:
            model.learn(steps - model.num_timesteps, reset_num_timesteps=False)
            policy = lambda obs: model.predict(obs, deterministic=True)[0]  # noqa: E731
        rows.append({"answers": n, "return": test(task, policy, seed)})
    return rows


def random_return(task: str) -> float:
    actions = gym.make(task).action_space
    actions.seed(0)
    return rlkit.evaluate(task, lambda obs: np.array([actions.sample() for _ in obs]), 30).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--judges", nargs="*", default=["usual"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--reference-seeds", type=int, default=5)
    parser.add_argument("--sb3", action="store_true", help="also run Stable-Baselines3's PPO")
    parser.add_argument("--folder", default="build/sweeps/field_tasks")
    args = parser.parse_args()
    torch.set_num_threads(1)

    settings = {"task": args.tasks, "library": ["rlkit", "sb3"][: 1 + args.sb3]}
    seeds = range(3000, 3000 + args.reference_seeds)
    references = rlkit.sweep(true_reward, seeds, settings, folder=f"{args.folder}/ppo")
    means = references.groupby(["task", "library", "answers"])["return"]
    print(means.agg(["mean", "min", "max"]).round(1).to_string())
    if args.judges:
        settings = {"task": args.tasks, "judge": args.judges}
        seeds = range(3000, 3000 + args.seeds)
        runs = rlkit.sweep(teach, seeds, settings, folder=f"{args.folder}/clicks")
        low = runs.task.map({task: random_return(task) for task in args.tasks})
        high = pd.Series([means.mean()[r.task, "rlkit", r.answers] for r in runs.itertuples()])
        runs["score"], runs["random"] = (runs["return"] - low) / (high - low), low
        summary = runs.groupby(["task", "judge", "answers"], sort=False).agg(
            random=("random", "first"),
            median_return=("return", "median"),
            median=("score", "median"),
            lowest=("score", "min"),
            under_07=("score", lambda score: (score < 0.7).sum()),
            **{cost: (cost, "max") for cost in ("cpu_s", "click_s", "round_s", "MB")},
        )
        print(summary.round(2).to_string())
