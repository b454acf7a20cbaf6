"""A reward ensemble of small networks that read raw observations, from any environment."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from rlkit.core.validate import finite_array, whole_number
from rlkit.preferences.bradley_terry import bradley_terry_loss
from rlkit.preferences.comparisons import Label
from rlkit.preferences.ensembles import forward, random_layers
from rlkit.preferences.rewards import Reward, check_labels, check_obs, label_weights, meant

FRAMES, BATCH, RATE = 12, 16, 0.03
SIZE = 0.3  # of a frame's reward, for a network output of 1: returns add up over many frames


class NeuralReward:
    """The same interface as `FeatureReward`, with nothing known about the task in advance.

    A few dozen labels fit countless networks, so two penalties choose among them: `decay` keeps
    all weights small, and `sparsity` cuts off whole inputs that the answers can do without.
    Each member also adds a fixed random network, of size `prior`. Without it the members would
    settle on one mistake together, and no question would be asked about it.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        obs_size: int = 4,
        members: int = 6,
        hidden: int = 16,
        updates: int = 150,
        decay: float = 0.05,
        sparsity: float = 0.5,
        prior: float = 3.0,
        loss: Callable[[Tensor, Tensor, Tensor], Tensor] = bradley_terry_loss,
    ) -> None:
        if not all(0 <= size < np.inf for size in (decay, sparsity, prior)):
            raise ValueError("decay, sparsity and prior must each be a finite number, 0 or more.")
        self.seed, self.members = whole_number("seed", seed, 0), whole_number("members", members, 2)
        self.obs_size, self.hidden = (
            whole_number("obs_size", obs_size),
            whole_number("hidden", hidden),
        )
        self.updates = whole_number("updates", updates)
        self.decay, self.sparsity, self.prior, self.loss = decay, sparsity, prior, loss
        self.fit([])

    def fit(self, labels: Sequence[Label]) -> Self:
        """Fit afresh, so that the result depends on the labels and the seed alone."""
        check_labels(labels, self.obs_size)
        rng = np.random.default_rng([self.seed, 0])
        layers = random_layers(self.members, [self.obs_size, self.hidden, 1], rng)
        guesses = self._guesses(rng)
        centre, scale = np.zeros(self.obs_size, np.float32), np.ones(self.obs_size, np.float32)
        if labels:
            frames = _thinned(labels)
            centre, spread = frames.mean(axis=(0, 1, 2)), frames.std(axis=(0, 1, 2))
            scale = np.where(spread > 1e-6, spread, scale)
            self._train(layers, guesses, torch.from_numpy((frames - centre) / scale), labels, rng)
        # The sum of two networks is one wider network. No answer can set its last bias.
        w1, b1, w2 = (
            torch.cat([layers[i], guesses[i]], dim).detach().numpy()
            for i, dim in enumerate((2, 2, 1))
        )
        self.layers = w1 / scale[:, None], b1 - (centre / scale)[None] @ w1, SIZE * w2
        return self

    def _guesses(self, rng: np.random.Generator) -> list[Tensor]:
        """Random networks that are never trained. Neighbours are opposites, and cancel."""
        drawn = random_layers(self.members, [self.obs_size, self.hidden // 2 + 1, 1], rng)
        guesses = [layer.detach()[torch.arange(self.members) // 2] for layer in drawn]
        guesses[2] *= self.prior * (-1) ** torch.arange(self.members)[:, None, None]
        return guesses

    def _train(
        self,
        layers: list[Tensor],
        guesses: list[Tensor],
        frames: Tensor,
        labels: Sequence[Label],
        rng: np.random.Generator,
    ) -> None:
        n, p_a = len(labels), np.array([label.p_a for label in labels])
        length = torch.tensor([len(label.a) for label in labels])
        # Each member draws its batches from its own bootstrap of the labels.
        bootstraps = label_weights(n, self.members, self.seed)
        batches = [rng.choice(n, (self.updates, BATCH), p=w / w.sum()) for w in bootstraps]
        optimiser = torch.optim.Adam(layers, fused=True)
        for i, rows in enumerate(np.stack(batches, axis=1)):
            inputs = frames[rows].flatten(1, 3)
            rewards = SIZE * (
                forward(layers, inputs, torch.relu) + forward(guesses, inputs, torch.relu)
            )
            returns = rewards.view(*rows.shape, 2, -1).mean(dim=-1) * length[rows][..., None]
            return_a, return_b = returns.reshape(-1, 2).T
            answers = p_a[rows].ravel()
            if i > self.updates / 2:  # until it fits most answers, it cannot tell which are slips
                answers = meant(answers, (return_a - return_b).detach().numpy())
            misfit = self.loss(return_a, return_b, torch.from_numpy(answers).float())
            if not isinstance(misfit, Tensor) or misfit.shape != () or not misfit.isfinite():
                raise ValueError("The loss must return a single finite number, as a torch tensor.")
            penalty = self.decay * (layers[0].square().sum() + layers[2].square().sum())
            penalty += self.sparsity * layers[0].norm(dim=2).sum()
            optimiser.param_groups[0]["lr"] = RATE * (1 - i / self.updates)
            optimiser.zero_grad()
            (misfit + penalty / (n * self.members)).backward()
            optimiser.step()

    def member(self, i: int) -> Reward:
        """One member's reward."""
        w1, b1, w2 = (layer[i] for layer in self.layers)
        return lambda obs: (np.maximum(obs @ w1 + b1[0], 0) @ w2)[..., 0]

    def returns(self, clips: np.ndarray) -> np.ndarray:
        """Each member's sum of rewards over each clip: [N, frames, D] to [members, N]."""
        clips = finite_array("clips", clips, (None, None, self.obs_size))
        return np.array([self.member(i)(clips).sum(axis=1) for i in range(self.members)])

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        obs = check_obs(obs, self.obs_size)
        return np.mean([self.member(i)(obs) for i in range(self.members)], axis=0)


def _thinned(labels: Sequence[Label]) -> np.ndarray:
    """Evenly spaced frames stand for a long clip: [labels, 2, at most FRAMES, D]."""
    kept = min(FRAMES, max(len(label.a) for label in labels))
    places = (np.arange(kept) + 0.5) / kept
    return np.array(
        [[clip.obs[(places * len(clip)).astype(int)] for clip in (x.a, x.b)] for x in labels]
    )
