"""The gridworld as a task for preferences: its clips, and an exact score for what is learned.

A clip has a fixed number of frames. If its episode ends early, the agent stays on its last cell
and goes on earning that cell's reward. That multiplies every value by 1 / (1 - gamma), so the
best policy is the same as in the world itself.
"""

from collections.abc import Callable, Sequence

import numpy as np

from rlkit.core.experience import Episode
from rlkit.core.planning import policy_values, value_iteration
from rlkit.core.validate import finite_array, positive, whole_number
from rlkit.envs.gridworld import GridWorld
from rlkit.preferences.bradley_terry import label_weights
from rlkit.preferences.comparisons import Clip
from rlkit.preferences.rewards.linear import fit_weights

FRAMES = 10


def cut_clips(
    episodes: Sequence[Episode], n: int, rng: np.random.Generator, frames: int = FRAMES
) -> list[Clip]:
    """`n` clips, each beginning at a random step of the episodes."""
    whole_number("frames", frames)
    # Nobody knows what followed a truncated episode, so a clip may not run past its end.
    starts = [
        (e, t) for e in episodes for t in range(len(e) if e.terminated else len(e) + 2 - frames)
    ]
    if not starts:
        raise ValueError(f"No episode terminates or has {frames} frames. Collect longer ones.")
    chosen = [starts[i] for i in rng.integers(len(starts), size=whole_number("n", n))]
    return [Clip(e.obs[np.minimum(t + np.arange(frames), len(e))]) for e, t in chosen]


def cell_visits(world: GridWorld, clips: Sequence[Clip]) -> np.ndarray:
    """How many frames each clip spends in each cell: [clips, cells]."""
    counts = [np.bincount(world.index(clip.obs), minlength=world.n_cells) for clip in clips]
    return np.array(counts, np.float32).reshape(len(clips), world.n_cells)


def cell_rewards(world: GridWorld) -> np.ndarray:
    """The true reward of each cell [cells]. Only judges and reports may look at it."""
    return np.array([world.rewards.get((x, y), 0.0) for x, y in world.cells.tolist()])


def clip_model(world: GridWorld) -> np.ndarray:
    """P [cells, A, cells] as the clips show it: an agent whose episode has ended stays put."""
    P, cells = world.model()[0], np.arange(world.n_cells)
    P[cells, :, cells] += P[cells, :, -1]
    return P[:-1, :, :-1]


def plan(P: np.ndarray, reward: np.ndarray, gamma: float) -> np.ndarray:
    """The best action in each state [S], for a reward that depends on the state alone [S]."""
    reward = finite_array("reward", reward, (len(P),), float)
    return value_iteration(P, np.repeat(reward[:, None], P.shape[1], axis=1), gamma).argmax(axis=1)


def policy_score(world: GridWorld, actions: np.ndarray, starts: np.ndarray | None = None) -> float:
    """The exact expected true return, on a scale from 0 (random actions) to 100 (the best).

    `actions` has an action for each cell. `starts` marks the cells to average over; by default all.
    """
    P, R = clip_model(world), np.repeat(cell_rewards(world)[:, None], world.n_actions, axis=1)
    policies = actions, np.full(R.shape, 1 / world.n_actions), plan(P, R[:, 0], world.gamma)
    got, random, best = (
        np.average(policy_values(P, R, policy, world.gamma), weights=starts) for policy in policies
    )
    return float(100 * (got - random) / (best - random))


def reward_scorer(world: GridWorld) -> Callable[[np.ndarray], float]:
    """A function from a reward [cells] to the `policy_score` of its `plan`, for many calls.

    It finds the scale once, and plans by policy iteration, which takes only a few rounds.
    """
    P, truth, cells = clip_model(world), cell_rewards(world), np.arange(world.n_cells)

    def values(moves: np.ndarray, reward: np.ndarray) -> np.ndarray:
        return np.linalg.solve(np.eye(len(cells)) - world.gamma * moves, reward)

    def true_return(reward: np.ndarray) -> float:
        actions = np.zeros_like(cells)
        while True:
            ahead = P @ values(P[cells, actions], reward)
            better = ahead.max(axis=1) - ahead[cells, actions] > 1e-12 * np.abs(ahead).max()
            if not better.any():
                return float(values(P[cells, actions], truth).mean())
            actions = np.where(better, ahead.argmax(axis=1), actions)

    random, best = float(values(P.mean(axis=1), truth).mean()), true_return(truth)

    def score(reward: np.ndarray) -> float:
        got = true_return(finite_array("reward", reward, cells.shape, float))
        return 100 * (got - random) / (best - random)

    return score


def fit_committee(
    visits_a: np.ndarray,
    visits_b: np.ndarray,
    p_a: np.ndarray,
    seed: int = 0,
    *,
    members: int = 16,
    prior: float = 0.5,
) -> np.ndarray:
    """Rewards [members, F] fitted to N labels: the clips' counts [N, F], and the answers [N].

    Each member lowers the Bradley-Terry loss with its own random weights on the labels, and has an
    L2 penalty around its own random prior mean, of size `prior`. With no labels, it is that mean.
    """
    visits_a = finite_array("visits_a", visits_a, (None, None), float)
    gaps = visits_a - finite_array("visits_b", visits_b, visits_a.shape, float)
    p_a = finite_array("p_a", p_a, (len(gaps),), float)
    if ((p_a < 0) | (p_a > 1)).any():
        raise ValueError("Each answer in p_a must be from 0 to 1.")
    positive("prior", prior)
    rng = np.random.default_rng([whole_number("seed", seed, least=0), 0])
    members = whole_number("members", members, least=2)
    prior_means = rng.normal(0, prior, (members, gaps.shape[1]))
    if not gaps.any():
        return prior_means
    importance = label_weights(len(gaps), members, seed)
    return fit_weights(gaps, p_a, prior_means, prior**2, importance=importance, start=prior_means)


def labels_to_reach(labels: np.ndarray, scores: np.ndarray, goal: float) -> float:
    """The fewest `labels` [K] at which a run's `scores` [K] reach `goal`; infinity if none do."""
    return float(np.min(np.where(scores >= goal, labels, np.inf)))
