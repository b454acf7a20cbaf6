"""Compare the query strategies on CartPole, with controls. Every label is simulated.

    python benchmarks/preference_study.py            # everything: about 50 CPU minutes
    python benchmarks/preference_study.py tune       # or one part: tune, compare, centre or sides

`tune` and `compare` hold the reward to the three features, so that only the questions differ.
`centre` and `sides` leave every option at its default.

Writes data/preference_tuning.csv, strategy_study.csv, preference_centre.csv and
preference_wishes.csv. Finished runs are kept in build/sweeps, so a stopped study carries on.
Delete them after changing the package.
"""

import argparse
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import rlkit
from rlkit.envs.cartpole import fallen
from rlkit.preferences.offline.queries import STRATEGIES

ROOT = Path(__file__).parents[1]
DATA, SWEEPS = ROOT / "data", ROOT / "build" / "sweeps"
TUNING_SEEDS, SEEDS = range(4), range(2000, 2020)
GRID: dict[str, list] = {
    "clip_steps": [40, 100],
    "prior": [0.15, 0.5],
}  # the same for every strategy
DEFAULTS: dict[str, list] = {"clip_steps": [100], "prior": [0.5]}
MISTAKES = {"one in ten wrong": 0.1, "reversed": 1.0}
CONTROLS = [*MISTAKES, "coin flips", "no labels", "constant reward"]


@cache
def recorded(data: str, seed: int) -> tuple[list[rlkit.Episode], rlkit.Dynamics]:
    """The episodes and dynamics model that all conditions of one seed share."""
    torch.set_num_threads(1)
    dataset = rlkit.cartpole_dataset(data, seed)
    return dataset, rlkit.Dynamics(dataset, seed)


def learn(
    data: str, condition: str, seed: int, budget: int, clip_steps: int, prior: float | None
) -> pd.DataFrame:
    """One run of a strategy, or of a control. The controls ask Sim-OPRL's questions.

    With a `prior` the reward has just the three features. With None it is the default.
    """
    dataset, dynamics = recorded(data, seed)
    if condition == "constant reward":  # +1 a step that stops at the fall, and no labels
        policy = rlkit.train_policy(dynamics, lambda obs: 1.0 * ~fallen(obs), dataset, seed)
        episodes = rlkit.collect("CartPole-v1", policy, 100, seed)
        real = np.mean([e.reward.sum() for e in episodes])
        position = np.mean([e.obs[:, 0].mean() for e in episodes])
        return pd.DataFrame([{"labels": 0, "return": real, "position": position}])
    run = rlkit.Elicitation(
        dataset,
        condition if condition in STRATEGIES else "sim-oprl",
        seed,
        dynamics=dynamics,
        reward=None if prior is None else rlkit.FeatureReward(seed, prior=prior),
        clip_steps=clip_steps,
    )
    if condition == "coin flips":
        coin = np.random.default_rng(seed)
        run.train(lambda a, b: float(coin.integers(2)), budget, progress=False)
    elif condition != "no labels":
        wish = condition if condition in ("left", "right") else "centre"
        judge = rlkit.cartpole_judge(wish, mistakes=MISTAKES.get(condition, 0.0), seed=seed)
        run.train(judge, budget, progress=False)
    return run.history


def runs(data: str, condition: str, budget: int, seeds: range = SEEDS, **grid: Any) -> pd.DataFrame:
    settings: dict[str, Any] = {"data": [data], "condition": [condition], "budget": [budget]}
    folder = SWEEPS / "preference_study"
    table = rlkit.sweep(learn, seeds, settings | DEFAULTS | grid, folder=folder)
    return table.drop(columns="budget").round({"return": 2, "position": 3})


def tune() -> None:
    table = pd.concat([runs("poor", name, 10, TUNING_SEEDS, **GRID) for name in STRATEGIES])
    table = table[table.labels > 0].drop(columns="position")
    table.to_csv(DATA / "preference_tuning.csv", index=False)
    print("Tuning on poor data: mean return over 5 and 10 labels")
    print(table.pivot_table("return", "condition", list(GRID)).round().to_string())


def tuned(strategy: str) -> dict[str, Any]:
    """A baseline's best setting on the tuning seeds.

    Sim-OPRL keeps the package's defaults whatever the grid says, since they were chosen for it.
    """
    if strategy == "sim-oprl":
        return DEFAULTS
    table = pd.read_csv(DATA / "preference_tuning.csv")
    means = table[table.condition == strategy].groupby(list(GRID))["return"].mean()
    clip_steps, prior = means.index[means.argmax()]
    return {"clip_steps": [int(clip_steps)], "prior": [float(prior)]}


def compare() -> None:
    parts = [runs(d, name, 20, **tuned(name)) for d in ("poor", "mixed") for name in STRATEGIES]
    parts += [runs("poor", name, 30 if name == "one in ten wrong" else 20) for name in CONTROLS]
    table = pd.concat(parts, ignore_index=True)
    table.to_csv(DATA / "strategy_study.csv", index=False)
    report(table)


def centre() -> None:
    parts = [runs(data, "sim-oprl", 20, prior=[None]) for data in ("poor", "mixed")]
    for name in CONTROLS:
        parts.append(runs("poor", name, 30 if name == "one in ten wrong" else 20, prior=[None]))
    table = pd.concat(parts, ignore_index=True).drop(columns=list(GRID))
    table.to_csv(DATA / "preference_centre.csv", index=False)
    report(table)


def report(table: pd.DataFrame) -> None:
    by = ["data", "condition", "labels"]
    summary = rlkit.summarize(table, "return", by, np.mean)
    summary["solved"] = (table["return"] >= 475).groupby([table[key] for key in by]).sum()
    print("Mean real return, its 95% interval, and the seeds that reached 475")
    print(summary.round().to_string())
    first = table.assign(needed=table.labels.where(table["return"] >= 475, np.inf))
    needed = first.groupby(["data", "condition", "seed"], sort=False).needed.min()
    print("Median labels to reach 475 for the first time")
    print(needed.groupby(["data", "condition"], sort=False).median().to_string())


def sides() -> None:
    table = pd.concat([runs("mixed", wish, 50, prior=[None]) for wish in ("left", "right")])
    table = table.drop(columns=list(GRID))
    table.to_csv(DATA / "preference_wishes.csv", index=False)
    last = table[table.labels == 50].pivot(index="seed", columns="condition")
    print("Keep left against keep right, after 50 labels")
    print(last[["return", "position"]].describe().round(2).to_string())
    print(f"The carts are {(last.position.right - last.position.left).mean():.2f} m apart.")


if __name__ == "__main__":
    PARTS = {"tune": tune, "compare": compare, "centre": centre, "sides": sides}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=list(PARTS))
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else PARTS:
        PARTS[name]()
