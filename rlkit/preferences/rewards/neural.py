"""A reward ensemble of small networks that read raw observations, from any environment."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from rlkit.core.networks import ensemble_mlp
from rlkit.core.scaling import Scaler
from rlkit.core.validate import positive, whole_number
from rlkit.envs.tasks import OfObs
from rlkit.preferences.bradley_terry import (
    Loss,
    bradley_terry_loss,
    check_loss,
    label_posterior,
    label_weights,
)
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.rewards.ensemble import RewardEnsemble, judged_clips, observations
from rlkit.preferences.rewards.inputs import Steps

BATCH, LEARNING_RATE = 16, 0.03
SIZE = 0.3  # of a frame's reward, for a network output of 1: returns add up over many frames


class RewardNetwork(nn.Module):
    """Each member is a network that learns, plus a random one that stays as it is."""

    def __init__(
        self, scaler: Scaler, members: int, hidden: int, prior: float, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.centre = torch.tensor(scaler.mean, dtype=torch.float32)
        self.scale = torch.tensor(scaler.scale, dtype=torch.float32)
        D = len(self.scale)
        self.learned: Any = ensemble_mlp(members, [D, hidden, 1], "relu", rng)
        self.prior_mean: Any = ensemble_mlp(members, [D, hidden // 2 + 1, 1], "relu", rng)
        for weight in self.prior_mean.requires_grad_(False).parameters():
            weight.copy_(weight[torch.arange(members) // 2])  # neighbours get the same one,
        self.prior_scale = prior * (-1) ** torch.arange(members)[:, None, None]  # and cancel

    def forward(self, obs: Tensor) -> Tensor:
        """Observations [B, D], or each member's own [members, B, D], to rewards [members, B]."""
        x = (obs - self.centre) / self.scale
        return SIZE * (self.learned(x) + self.prior_scale * self.prior_mean(x))[..., 0]

    def penalty(self, decay: float, sparsity: float) -> Tensor:
        """L2 on all the weights, and a group lasso on the weights that leave each input."""
        first, last = self.learned[0].weight, self.learned[-1].weight
        l2 = first.square().sum() + last.square().sum()
        return decay * l2 + sparsity * first.norm(dim=2).sum()


class NeuralReward(RewardEnsemble):
    """An ensemble of networks, with no features chosen in advance.

    A few dozen labels fit countless networks, so two penalties choose among them: `decay` keeps
    all weights small, and `sparsity` cuts off whole inputs that the answers can do without.
    Each member also adds a fixed random network, of size `prior`. Without it the members would
    settle on one mistake together, and no question would be asked about it.

    The time after an episode's end gets a reward of 0, so the networks need not explain a held last
    frame by where it happens to be. Whether going on is worth more or less than that is learned.
    `ended` tells that time by its observations, and `Elicitation` supplies its task's. Without it,
    each clip's `ended_after` does.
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
        loss: Loss = bradley_terry_loss,
        ended: OfObs | None = None,
    ) -> None:
        super().__init__(observations(obs_size), seed, members)
        self.hidden, self.updates = whole_number("hidden", hidden), whole_number("updates", updates)
        self.decay = positive("decay", decay, or_zero=True)
        self.sparsity = positive("sparsity", sparsity, or_zero=True)
        self.prior = positive("prior", prior, or_zero=True)
        self.loss, self.ended = loss, ended
        self.fit([])

    @torch.enable_grad()
    def fit(self, labels: Sequence[Label], unlabelled: Sequence[Clip] = ()) -> Self:
        rng = np.random.default_rng([self.seed, 0])
        clips = judged_clips(labels)
        network = RewardNetwork(
            self._scaler(clips or unlabelled), self.members, self.hidden, self.prior, rng
        )
        if labels:
            self._train(network, clips, np.array([label.p_a for label in labels]), rng)
        else:  # a random start that happened to be positive would pay for surviving
            for weight in network.learned[-1].parameters():
                nn.init.zeros_(weight)
        if not any(self._has_ended(self.inputs.of_clip(clip)).any() for clip in clips):
            for layers in (network.learned, network.prior_mean):
                nn.init.zeros_(layers[-1].bias)  # a constant, which only an ending can set
        self.network, self.n_labels = network, len(labels)
        return self

    def _train(
        self, network: RewardNetwork, clips: list[Clip], p_a: np.ndarray, rng: np.random.Generator
    ) -> None:
        frames, counts = self._tables(clips)
        # Each member draws its batches from its own bootstrap of the labels.
        bootstraps = label_weights(len(p_a), self.members, self.seed)
        batches = [rng.choice(len(w), (self.updates, BATCH), p=w / w.sum()) for w in bootstraps]
        optimizer = torch.optim.Adam(network.learned.parameters(), fused=True)

        for update, rows in enumerate(np.stack(batches, axis=1)):  # [members, BATCH]
            rewards = network(frames[rows].flatten(1, 3)).view_as(counts[rows])
            returns = (rewards * counts[rows]).sum(dim=-1)
            return_a, return_b = returns[..., 0].ravel(), returns[..., 1].ravel()
            answers = p_a[rows].ravel()
            if update > self.updates / 2:  # until it fits most answers, it cannot spot label noise
                answers = label_posterior(answers, (return_a - return_b).detach().numpy())

            loss = check_loss(self.loss(return_a, return_b, torch.from_numpy(answers).float()))
            loss = loss + network.penalty(self.decay, self.sparsity) / (len(p_a) * self.members)
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / self.updates)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    @torch.no_grad()
    def rewards(self, steps: Steps) -> np.ndarray:
        return self.network(torch.tensor(steps.next_obs)).numpy() * ~self._has_ended(steps)

    def _has_ended(self, steps: Steps) -> np.ndarray:
        return steps.ended if self.ended is None else self.ended(steps.next_obs)

    def _scaler(self, clips: Sequence[Clip]) -> Scaler:
        if not clips:  # a mean of 0 and a standard deviation of 1
            return Scaler(np.outer([-1.0, 1.0], np.ones(self.inputs.D)))
        steps, _ = self.inputs.of_clips(clips)
        running = ~self._has_ended(steps)
        return Scaler(steps.next_obs[running if running.any() else ~running].astype(float))

    def _tables(self, clips: list[Clip]) -> tuple[Tensor, Tensor]:
        """Every frame [labels, 2, longest, D], and which of them count [labels, 2, longest]."""
        each = [self.inputs.of_clip(clip) for clip in clips]
        frames = [torch.tensor(steps.next_obs) for steps in each]
        counts = [torch.tensor(~self._has_ended(steps)) for steps in each]
        pad = partial(nn.utils.rnn.pad_sequence, batch_first=True)
        return pad(frames).unflatten(0, (-1, 2)), pad(counts).unflatten(0, (-1, 2))
