"""The recorded CartPole episodes that offline preference learning starts from."""

from dataclasses import replace

import numpy as np

from rlkit.core.experience import Episode
from rlkit.core.policies import Policy, noisy_policy
from rlkit.core.rollouts import collect
from rlkit.core.validate import whole_number

RANDOM_RATES = (1.0, 0.7, 0.3, 0.05)


def cartpole_dataset(quality: str = "poor", seed: int = 0) -> list[Episode]:
    """800 episodes with every reward set to 0, a quarter at each of four random-action rates.

    "poor" otherwise pushes toward the lean, and always falls. "mixed" otherwise balances, while
    steering toward a point on the track, so that it has good and bad behaviour everywhere.
    """
    if quality not in ("poor", "mixed"):
        raise ValueError(f'quality must be "poor" or "mixed", not {quality!r}.')
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    groups = []
    for rate in RANDOM_RATES:
        # A policy has no memory of its episode, so each point on the track gets a small batch.
        for target in np.linspace(-3, 3, 8) if quality == "mixed" else [None]:
            rule = _toward_the_lean if target is None else _steer_to(target)
            policy = noisy_policy(rule, 2, rate, seed=int(rng.integers(2**31)))
            size = 200 if target is None else 25
            groups += collect("CartPole-v1", policy, size, seed=int(rng.integers(2**31)))
    shuffled = [groups[i] for i in rng.permutation(len(groups))]
    return [replace(e, reward=np.zeros(len(e))) for e in shuffled]


def _toward_the_lean(obs: np.ndarray) -> np.ndarray:
    return (obs[:, 2] > 0).astype(np.int64)


def _steer_to(target: float) -> Policy:
    return lambda obs: (obs @ [0.04, 0.1, 1, 0.3] > 0.04 * target).astype(np.int64)
