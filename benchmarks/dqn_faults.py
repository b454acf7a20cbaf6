"""Lesson 03's DQN on CartPole, as it is and with faults planted in it. Writes data/dqn_faults.csv.

Finished runs are kept in build/sweeps/dqn_faults. Delete that folder after changing the learner.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch

import rlkit
from rlkit.course.suspects import CARTPOLE, SUSPECTS, assemble
from rlkit.files import atomic_write

ROOT = Path(__file__).resolve().parents[1]
FAULTS: dict[str, dict[str, Any]] = {
    "sound": {},
    "no look-ahead": {"target": lambda reward, terminated, next_value, gamma: reward},
    **SUSPECTS,
}


def run(seed: int, learner: str) -> list[dict[str, float]]:
    """At fixed points of one run: the greedy return over 20 episodes, and the recent loss."""
    torch.set_num_threads(1)
    agent = assemble("CartPole-v1", replace(CARTPOLE, validate_every=0), seed, **FAULTS[learner])
    rows = []
    for step in range(0, 20_001, 2000):
        agent.train(step, progress=False)
        returns = rlkit.evaluate("CartPole-v1", agent.policy, episodes=20, seed=seed + step)
        loss = agent.history.loss.tail(50).mean()
        rows.append({"step": step, "return": returns.mean(), "loss": loss})
    return rows


def main() -> None:
    folder = ROOT / "build/sweeps/dqn_faults"
    sound = rlkit.sweep(run, range(1000, 1040), {"learner": ["sound"]}, folder=folder)
    faulty = rlkit.sweep(run, range(1000, 1010), {"learner": list(FAULTS)[1:]}, folder=folder)
    study = pd.concat([sound, faulty])
    with atomic_write(ROOT / "data/dqn_faults.csv") as file:
        study.to_csv(file, index=False, float_format="%.4g", lineterminator="\n")
    late = study.query("step >= 16_000 and seed < 1010").groupby(["learner", "seed"], sort=False)
    print(rlkit.summarize(late[["return"]].mean().reset_index(), "return", "learner").round(0))


if __name__ == "__main__":
    main()
