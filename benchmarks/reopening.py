"""Time the reopening of a log of 500 simulated labels, until the chooser is ready to show.

Each time is from a new process, after its imports. "Bare" has lost the stored reports, as a log
from the first release has none.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

import rlkit
from rlkit.display import Chooser

SEED = 1000


def reopen(log: str) -> None:
    dataset, start = rlkit.cartpole_dataset("poor", SEED), time.perf_counter()
    run = rlkit.Elicitation(dataset, seed=SEED, log=log, simulated=True)
    Chooser(run)
    print(f"{time.perf_counter() - start:.1f} s, with {len(run.measured)} points on the plot")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        log, dataset = Path(folder, "labels.jsonl"), rlkit.cartpole_dataset("poor", SEED)
        run = rlkit.Elicitation(dataset, seed=SEED, log=log, simulated=True)
        run.train(rlkit.cartpole_judge(), 500)
        for state in ("Whole", "Bare"):
            print(state, flush=True)
            for _ in range(3):
                subprocess.run([sys.executable, __file__, log], check=True)
            Path(folder, ".labels.jsonl.reports").unlink(missing_ok=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    reopen(sys.argv[1]) if sys.argv[1:] else main()
