"""Write down what a release offers, for the tests beside this file to hold later ones to.

Run it with that release's package first on the path:

    PYTHONPATH=RELEASE python tests/released/record.py RELEASE
"""

import importlib
import inspect
import json
import pkgutil
import re
import sys
import warnings
from pathlib import Path

import nbformat
import numpy as np
import torch

import rlkit

HERE = Path(__file__).parent
FILES = HERE / "files"
# Where the docs use these words they mean something else, such as the DQN's methods.
COINCIDENCES = {
    "rlkit.qlearning.network:observations",
    "rlkit.qlearning.training:train",
    "rlkit.qlearning.training:validate",
}


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, p.default is not p.empty] for p in found]


def interface(text):
    """Each function, class, method and constant that `text` names, with its parameters."""
    words, found = set(re.findall(r"[A-Za-z]\w*", text)), {}
    modules = [m.name for m in pkgutil.walk_packages(rlkit.__path__, "rlkit.")]
    for path in ["rlkit", *modules]:
        if ".checks" in path or "__main__" in path:
            continue
        module = importlib.import_module(path)
        source, exported = inspect.getsource(module), getattr(module, "__all__", [])
        for name, value in vars(module).items():
            defined = re.search(rf"^(def |class |(\w+, )*){name}\b(?!\.)", source, re.M)
            if not (name in exported or (name in words and defined)):
                continue
            own = getattr(value, "__module__", "").startswith("rlkit") and callable(value)
            own = own and not (inspect.isclass(value) and issubclass(value, Exception))
            found[f"{path}:{name}"] = parameters(value) if own else None
            if own and inspect.isclass(value) and defined:
                for member in words & vars(value).keys():
                    part = getattr(value, member)
                    routine = inspect.isroutine(part)
                    if routine or isinstance(part, property):
                        found[f"{path}:{name}.{member}"] = parameters(part) if routine else None
    return {name: found[name] for name in found.keys() - COINCIDENCES}


def squares(seed, power):
    return seed**power


def write_files():
    """A small file of each kind, and what the release made of it."""
    from rlkit.preferences.voting import save_pairs

    from rlkit.display import Play

    obs, expected = np.random.default_rng(0).normal(0, 0.05, (3, 4)), {}
    small = {"hidden": (8,), "batch_size": 16, "warmup": 16, "n_envs": 4, "validate_every": 0}
    runs = {
        "CartPole-v1": ({"n_step": 3, "activation": "tanh", "output_scale": 5}, obs),
        "FrozenLake-v1": ({"n_step": 2, "target": "twin", "optimizer": "rmsprop"}, [0, 4, 9]),
        "rlkit/GridWorld-v0": ({"n_step": 2, "target_every": 0}, [[0, 0], [8, 2]]),
    }
    for env, (changes, probe) in runs.items():
        name = f"dqn-{env.split('/')[-1]}.pt"
        agent = rlkit.DQN(env, rlkit.DQNConfig(**small | changes), seed=3)
        agent.train(70, checkpoint=FILES / name)
        saved, history = agent.q_values(probe).tolist(), len(agent.history)
        expected[name] = {"probe": np.array(probe).tolist(), "saved": saved, "history": history}
        expected[name] |= {"later": agent.train(110).q_values(probe).tolist()}
        expected[name] |= {"rewards": agent.buffer.contents().reward.tolist()}

    episodes = rlkit.collect("CartPole-v1", rlkit.random_policy(2), 6)
    rlkit.save_episodes(FILES / "episodes.npz", episodes)
    rlkit.write_minari(FILES / "minari-v0", episodes, "CartPole-v1")
    steps = rlkit.transitions(episodes)
    expected["steps"] = {name: column.tolist() for name, column in steps._asdict().items()}
    buffer = rlkit.ReplayBuffer(50, (4,), 2)
    buffer.extend(steps)
    buffer.save(FILES / "buffer.npz")
    expected["sample"] = buffer.sample(5, np.random.default_rng(0)).obs.tolist()

    demos = rlkit.Demos.from_episodes(episodes, ["x", "x_dot", "theta", "theta_dot"])
    rlkit.write_demos(FILES / "demos.csv", demos)
    numbered = rlkit.Demos(np.arange(60) % 6, np.arange(60) % 6 > 2)
    for name, rows, probe in (("cloner.pt", demos, obs), ("cloner-whole.pt", numbered, [1, 4.5])):
        cloner = rlkit.Cloner(rows, 1, hidden=[8]).train(130)
        cloner.save(FILES / name)
        expected[name] = {"probe": np.array(probe).tolist(), "saved": cloner.logits(probe).tolist()}
        expected[name] |= {"later": cloner.train(220).logits(probe).tolist()}

    dynamics = rlkit.Dynamics(episodes, updates=200)
    dynamics.save(FILES / "dynamics.pt")
    expected["dynamics.pt"] = {
        "probe": obs.tolist(),
        "next": dynamics.predict(obs, [0, 1, 1]).tolist(),
        "doubt": dynamics.uncertainty(obs, [0, 1, 1]).tolist(),
    }
    options = {"dynamics": dynamics, "clip_steps": 5, "env": None}
    run = rlkit.Elicitation(episodes, "uncertainty", log=FILES / "labels.jsonl", **options)
    for click in (1, 0, "skip", 0.5, 1, "undo", 0, 1):
        getattr(run, click)() if isinstance(click, str) else run.answer(click)
    expected["labels.jsonl"] = {
        "answers": [label.p_a for label in run.labels],
        "weights": run.reward.weights.tolist(),
        "query": [clip.obs.tolist() for clip in run.query],
    }
    save_pairs(FILES / "pairs.npz", [(label.a, label.b) for label in run.labels])

    rlkit.sweep(squares, 3, {"power": [2]}, folder=FILES / "sweep")
    game = Play(rlkit.GridWorld(), FILES / "play.npz")
    for action in (0, 3, 3):
        game.move(action)
    expected["play.npz"] = game.episodes[-1].obs.tolist()
    for lock in FILES.glob("*.lock"):
        lock.unlink()
    return expected


def write_lines(path, table):
    rows = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(table.items())]
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n")


def main(release):
    assert Path(rlkit.__file__).is_relative_to(release)
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    pages = [*release.glob("**/*.md"), *release.glob("notebooks/src/*.py")]
    write_lines(HERE / "interface.json", interface("\n".join(p.read_text() for p in pages)))
    write_lines(HERE / "expected.json", write_files())
    for path in release.glob("notebooks/*.ipynb"):
        notebook = nbformat.read(path, 4)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
        nbformat.write(notebook, HERE / "notebooks" / path.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
