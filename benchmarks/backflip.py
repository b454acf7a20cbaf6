"""Whether simulated clicks teach the hopper a backflip, with `OnlineElicitation`'s defaults.

python benchmarks/backflip.py [sound] [coin] [reversed] [--seeds 3000 3001 ...] [--answers 0 40]
"""

import argparse
import time

import numpy as np
import pandas as pd
import torch

import rlkit
from rlkit.envs.hopper import HEIGHT, backflip_score, clean_share, turns
from rlkit.preferences.judges import SimulatedJudge

HOPPER = "rlkit/Hopper-v0"
MISTAKES = {"sound": 0.05, "coin": 0.5, "reversed": 1.0}
SEEDS, CONTROL_SEEDS = range(3000, 3010), range(3000, 3003)
STOPS, EPISODES = (0, 40, 100), 10


def measure(run: rlkit.OnlineElicitation, seed: int) -> dict:
    """The medians of fresh episodes. The median episode passes if more than half of them do."""
    episodes = rlkit.collect(HOPPER, run.policy, EPISODES, seed=seed)
    rows = [(turns(each), clean_share(each), each.obs[:, HEIGHT].max()) for each in episodes]
    table = pd.DataFrame(rows, columns=["turns", "clean", "highest"], dtype=float)
    passed = int(np.sum((table.turns >= 3) & (table.clean >= 0.95)))
    return table.median().round(3).to_dict() | {"episodes": passed, "passes": passed > EPISODES / 2}


def teach(name: str, seed: int, stops: list[int]) -> list[dict]:
    start, rows = time.process_time(), []
    run = rlkit.OnlineElicitation(HOPPER, seed)
    judge = SimulatedJudge(backflip_score, mistakes=MISTAKES[name], seed=seed)
    for answers in stops:
        run.train(judge, answers, progress=False)
        cost = {"steps": run.agent.steps, "seconds": round(time.process_time() - start)}
        rows.append({"judge": name, "seed": seed, "answers": answers} | measure(run, seed) | cost)
        print(rows[-1], flush=True)
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judges", nargs="*", default=list(MISTAKES))
    parser.add_argument("--seeds", nargs="+", type=int)
    parser.add_argument("--answers", nargs="+", type=int, default=STOPS, help="when to measure")
    args = parser.parse_args()
    torch.set_num_threads(1)
    rows = []
    for name in args.judges:
        for seed in args.seeds or (SEEDS if name == "sound" else CONTROL_SEEDS):
            rows += teach(name, seed, args.answers)
    spread = ["min", "median", "max"]
    summary = dict.fromkeys(["turns", "clean", "highest"], spread)
    summary |= {"episodes": "sum", "passes": ["sum", "count"], "seconds": "median"}
    print(pd.DataFrame(rows).groupby(["judge", "answers"]).agg(summary).round(3).to_string())
