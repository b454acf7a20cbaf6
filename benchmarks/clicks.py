"""Time a click in the chooser, from the button's handler until the next pair is ready to send.

That takes in saving to disk, refitting, choosing a pair and drawing, but not the browser.
"""

import tempfile
import time
from pathlib import Path

import pandas as pd
import torch

import rlkit
from rlkit.display.chooser import ANSWERS, Chooser

SEEDS, LABELS = range(1000, 1003), 30
TARGETS = {"next pair": 0.3, "policy retrains": 2.5}


def clicks(seed: int, folder: Path) -> list[dict[str, object]]:
    dataset, judge = rlkit.cartpole_dataset("poor", seed), rlkit.cartpole_judge()
    run = rlkit.Elicitation(dataset, seed=seed, log=folder / f"{seed}.jsonl", simulated=True)
    chooser, captions = Chooser(run, deaf=0), {p_a: caption for caption, p_a in ANSWERS.items()}
    rows: list[dict[str, object]] = []
    for n in range(1, LABELS + 1):
        button, rounds = chooser.buttons[captions[judge(*run.query)]], len(run.history)
        cpu, start = time.process_time(), time.perf_counter()
        button.click()
        times = {"wall s": time.perf_counter() - start, "CPU s": time.process_time() - cpu}
        assert len(run.labels) == n, chooser.problem.value
        kind = "policy retrains" if len(run.history) > rounds else "next pair"
        rows.append({"click": kind, **times})
    return rows


def main() -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for seed in SEEDS for row in clicks(seed, Path(scratch))]
    kinds = pd.DataFrame(rows).groupby("click")
    table = kinds.agg(["median", "max"])
    table["clicks", ""], table["target", ""] = kinds.size(), pd.Series(TARGETS)
    print(f"Sim-OPRL on poor data, {LABELS} simulated clicks on each of {len(SEEDS)} seeds.")
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
