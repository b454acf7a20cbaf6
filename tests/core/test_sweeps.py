import json
import shutil
import threading
from functools import partial
from pathlib import Path

import gymnasium as gym
import joblib
import numpy as np
import pandas as pd
import pytest
import torch

import rlkit


def test_each_kind_of_result_gives_a_tidy_table():
    table = rlkit.sweep(lambda seed, rate: seed * rate, [1, 2], {"rate": [10, 100]})
    assert table.to_dict("list") == {
        "rate": [10, 10, 100, 100],
        "seed": [1, 2, 1, 2],
        "value": [10, 20, 100, 200],
    }
    assert rlkit.sweep(lambda seed: {"a": np.int64(seed)}, 2).a.tolist() == [0, 1]
    assert rlkit.sweep(lambda seed: pd.DataFrame({"t": [5, 6]}), 2).seed.tolist() == [0, 0, 1, 1]


def test_an_interrupted_sweep_resumes(tmp_path):
    calls = []

    def experiment(seed, scale):
        calls.append(seed)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return seed * scale

    with pytest.raises(KeyboardInterrupt):
        rlkit.sweep(partial(experiment, scale=2), 4, folder=tmp_path)
    assert rlkit.sweep(partial(experiment, scale=2), 4, folder=tmp_path).value.tolist() == [
        0,
        2,
        4,
        6,
    ]
    assert calls == [0, 1, 2, 2, 3]
    assert rlkit.sweep(partial(experiment, scale=3), 2, folder=tmp_path).value.tolist() == [0, 3]


def test_a_failed_run_is_reported_and_the_rest_are_kept():
    with pytest.warns(UserWarning, match="1 of 3 runs failed.*ZeroDivisionError"):
        table = rlkit.sweep(lambda seed: 1 / seed, 3)
    assert table.value.tolist()[1:] == [1, 0.5] and "ZeroDivision" in table.error[0]
    assert rlkit.summarize(table, "value").runs.item() == 2


def test_a_dask_cluster_gives_the_same_table():
    from distributed import Client, LocalCluster

    def experiment(seed, episodes):
        return rlkit.evaluate("CartPole-v1", rlkit.random_policy(2, seed), episodes, seed).mean()

    sweep = partial(rlkit.sweep, experiment, 4, {"episodes": [2, 3]})
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        with joblib.parallel_config(backend="dask"):
            table = sweep()
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(executed) == 2 and sum(executed.values()) > 0
    pd.testing.assert_frame_equal(table, sweep())


def test_stored_runs_open_and_damaged_ones_are_named(tmp_path):
    sweep = partial(rlkit.sweep, lambda seed: 0, 1, folder=tmp_path)
    sweep()
    (path,) = tmp_path.iterdir()
    shutil.copy(Path(__file__).parents[1] / "formats/run-v1.json", path)
    assert sweep().value.tolist() == [21.5]
    for text, cause in (
        ("{", "damaged"),
        (json.dumps({"kind": "run", "version": 9, "rows": []}), "newer"),
    ):
        path.write_text(text)
        with pytest.raises(rlkit.FileError, match=cause):
            sweep()


def sharing(policy, seed):
    return rlkit.evaluate("CartPole-v1", policy, 2, seed, max_steps=100).mean()


def noisy(rate):
    return rlkit.noisy_policy(rlkit.cartpole_rule, 2, rate)


def in_a_notebook(source):
    def make(rate):
        exec(
            source, names := {"__name__": "__main__", "RATE": rate, "noisy": noisy, "run": sharing}
        )
        return names["experiment"], None

    return make


def network(rate):
    layer = torch.nn.Linear(4, 2, bias=False)
    layer.weight.data = torch.tensor([[0, 0, 0, 0], [0.1, 0.5, 5, 1]]) * (1 - 2 * rate)
    return rlkit.greedy_policy(layer)


class Rebuilt(gym.utils.EzPickle):
    pass


def holding(holder):
    def make(rate):
        holder.rate = rate
        return (lambda seed: sharing(noisy(holder.rate), seed)), None

    return make


WAYS = {
    "EzPickle": holding(Rebuilt()),
    "attribute": holding(lambda: None),
    "setting": lambda rate: (sharing, {"policy": [noisy(rate)]}),
    "partial": lambda rate: (partial(sharing, noisy(rate)), None),
    "closure": lambda rate: (lambda seed: sharing(noisy(rate), seed), None),
    "default": lambda rate: (lambda seed, own=rate: sharing(noisy(own), seed), None),
    "one line": lambda rate: ([lambda seed: 100, lambda seed: 20][rate], None),
    "network": lambda rate: (sharing, {"policy": [network(rate)]}),
    "global": in_a_notebook("def experiment(seed): return run(noisy(RATE), seed)"),
    "helper": in_a_notebook(
        "import functools\n@functools.cache\ndef policy(): return noisy(RATE)\n"
        "def experiment(seed): return run(policy(), seed)"
    ),
    "class": in_a_notebook(
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n  n: int = 0\n"
        "  @property\n  def rate(self): return RATE\n"
        "def experiment(seed): return run(noisy(A().rate), seed)"
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.filterwarnings("error")
def test_runs_that_differ_in_a_captured_value_share_no_file(way, tmp_path):
    def value(rate):
        experiment, grid = WAYS[way](rate)
        return rlkit.sweep(experiment, 1, grid, folder=tmp_path).value.item()

    assert value(0) == 100 and value(1) < 60
    for path in tmp_path.iterdir():  # marked, to tell a stored run from one that is done again
        path.write_text(path.read_text().replace("100.0", "-1"))
    assert value(0) == -1


def test_what_cannot_be_compared_gets_a_warning(tmp_path):
    lock = threading.Lock()
    with pytest.warns(UserWarning, match="depends on a lock.*delete the sweep's folder"):
        assert rlkit.sweep(lambda seed: lock.locked(), 1, folder=tmp_path).value.item() == 0


def test_an_attribute_is_not_taken_for_the_global_of_its_name(tmp_path):
    exec("def experiment(seed): return seed.real", names := {"__name__": "__main__"})
    for _ in range(2):
        names["real"] = rlkit.sweep(names["experiment"], 1, folder=tmp_path)
    assert len(list(tmp_path.iterdir())) == 1
