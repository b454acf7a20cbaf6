"""Time pooling a folder of class logs and fitting one reward, for 60 judges and for 600."""

import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd

import rlkit
from rlkit.course import data_file
from rlkit.preferences.classroom.voting import load_pairs, simulate_votes

REPEATS = 3


def pool_and_fit(folder: Path) -> dict[str, float]:
    cpu, start = time.process_time(), time.perf_counter()
    labels = rlkit.read_labels(folder)
    pooled = time.perf_counter()
    rlkit.FeatureReward().fit(labels)
    end = time.perf_counter()
    times = {"pool s": pooled - start, "fit s": end - pooled, "total s": end - start}
    return {"labels": len(labels)} | times | {"CPU s": time.process_time() - cpu}


def main() -> None:
    pairs, rows = load_pairs(data_file("class_pairs.npz")), []
    with tempfile.TemporaryDirectory() as scratch:
        for logs in (60, 600):
            judge = partial(rlkit.cartpole_judge, mistakes=0.03, noise=0.015)
            judges = {f"{j}": judge(seed=1000 + j) for j in range(logs)}
            simulate_votes(pairs, judges, Path(scratch, str(logs)))
        for logs in (60, 600) * REPEATS:  # in turn, so that a busy moment slows both
            rows.append({"logs": logs} | pool_and_fit(Path(scratch, str(logs))))
    table = pd.DataFrame(rows).groupby("logs").median()
    print(f"Simulated logs of 30 labels; medians of {REPEATS} runs.\n{table.round(2)}")
    ratio = table.loc[600] / table.loc[60]
    print(f"Ten times the logs: {ratio['total s']:.1f} x the time, {ratio['CPU s']:.1f} x the CPU.")
    print("Targets: 5 s for 60 logs, and at most 12 x that for 600.")


if __name__ == "__main__":
    main()
