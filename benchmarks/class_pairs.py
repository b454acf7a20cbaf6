"""Write data/class_pairs.npz: the 30 pairs of real CartPole clips that a whole class judges.

Logs hold their clips, so a class's logs can only be compared on the file that it voted with.
"""

from pathlib import Path

import numpy as np

from rlkit.envs.cartpole import fallen
from rlkit.envs.recordings import cartpole_dataset
from rlkit.preferences.classroom.voting import save_pairs
from rlkit.preferences.comparisons import Clip, Pair
from rlkit.preferences.offline.queries import recorded_clips

PATH = Path(__file__).parents[1] / "data" / "class_pairs.npz"


def class_pairs(seed: int = 0) -> list[Pair]:
    """Random clips of the mixed data: in 16 pairs neither falls, in 10 one does, in 4 both do."""
    dataset, rng = cartpole_dataset("mixed", seed), np.random.default_rng(seed)
    obs = np.concatenate([recorded_clips(dataset, 100, rng).clips for _ in range(20)])
    obs = obs[~fallen(obs[:, 20])]  # a fall in the first moments is too quick to watch
    fell = fallen(obs[:, -1])
    down = iter(obs[fell])
    # Most clips start near the centre. Draw evenly along the track instead, to give a choice.
    steady = obs[~fell]
    places = rng.permutation(np.linspace(-1.9, 1.9, 42))
    chosen: list[int] = []
    for place in places:
        nearest = np.argsort(np.abs(steady[:, :, 0].mean(axis=1) - place))
        chosen.append(next(i for i in nearest if i not in chosen))
    up = iter(steady[chosen])
    kinds = [(up, up)] * 16 + [(up, down), (down, up)] * 5 + [(down, down)] * 4
    return [(Clip(next(a)), Clip(next(b))) for a, b in kinds]


if __name__ == "__main__":
    save_pairs(PATH, class_pairs())
    print(f"Wrote {PATH}")
