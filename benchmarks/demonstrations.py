"""How many answers five demonstrations save, on the kart and on MountainCar.

python benchmarks/demonstrations.py

The judge gets one answer in twenty wrong. The defaults were tuned on seeds below 100.
"""

import argparse

import numpy as np
import torch
from wishes import TUNED_ON, Wish, mean_return

import rlkit
from rlkit.preferences.judges import SimulatedJudge


def to_the_flag(obs: np.ndarray) -> np.ndarray:
    """The task's own reward, give or take a constant. Where that ties, the faster car wins."""
    return (obs[:, 0] >= 0.5) + np.abs(obs[:, 1])


WISHES = {
    "kart": (TUNED_ON["laps"], rlkit.kart_rule),
    "mountaincar": (Wish("MountainCar-v0", to_the_flag, mean_return, -150), rlkit.mountaincar_rule),
}


def teach(seed: int, task: str, demos: int) -> list[dict[str, float]]:
    (env, score, measure, target), expert = WISHES[task]
    shown = rlkit.collect(env, expert, demos, seed) if demos else None
    run = rlkit.OnlineElicitation(env, seed, simulated=True, demos=shown)
    judge, rows = SimulatedJudge(score, mistakes=0.05, seed=seed), []
    for answers in (0, 10, 20, 40):
        run.train(judge, answers, progress=False)
        result = measure(rlkit.collect(env, run.policy, 20, seed=10_000 + seed))
        rows.append({"answers": answers, "result": result, "met": result >= target})
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(WISHES))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3000, 3010))
    args = parser.parse_args()
    torch.set_num_threads(1)
    runs = rlkit.sweep(teach, args.seeds, {"task": args.tasks, "demos": [0, 5]})
    summary = runs.groupby(["task", "demos", "answers"]).agg(
        met=("met", "sum"), median=("result", "median"), lowest=("result", "min")
    )
    print(summary.round(2).to_string())
