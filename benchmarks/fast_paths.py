"""What each fast path is worth: the same work with it and without, taking turns, in CPU seconds."""

import time
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import pandas as pd
import torch

import rlkit


def main() -> None:
    torch.set_num_threads(1)

    def validate() -> None:
        rlkit.evaluate("CartPole-v1", rlkit.cartpole_rule, 64)

    paths: dict[str, Any] = {
        "the vector pool": (validate, patch("rlkit.core.rollouts.vector_pool", lambda *_: None)),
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
