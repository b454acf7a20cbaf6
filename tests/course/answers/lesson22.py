from itertools import cycle

import numpy as np
import torch

from rlkit import Clip, Label
from rlkit.preferences.bradley_terry import bradley_terry_loss


def labels_by(slip=""):
    def labels_from_demos(demos, clips):
        frames, turn, labels = len(clips[0]), cycle(clips), []
        for obs in demos[:1] if slip == "one demo" else demos:
            if slip == "restarts":
                turn = cycle(clips)
            last = {"leftover": len(obs), "short": len(obs) - frames}.get(slip)
            stop = len(obs) // frames * frames if last is None else last
            for start in range(0, stop, frames):
                start = start // frames if slip == "overlaps" else start
                piece = Clip(obs[start : start + frames])
                labels += [Label(next(turn), piece, float(slip == "loses"))]
        return [labels] if slip == "nested" else labels

    return labels_from_demos


def fit_by(slip=""):
    def fit_network(network, optimizer, labels, epochs, batch_size, rng):
        def score(clip):
            rewards = network(torch.as_tensor(clip.obs))
            return rewards.sum() if slip == "sums" else rewards.mean()

        labels, losses = list(labels), []
        rng = np.random.default_rng(0) if slip == "own generator" else rng
        for epoch in range(epochs):
            if not (epoch and slip == "shuffles once"):
                rng.shuffle(labels)
            stop = len(labels) - (batch_size - 1) * (slip == "drops")
            for start in range(0, stop, batch_size):
                batch = labels[start : start + batch_size]
                a = torch.stack([score(label.a) for label in batch])
                b = torch.stack([score(label.b) for label in batch])
                p_a = torch.tensor([1.0 if slip == "A wins" else label.p_a for label in batch])
                loss = bradley_terry_loss(*((b, a) if slip == "swapped" else (a, b)), p_a)
                loss.backward()
                if slip != "no step":
                    optimizer.step()
                if slip != "stale":
                    network.zero_grad()
                losses.append(loss if slip == "graphs" else float(loss.detach()))
        return network if slip == "network" else losses

    return fit_network


RIGHT = [
    ("coach_reward", lambda obs: [-max(o[3] - np.pi, np.pi - o[3]) for o in obs]),
    ("labels_from_demos", labels_by()),
    ("fit_network", fit_by()),
]
WRONG = [
    ("coach_reward", lambda o: np.pi - o[:, 3], "absolute value of the miss"),
    ("coach_reward", lambda o: -abs(o[:, 3] + np.pi), "forward flip"),
    ("coach_reward", lambda o: -((o[:, 3] - np.pi) ** 2), "its square"),
    ("coach_reward", lambda o: -abs(o[3] - np.pi), "take columns"),
    ("labels_from_demos", labels_by("one demo"), "every demonstration"),
    ("labels_from_demos", labels_by("restarts"), "Count on"),
    ("labels_from_demos", labels_by("leftover"), "left over"),
    ("labels_from_demos", labels_by("short"), "A piece is missing"),
    ("labels_from_demos", labels_by("overlaps"), "do not overlap"),
    ("labels_from_demos", labels_by("loses"), "must win"),
    ("labels_from_demos", labels_by("nested"), "flat list"),
    ("fit_network", fit_by("sums"), "their sum"),
    ("fit_network", fit_by("own generator"), "the `rng` that was passed"),
    ("fit_network", fit_by("shuffles once"), "Shuffle anew"),
    ("fit_network", fit_by("drops"), "short one"),
    ("fit_network", fit_by("A wins"), "own p_a"),
    ("fit_network", fit_by("swapped"), "swapped"),
    ("fit_network", fit_by("no step"), "No update"),
    ("fit_network", fit_by("stale"), "zero_grad"),
    ("fit_network", fit_by("graphs"), "plain number"),
    ("fit_network", fit_by("network"), "return a list"),
]
MISS, FRAMES = "return -np.abs({})", "frames, labels = (len(clips[{}]), {})"
STACK = "obs_{0} = torch.tensor(np.stack([label.{0}.obs for label in labels]))"
ORDER, STARTS = "order = rng.permutation(len({}))", "for start in range(0, len({}), batch_size):"
EQUIVALENT = {
    "coach_reward": {
        f"{MISS.format('obs[:, SPIN] - np.pi')} -> {MISS.format('np.pi - obs[:, SPIN]')}": (
            "a distance is the same both ways"
        )
    },
    "labels_from_demos": {
        f"{FRAMES.format(0, empty)} -> {FRAMES.format(-1, empty)}": "the clips are equally long"
        for empty in ("[]", "list[Label]()")
    },
    "fit_network": {
        f"{line.format('labels')} -> {line.format(other)}": "it has a row for each label"
        for line, more in [(ORDER, []), (STARTS, ["order"])]
        for other in ["obs_a", "obs_b", "p_a", *more]
    }
    | {
        f"{STACK.format(x)} -> obs_{x} = torch.tensor([label.{x}.obs for label in labels])": (
            "it is only slower"
        )
        for x in "ab"
    }
    | {"optimizer.zero_grad() -> network.zero_grad()": "they hold the same weights"},
}
