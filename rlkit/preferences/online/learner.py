"""The online learner: PPO practises in the task itself, and is asked about what it does there."""

import copy
from collections.abc import Sequence

import numpy as np

from rlkit.core.environments import EnvSource
from rlkit.core.validate import whole_number
from rlkit.policy import PPOConfig
from rlkit.preferences.comparisons import Click, Clip, Label, Pair, pair_of
from rlkit.preferences.learner import Learner
from rlkit.preferences.online import practice
from rlkit.preferences.online.queries import PairWorth, choose_pair, pair_worth
from rlkit.preferences.online.returns import estimate_return
from rlkit.preferences.online.reward import QuadraticReward
from rlkit.preferences.reports import Report

OLD_CLIPS = 200  # the latest that were judged, which new ones may be set against
SHOWN_STEPS = 200


class OnlineLearner(Learner):
    """Each round trains `agent` further, and makes new `clips` of it."""

    def __init__(
        self,
        env: EnvSource,
        seed: int = 0,
        clip_steps: int = practice.CLIP_STEPS,
        batches: int = practice.BATCHES,
        config: PPOConfig = practice.CONFIG,
        pair_worth: PairWorth = pair_worth,
    ) -> None:
        self.env, self.config, self.pair_worth = env, config, pair_worth
        self.seed = whole_number("seed", seed, least=0)
        self.clip_steps = whole_number("clip_steps", clip_steps)
        self.batches = whole_number("batches", batches)
        self.unfitted = QuadraticReward(env, seed)
        self.agent = practice.new_agent(env, seed, config)
        rng = np.random.default_rng([seed, 2])
        self.first_clips = self.clips = practice.explore(self.agent, rng, clip_steps)

    def fit(self, labels: Sequence[Label]) -> QuadraticReward:
        return copy.copy(self.unfitted).fit(labels, self.first_clips)

    def learn(self, labels: Sequence[Label], reward: QuadraticReward) -> None:
        if labels:
            practice.improve(self.agent, reward, self.batches)
        elif self.agent.steps:
            self.agent = practice.new_agent(self.env, self.seed, self.config)
        self.film(len(labels))

    def film(self, take: int) -> None:
        """Make new `clips` of the agent. Each number of `take` gives other ones."""
        rng = np.random.default_rng([self.seed, 3, take])
        self.clips = practice.explore(self.agent, rng, self.clip_steps)

    def ask(self, clicks: Sequence[Click], reward: QuadraticReward, n: int = 1) -> list[Pair]:
        """Each pair has a clip that the judge has not yet seen, if there is one."""
        labels = [click for click in clicks if isinstance(click, Label)]
        frames = len(self.clips[0])  # only clips of one length can be compared
        # The untrained agent's clips stay in play, in case wrong labels have led it into a rut.
        pool = _distinct([*self.clips, *self.first_clips], frames)
        old = _distinct([clip for label in labels for clip in pair_of(label)], frames)[-OLD_CLIPS:]
        seen = {clip for click in clicks for clip in pair_of(click)}
        rng, pairs = np.random.default_rng([self.seed, 5, len(clicks)]), []
        for i in range(n):
            new = [clip for clip in pool if clip not in seen] or self.clips
            pairs.append(choose_pair(reward, new, old, rng, len(labels) + i, self.pair_worth))
            seen.update(pairs[-1])
        return pairs

    def show(self) -> list[Clip]:
        return [practice.perform(self.agent, np.random.default_rng([self.seed, 4]), SHOWN_STEPS)]

    def measure(self) -> Report:
        rng = np.random.default_rng([self.seed, 6, self.agent.steps])  # new starts in each round
        return estimate_return(self.env, self.agent.policy, rng)

    def fingerprint(self) -> list[float]:
        return [*self.agent.actor.parameters()][-1].tolist()


def _distinct(clips: list[Clip], frames: int) -> list[Clip]:
    return [clip for clip in dict.fromkeys(clips) if len(clip) == frames]
