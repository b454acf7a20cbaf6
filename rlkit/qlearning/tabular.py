"""Q-learning with a table, from a memory of transitions and nothing else."""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np

from rlkit.core.experience import Batch
from rlkit.core.loops import uninterrupted
from rlkit.core.validate import action_array, finite_array, fraction, whole_number


def q_learning_update(
    Q: np.ndarray,
    s: int,
    a: int,
    r: float,
    s_next: int,
    terminated: bool,
    alpha: float,
    gamma: float,
) -> float:
    """The new value of Q[s, a]: a share `alpha` of the way to the TD target (Watkins, 1989)."""
    target = r if terminated else r + gamma * Q[s_next].max()
    return Q[s, a] + alpha * (target - Q[s, a])


class TabularQ:
    """A table `Q` of `shape` (states, actions), which starts at 0 and learns by replaying `memory`.

    `index`, such as `world.index`, turns a batch of observations into state numbers. Without it
    the observations must be state numbers already.
    """

    def __init__(
        self,
        memory: Batch,
        shape: tuple[int, int],
        gamma: float,
        index: Callable[[np.ndarray], np.ndarray] = np.asarray,
        seed: int = 0,
        *,
        q_learning_update: Callable[..., float] = q_learning_update,
    ) -> None:
        if not isinstance(memory, Batch):
            raise ValueError("memory must be a Batch: transitions(episodes) or buffer.contents().")
        n_states, n_actions = (whole_number("Each size in shape", size) for size in shape)
        rows = (len(memory.action),)
        columns = (
            _states("obs", index(memory.obs), rows, n_states),
            action_array("action", memory.action, rows, n_actions),
            finite_array("reward", memory.reward, rows, float),
            _states("next_obs", index(memory.next_obs), rows, n_states),
            finite_array("terminated", memory.terminated, rows).astype(bool),
            np.broadcast_to(memory.span, rows),
        )
        # Plain Python numbers, which are quicker than NumPy's when taken one at a time.
        self.memory = list(zip(*(column.tolist() for column in columns), strict=True))
        self.Q = np.zeros((n_states, n_actions))
        self.gamma, self.update = fraction("gamma", gamma), q_learning_update
        self.rng = np.random.default_rng(seed)

    def step(self, alpha: float) -> None:
        """Replay every transition once, in a new random order, with the learning rate `alpha`."""
        if not 0 < alpha <= 1:
            raise ValueError(f"alpha must be above 0 and at most 1, not {alpha}.")
        with uninterrupted():
            Q = self.Q.copy()  # so that an error half way leaves the table as it was
            for row in self.rng.permutation(len(self.memory)).tolist():
                s, a, r, s_next, terminated, span = self.memory[row]
                gamma = self.gamma**span  # the span is 1, unless the row is an n-step transition
                Q[s, a] = _number(self.update(Q, s, a, r, s_next, terminated, alpha, gamma))
            self.Q = Q


def _states(name: str, value: np.ndarray, shape: tuple[int], n_states: int) -> np.ndarray:
    try:
        return action_array(name, value, shape, n_states)
    except ValueError:
        raise ValueError(
            f"Each {name} must give one state number, from 0 to {n_states - 1}. For a gridworld, "
            "pass index=world.index."
        ) from None


def _number(value: float) -> float:
    if not (isinstance(value, float | Real) and math.isfinite(value)):
        raise ValueError(f"q_learning_update must return one finite number, not {value!r}.")
    return value
