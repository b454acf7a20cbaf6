"""Query strategies and pessimism on a gridworld whose data misses a region. Scores are exact.

python benchmarks/grid_preferences.py          writes data/grid_strategies.csv, grid_pessimism.csv
python benchmarks/grid_preferences.py --tune   compares settings, on other seeds
"""

import argparse
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import rlkit
from rlkit.preferences.grid_task import cell_rewards, labels_to_reach, policy_score
from rlkit.preferences.judges import SimulatedJudge
from rlkit.preferences.offline.grid_elicitation import GridElicitation
from rlkit.preferences.offline.pessimism import grid_dataset, missing_region

ROOT = Path(__file__).parents[1]
WORLD = rlkit.GridWorld()
PAPER = {"uniform": 105, "uncertainty": 66, "sim-oprl": 49}  # Pace and others (2025), table 2
SEEDS, GOAL = range(1000, 1020), 80
LABELS, MOST = 100, 200  # every run gets LABELS; one that has not reached the goal goes on to MOST
# Each strategy's best (prior, lambda_r, lambda_t) under --tune.
SETTINGS = {"uniform": (0.3, 0, 1), "uncertainty": (3.0, 0, 1), "sim-oprl": (3.0, 0, 1)}


@cache
def dataset(seed: int) -> list[rlkit.Episode]:
    return grid_dataset(WORLD, seed=seed)


def start(seed: int, strategy: str, prior: float) -> GridElicitation:
    truth = cell_rewards(WORLD)
    judge = SimulatedJudge(lambda obs: truth[WORLD.index(obs)], noise=1.0, seed=seed)
    return GridElicitation(WORLD, dataset(seed), judge, strategy, seed, prior=prior)


def scored(run: GridElicitation, lambda_r: float, lambda_t: float) -> dict[str, float]:
    actions = run.dynamics.plan(run.reward.weights, lambda_r, lambda_t).argmax(axis=1)
    score = policy_score(WORLD, actions, ~missing_region(WORLD))
    return {"labels": len(run.labels), "lambda_r": lambda_r, "lambda_t": lambda_t, "score": score}


def trial(seed: int, strategy: str, prior: float) -> list[dict[str, float]]:
    run, rows = start(seed, strategy, prior), []
    while len(run.labels) < 80:
        run.step()
        if len(run.labels) % 20 == 0:
            rows += [scored(run, *fines) for fines in product([0, 0.3], [0.3, 1])]
    return rows


def study(seed: int, strategy: str, settings: dict[str, tuple[float, ...]]) -> list[dict]:
    prior, *fines = settings[strategy]
    run = start(seed, strategy, prior)
    curve, varied, best = [], [], -np.inf
    while len(run.labels) < (LABELS if best >= GOAL else MOST):
        run.step()
        row = scored(run, *fines)
        best = max(best, row["score"])
        curve.append(row | {"part": "curve"})
        if strategy == "sim-oprl" and len(run.labels) == LABELS:  # one reward, many last policies
            varied = [scored(run, *each) for each in product([0, 0.3, 1], [0, 0.3, 1, 3])]
    return curve + varied


def tune() -> None:
    grid: dict[str, list] = {"strategy": list(PAPER), "prior": [0.3, 1.0, 3.0]}
    runs = rlkit.sweep(trial, 6, grid, folder=ROOT / "build/sweeps/grid_tuning")
    print("Mean score at 20, 40, 60 and 80 labels, over seeds 0 to 5")
    print(runs.pivot_table("score", ["prior", "lambda_r", "lambda_t"], "strategy").round(1))


def report(curves: pd.DataFrame, fines: pd.DataFrame) -> None:
    first = pd.Series(
        {
            key: labels_to_reach(run.labels.to_numpy(), run.score.to_numpy(), GOAL)
            for key, run in curves.groupby(["strategy", "seed"], sort=False)
        }
    ).rename_axis(["strategy", "seed"])
    needed = first.clip(upper=MOST).reset_index(name="labels")
    table = rlkit.summarize(needed, "labels", "strategy", np.mean)
    table["reached"] = (first < np.inf).groupby("strategy").sum()
    table["median"] = first.groupby("strategy").median()
    by_seed = needed.pivot(index="seed", columns="strategy", values="labels")
    redrawn = np.random.default_rng(0).integers(len(by_seed), size=(2000, len(by_seed)))
    means = pd.DataFrame(by_seed.to_numpy()[redrawn].mean(axis=1), columns=by_seed.columns)
    ratios = means.div(means["sim-oprl"], axis=0)  # seeds stay paired: they share a data set
    table["ratio"] = table["mean"] / table["mean"]["sim-oprl"]
    table["ratio low"], table["ratio high"] = ratios.quantile(0.025), ratios.quantile(0.975)
    table["paper's ratio"] = pd.Series(PAPER) / PAPER["sim-oprl"]
    print(f"Labels until the score first reaches {GOAL}. A run that never does counts as {MOST}.")
    print(table.round(2).to_string())
    print(f"\nScore after {LABELS} labels")
    print(rlkit.summarize(curves[curves.labels == LABELS], "score", "strategy", np.mean).round(1))
    print(f"\nSim-OPRL's score after {LABELS} labels, by the penalties of its last policy")
    print(rlkit.summarize(fines, "score", ["lambda_r", "lambda_t"], np.mean).round(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true")
    if parser.parse_args().tune:
        return tune()
    grid: dict[str, list] = {"strategy": list(PAPER), "settings": [SETTINGS]}
    runs = rlkit.sweep(study, SEEDS, grid, folder=ROOT / "build/sweeps/grid_preferences").round(2)
    curves = runs.loc[runs.part == "curve", ["strategy", "seed", "labels", "score"]]
    fines = runs.loc[runs.part != "curve", ["lambda_r", "lambda_t", "seed", "score"]]
    curves.to_csv(ROOT / "data/grid_strategies.csv", index=False)
    fines.to_csv(ROOT / "data/grid_pessimism.csv", index=False)
    report(curves, fines)


if __name__ == "__main__":
    main()
