"""Does the DQN solve its tasks, on seeds that it was not tuned on, and in how much CPU time?

    python benchmarks/dqn_solve.py cartpole   # 30 seeds, each until validation stops it
    python benchmarks/dqn_solve.py acrobot    # 10 seeds
    python benchmarks/dqn_solve.py long       # CartPole on to 50,000 steps, 10 seeds
    python benchmarks/dqn_solve.py transfer   # both presets on Acrobot; writes lesson 05's data

The time runs from making the agent to the end of `train()`, validation included, on one thread.
PyTorch's one-off imports at its first optimiser are timed apart. The score is the mean return of
100 fresh episodes, played after the clock has stopped.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

import rlkit

DATA = Path(__file__).parents[1] / "data"
STUDIES = {  # the environment, its mark for "solved", and the seeds
    "cartpole": ("CartPole-v1", 475, range(1000, 1030)),
    "acrobot": ("Acrobot-v1", -100, range(2000, 2010)),  # 1000 to 1004 shaped its validation
    "long": ("CartPole-v1", 475, range(1000, 1010)),
}


def solve(seed: int, env: str, long: bool) -> dict[str, Any]:
    start = time.process_time()
    if long:  # validating never changes a run, so it can be left out
        agent = rlkit.DQN(env, replace(rlkit.PRESETS[env], validate_every=0), seed)
        agent.train(50_000, progress=False)
    else:
        agent = rlkit.DQN(env, seed=seed).train(progress=False)
    seconds = time.process_time() - start
    score = rlkit.evaluate(env, agent.policy, 100, seed).mean()
    return {"steps": agent.steps, "CPU s": seconds, "score": score}


def transfer(seed: int, preset: str) -> dict[str, Any]:
    config = replace(rlkit.PRESETS[preset], validate_every=0)
    agent = rlkit.DQN("Acrobot-v1", config, seed).train(20_000, progress=False)
    return {"return": rlkit.evaluate("Acrobot-v1", agent.policy, 20, seed).mean()}


def save_first_acrobat() -> None:
    """The transfer study's first Acrobot agent, without its experience, to keep the file small."""
    config = replace(rlkit.PRESETS["Acrobot-v1"], validate_every=0)
    agent = rlkit.DQN("Acrobot-v1", config, seed=1000).train(20_000, progress=False)
    agent.buffer.trim(1)
    agent.log.clear()
    agent.save(DATA / "dqn_acrobot.pt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=[*STUDIES, "transfer"])
    parser.add_argument("--folder", help="keep finished runs here, and resume from them")
    options = parser.parse_args()
    torch.set_num_threads(1)
    start = time.process_time()
    rlkit.DQN("CartPole-v1").train(900)
    print(f"One-off imports and first calls: {time.process_time() - start:.1f} CPU s")
    if options.study == "transfer":
        grid = {"preset": list(rlkit.PRESETS)}
        runs = rlkit.sweep(transfer, range(1000, 1005), grid, folder=options.folder)
        runs.to_csv(DATA / "dqn_transfer.csv", index=False, float_format="%.1f")
        print(rlkit.summarize(runs, "return", "preset").round(1))
        save_first_acrobat()
        return
    env, mark, seeds = STUDIES[options.study]
    settings: dict[str, Any] = {"env": [env], "long": [options.study == "long"]}
    runs = rlkit.sweep(solve, seeds, settings, folder=options.folder)
    print(f"{env}: {(runs.score >= mark).sum()} of {len(seeds)} seeds score {mark} or more")
    print(runs[["steps", "CPU s", "score"]].agg(["min", "median", "max"]).round(2))


if __name__ == "__main__":
    main()
