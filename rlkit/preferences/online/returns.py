"""The task's own return of an agent, and how far to trust it. Nothing learns from this."""

import numpy as np

from rlkit.core.environments import EnvSource
from rlkit.core.experience import Episode
from rlkit.core.policies import Policy
from rlkit.core.rollouts import collect
from rlkit.preferences.reports import Report

STEPS = 4000  # about as many as a click can spare
FEWEST, MOST = 4, 1000  # episodes
LONGEST = 2000  # steps, since a task may have no time limit


def estimate_return(env: EnvSource, policy: Policy, rng: np.random.Generator) -> Report:
    """The mean return of as many fresh episodes as fit in `STEPS`, and its standard error.

    Every episode that begins is played out: to stop at the budget would favour the short ones.
    `unfinished` counts any that were still going after `LONGEST` steps, and were scored so far.
    """
    episodes, more = list[Episode](), FEWEST
    while more > 0:
        episodes += collect(env, policy, more, int(rng.integers(2**31)), max_steps=LONGEST + 1)
        n, steps = len(episodes), sum(map(len, episodes))
        affordable = n * STEPS // steps
        more = min(affordable, MOST, 4 * n) - n  # a few short ones must not commit us to many
    returns = np.array([episode.reward[:LONGEST].sum() for episode in episodes])
    return {
        "return": float(returns.mean()),
        "standard_error": float(returns.std(ddof=1) / np.sqrt(n)),
        "episodes": n,
        "unfinished": sum(len(episode) > LONGEST for episode in episodes),
    }
