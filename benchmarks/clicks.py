"""Time a click in the chooser, from the button's handler until the next pair is ready to send.

That takes in saving to disk, refitting, choosing a pair and drawing, but not the browser. A restart
is the time from the finished log to a new chooser, after the imports.

python benchmarks/clicks.py                  the offline loop, and six online tasks
python benchmarks/clicks.py offline laps     only these
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from wishes import TUNED_ON, Wish

import rlkit
from rlkit.display.chooser import ANSWERS, Chooser
from rlkit.envs.hopper import backflip_score
from rlkit.preferences.judges import SimulatedJudge

SEEDS, LABELS = range(1000, 1003), 40
TARGETS = {"next pair": 0.3, "policy retrains": 5, "restart": 10}
WISHES = TUNED_ON | {
    # MountainCar stands for the tasks that are filmed through their own `render()`.
    "filmed": Wish("MountainCar-v0", lambda obs: abs(obs[:, 1]), len, 0),
    "backflip": Wish("rlkit/Hopper-v0", backflip_score, len, 0),
    "mujoco": Wish("Hopper-v5", lambda obs: obs[:, 0] + obs[:, 5], len, 0),  # the slowest to step
}
TASKS = ["offline", "laps", "cartpole", "pendulum", "filmed", "backflip", "mujoco"]


def open_run(task: str, seed: int, log: Path) -> tuple[Any, SimulatedJudge]:
    """A person's run, since no other takes clicks. Its log is thrown away."""
    if task == "offline":
        dataset = rlkit.cartpole_dataset("poor", seed)
        return rlkit.Elicitation(dataset, seed=seed, log=log), rlkit.cartpole_judge()
    run = rlkit.OnlineElicitation(WISHES[task].env, seed, log)
    return run, SimulatedJudge(WISHES[task].score)


def clicks(task: str, seed: int, log: Path) -> list[tuple[str, str, float]]:
    run, judge = open_run(task, seed, log)
    chooser, captions = Chooser(run, deaf=0), {p_a: caption for caption, p_a in ANSWERS.items()}
    rows = []
    for n in range(1, LABELS + 1):
        button, rounds = chooser.buttons[captions[judge(*run.query)]], len(run.history)
        start = time.perf_counter()
        button.click()
        seconds = time.perf_counter() - start
        assert len(run.labels) == n, chooser.problem.value
        rows.append(
            (task, "policy retrains" if len(run.history) > rounds else "next pair", seconds)
        )
    start = time.perf_counter()
    Chooser(open_run(task, seed, log)[0])
    return [*rows, (task, "restart", time.perf_counter() - start)]


def main() -> None:
    torch.set_num_threads(1)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for task in sys.argv[1:] or TASKS:
            for seed in SEEDS:
                rows += clicks(task, seed, Path(scratch, f"{task}-{seed}.jsonl"))
    table = pd.DataFrame(rows, columns=["task", "what", "seconds"])
    print(f"{LABELS} simulated clicks on each of {len(SEEDS)} seeds. Targets: {TARGETS}")
    print(table.groupby(["task", "what"], sort=False).seconds.agg(["median", "max"]).round(2))


if __name__ == "__main__":
    main()
