"""What each fast path is worth: the same work with it and without, taking turns, in CPU seconds."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

import rlkit
from rlkit.preferences.offline import shortcuts


def plain_model(dynamics: rlkit.Dynamics, i: int) -> Callable[..., np.ndarray]:
    return lambda obs, action: dynamics.predict(obs, action)[i]


def plain_logits(policies: list[Any]) -> Callable[[np.ndarray], np.ndarray]:
    @torch.no_grad()
    def logits(obs: np.ndarray) -> np.ndarray:
        each = zip(policies, torch.tensor(obs), strict=True)
        return torch.stack([p.network.logits(rows).T for p, rows in each], dim=1).numpy()

    return logits


def main() -> None:
    torch.set_num_threads(1)
    dataset = rlkit.cartpole_dataset("poor", 1000)
    dynamics = rlkit.Dynamics(dataset, 1000)

    def validate() -> None:
        rlkit.evaluate("CartPole-v1", rlkit.cartpole_rule, 64)

    def retrain() -> None:
        rlkit.Elicitation(dataset, dynamics=dynamics, env=None)

    paths: dict[str, Any] = {
        "the vector pool": (validate, patch("rlkit.core.rollouts.vector_pool", lambda *_: None)),
        "member_model": (retrain, patch.object(shortcuts, "member_model", plain_model)),
        "policy_logits": (retrain, patch.object(shortcuts, "policy_logits", plain_logits)),
    }
    rows = []
    for name, (work, switched_off) in paths.items():
        for way in ["with", "without"] * 5:
            with switched_off if way == "without" else ExitStack():
                start = time.process_time()
                work()
                rows.append({"path": name, "way": way, "s": time.process_time() - start})
    print(pd.DataFrame(rows).pivot_table("s", "path", "way", "median", sort=False).round(2))


if __name__ == "__main__":
    main()
