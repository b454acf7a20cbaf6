"""A neural reward on raw observations beside the one on chosen features. Labels are simulated.

    python benchmarks/reward_models.py      # about 10 CPU minutes; writes data/reward_models.csv

Both get Sim-OPRL's questions on poor data. To keep the study short, both are refitted at every
fifth label and retrain their policies at every tenth.
"""

import numpy as np
import pandas as pd
from preference_study import DATA, SWEEPS, recorded

import rlkit

SEEDS = range(1000, 1010)
MODELS = {"features": rlkit.FeatureReward, "neural": rlkit.NeuralReward}


def learn(model: str, seed: int) -> pd.DataFrame:
    dataset, dynamics = recorded("poor", seed)
    reward = MODELS[model](seed)
    run = rlkit.Elicitation(
        dataset, seed=seed, dynamics=dynamics, reward=reward, refit_every=5, update_every=10
    )
    run.train(rlkit.cartpole_judge(), 100, progress=False)
    return run.history[["labels", "return"]].round(2)


if __name__ == "__main__":
    table = rlkit.sweep(learn, SEEDS, {"model": list(MODELS)}, folder=SWEEPS / "rewards")
    table.to_csv(DATA / "reward_models.csv", index=False)
    print("Mean real return and its 95% interval")
    print(rlkit.summarize(table, "return", ["model", "labels"], np.mean).round().to_string())
