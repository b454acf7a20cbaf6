"""How well a policy agrees with demonstrations, overall and action by action."""

from contextlib import suppress

import numpy as np
import pandas as pd

from rlkit.core.policies import Policy
from rlkit.core.spaces import as_given
from rlkit.core.validate import action_array, finite_array
from rlkit.imitation.demos import Demos

MAX_ACTIONS = 1000
TOLERANCE = 0.05  # a Box action agrees if it is within this share of the range that was shown


def accuracy(policy: Policy, demos: Demos) -> float:
    """The share of rows in which the policy does what the teacher did."""
    if demos.continuous:
        near = np.abs(_misses(policy, demos)) <= TOLERANCE * np.ptp(demos.action, axis=0) + 1e-6
        return float(near.reshape(len(demos), -1).all(axis=1).mean())
    return float(np.mean(_choices(policy, demos) == demos.action))


def action_error(policy: Policy, demos: Demos) -> float:
    """For Box actions: the root mean square of the policy's action less the teacher's."""
    if not demos.continuous:
        raise ValueError("These actions are one of a few, and have no distance. Use accuracy.")
    return float(np.sqrt(np.mean(_misses(policy, demos) ** 2)))


def confusion_matrix(policy: Policy, demos: Demos, n_actions: int | None = None) -> np.ndarray:
    """Counts [A, A]: entry (i, j) is how often the teacher took action i and the policy j.

    Give `n_actions` if the last actions might occur on neither side.
    """
    chosen = _choices(policy, demos, n_actions)
    taught = action_array("demos.action", demos.action, (None,), n_actions)
    n = n_actions or int(max(chosen.max(), taught.max())) + 1
    if n > MAX_ACTIONS:
        raise ValueError(f"A confusion matrix is limited to {MAX_ACTIONS:,} actions, not {n:,}.")
    return np.bincount(taught * n + chosen, minlength=n * n).reshape(n, n)


def recall(confusion: np.ndarray) -> np.ndarray:
    """For each action [A]: of the times that the teacher took it, the share that the policy did.

    It is NaN for an action that the teacher never took.
    """
    with np.errstate(invalid="ignore"):
        return np.diag(confusion) / confusion.sum(axis=1)


def precision(confusion: np.ndarray) -> np.ndarray:
    """For each action [A]: of the times that the policy took it, the share that the teacher did.

    It is NaN for an action that the policy never took.
    """
    return recall(confusion.T)


def action_report(policy: Policy, demos: Demos, n_actions: int | None = None) -> pd.DataFrame:
    """For each action: how many rows show it, and the policy's precision and recall."""
    counts = confusion_matrix(policy, demos, n_actions)
    columns = {"rows": counts.sum(axis=1), "precision": precision(counts), "recall": recall(counts)}
    return pd.DataFrame(columns).rename_axis("action")


def _choices(policy: Policy, demos: Demos, n_actions: int | None = None) -> np.ndarray:
    if demos.continuous:
        raise ValueError("Box actions cannot be counted one by one. Use accuracy or action_error.")
    return action_array("The policy's answer", _answers(policy, demos), (len(demos),), n_actions)


def _misses(policy: Policy, demos: Demos) -> np.ndarray:
    answers = finite_array("The policy's answer", _answers(policy, demos), demos.action.shape)
    return answers - demos.action


def _answers(policy: Policy, demos: Demos) -> np.ndarray:
    """A clone knows its columns by name, and gets them in its own order."""
    clone = getattr(policy, "__self__", None)
    if isinstance(learned := getattr(clone, "demos", None), Demos):
        return policy(demos.in_order_of(learned).obs)
    if demos.space is not None:
        with suppress(IndexError, ValueError):  # else the policy was written for flat rows
            return policy(as_given(demos.obs, demos.space))
    return policy(demos.obs)
