"""Offline preference learning on the gridworld, where planning is exact and so is the score."""

import copy
from collections.abc import Callable, Sequence

import numpy as np

from rlkit.core.experience import Episode
from rlkit.core.loops import uninterrupted
from rlkit.core.validate import finite_array, whole_number
from rlkit.envs.gridworld import GridWorld
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.grid_task import FRAMES, cut_clips
from rlkit.preferences.offline.pessimism import GridDynamics
from rlkit.preferences.offline.queries import N_CLIPS, STRATEGIES, score_pairs
from rlkit.preferences.rewards import FeatureReward

BATCH = 5  # labels between one fit of the reward and the next
MEMBERS = 6  # each has a policy of its own, when the clips are simulated


class GridElicitation:
    """Learn a reward for each cell from `judge`, asking with one of the four query strategies.

    Of `world` it uses the size and the discount. It never sees the rules or the rewards.
    """

    def __init__(
        self,
        world: GridWorld,
        dataset: Sequence[Episode],
        judge: Callable[[Clip, Clip], float],
        strategy: str = "sim-oprl",
        seed: int = 0,
        *,
        prior: float = 0.3,
        lambda_t: float = 1.0,
        score_pairs: Callable[..., np.ndarray] = score_pairs,
    ) -> None:
        if strategy not in STRATEGIES:
            raise ValueError(f"strategy must be one of {STRATEGIES}, not {strategy!r}.")
        self.world, self.judge, self.strategy = world, judge, strategy
        self.lambda_t, self.score_pairs = lambda_t, score_pairs
        self.rng = np.random.default_rng(whole_number("seed", seed, least=0))
        self.dynamics = GridDynamics(world, dataset, seed=seed)
        self.recorded = world.index([clip.obs for clip in cut_clips(dataset, 3000, self.rng)])
        one_hot = np.eye(world.n_cells, dtype=np.float32)
        self.reward = FeatureReward(  # a feature for each cell, so the weights are the reward map
            seed,
            members=MEMBERS,
            prior=prior,
            features=lambda obs: one_hot[world.index(obs)],
            obs_size=2,
        )
        self.labels: list[Label] = []

    def step(self) -> None:
        """Ask a batch of questions, and fit the reward again."""
        with uninterrupted():
            policies = self._explorers() if self.strategy.startswith("sim") else None
            pairs = [self._choose(policies) for _ in range(BATCH)]
            labels = self.labels + [Label(a, b, self.judge(a, b), simulated=True) for a, b in pairs]
            self.reward, self.labels = copy.copy(self.reward).fit(labels), labels

    def _explorers(self) -> np.ndarray:
        """A policy [members, S] that believes each member's reward, but is wary of the dynamics."""
        members = self.reward.weights[:, None]
        return np.array([self.dynamics.plan(m, 0, self.lambda_t).argmax(axis=1) for m in members])

    def _choose(self, policies: np.ndarray | None) -> tuple[Clip, Clip]:
        states = self.rng.choice(self.recorded, N_CLIPS)
        if policies is not None:  # keep only the starts, and let the policies take it from there
            taking_turns = policies[np.arange(N_CLIPS) % len(policies)]
            states = self.dynamics.rollouts(taking_turns, states[:, 0], FRAMES, self.rng)
        a, b = self.rng.permutation(np.transpose(np.triu_indices(N_CLIPS, 1))).T
        clips, best = self.world.cells[states], 0
        if not self.strategy.endswith("uniform"):
            # No fine for u_T here: the explorers have already steered round what the model doubts.
            returns = self.reward.returns(clips)
            scores = self.score_pairs(returns[:, a], returns[:, b], np.zeros(len(a)), 0.0)
            best = int(finite_array("The result of score_pairs", scores, a.shape, float).argmax())
        return Clip(clips[a[best]]), Clip(clips[b[best]])
