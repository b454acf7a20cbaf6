"""The writer that a live class teaches: the small model, tuned by RLHF as answers arrive."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rlkit.language.models import prompt_list
from rlkit.language.reviews import PROMPTS
from rlkit.language.rewards import WordReward
from rlkit.language.rlhf import RLHF
from rlkit.language.small import pretrain
from rlkit.preferences.comparisons import Click, Label, Pair, Text
from rlkit.preferences.learner import Learner

STEPS = 20  # of RL, in each round
SPREAD = 2.0  # the most that the reward's standard deviation may be, over the model's first replies


class TextLearner(Learner):
    """Nothing is kept between lectures, since it relearns in a few rounds."""

    def __init__(self, seed: int = 0) -> None:
        self.seed, self.rng = seed, np.random.default_rng([seed, 6])
        self.reference, self.words, self.scale = pretrain(seed), WordReward(), 1.0
        self._first_texts = self.reference.sample(prompt_list(PROMPTS, 64), self.rng)
        self.tuner = RLHF(self.reference, self.reward, PROMPTS, seed=seed)

    def reward(self, texts: Sequence[Text]) -> Tensor:
        return self.words(texts) * self.scale

    def fit(self, labels: Sequence[Label]) -> WordReward:
        return WordReward().fit(labels)

    def learn(self, labels: Sequence[Label], reward: WordReward) -> None:
        self.words = reward
        # A large room makes the weights large. Unscaled, they would swamp the KL penalty.
        self.scale = SPREAD / max(float(torch.std(reward(self._first_texts))), SPREAD)
        if labels:
            self.tuner.train(len(self.tuner.log) + STEPS, progress=False)
        else:
            self.tuner = RLHF(self.reference, self.reward, PROMPTS, seed=self.seed)

    def ask(self, clicks: Sequence[Click], reward: WordReward, n: int = 1) -> list[Pair]:
        """Up to `n` pairs: the writer as it is now, against itself or against how it began."""
        prompts = [PROMPTS[i % len(PROMPTS)] for i in range(n)]
        ours, rivals = (self.tuner.policy.sample(prompts, self.rng) for _ in range(2))
        rivals[::2] = self.reference.sample(prompts[::2], self.rng)
        return [(a, b) for a, b in zip(ours, rivals, strict=True) if a != b]

    def show(self) -> list[Text]:
        """A reply to each prompt. They are the first that were written, not the best."""
        return self.tuner.policy.sample(PROMPTS, self.rng)
