"""Teach each wish in wishes.py with 40 simulated labels, and count the seeds on which it worked.

python benchmarks/online_preferences.py                     every wish and control, on 20 seeds
python benchmarks/online_preferences.py spot --judges true  one wish, with no controls

The defaults were tuned on seeds below 120. `--folder` keeps finished runs, to carry on later.
"""

import argparse
import time
from typing import Any

import torch
from wishes import TUNED_ON, UNTOUCHED

import rlkit
from rlkit.preferences.judges import SimulatedJudge

WISHES = TUNED_ON | UNTOUCHED
MISTAKES = {"true": 0.05, "no labels": 0.0, "coin": 0.5, "reversed": 0.95}


def teach(seed: int, wish: str, judge: str, labels: int) -> dict[str, Any]:
    env, score, measure, target = WISHES[wish]
    start, run = time.process_time(), rlkit.OnlineElicitation(env, seed, simulated=True)
    slips = 100 * seed + list(WISHES).index(wish)  # or every wish would meet the same ones
    labels = 0 if judge == "no labels" else labels
    run.train(SimulatedJudge(score, mistakes=MISTAKES[judge], seed=slips), labels, progress=False)
    seconds = time.process_time() - start
    result = measure(rlkit.collect(env, run.policy, episodes=20, seed=10_000 + seed))
    return {"result": result, "met": result >= target, "cpu_s": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wishes", nargs="*", default=list(WISHES))
    parser.add_argument("--judges", nargs="+", default=list(MISTAKES), choices=list(MISTAKES))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--labels", type=int, default=40)
    parser.add_argument("--folder")
    args = parser.parse_args()
    torch.set_num_threads(1)
    settings = {"wish": args.wishes, "judge": args.judges, "labels": [args.labels]}
    seeds = range(1000, 1000 + args.seeds)
    runs = rlkit.sweep(teach, seeds, settings, folder=args.folder, recheck=False)
    summary = runs.groupby(["wish", "judge"], sort=False).agg(
        met=("met", "sum"), of=("met", "size"), median=("result", "median"), cpu_s=("cpu_s", "mean")
    )
    print(summary.round(2).to_string())
