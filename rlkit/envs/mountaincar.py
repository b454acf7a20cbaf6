"""A rule that drives Gymnasium's MountainCar up the hill, with all three of its actions.

An observation is (position, velocity). The engine is too weak to climb straight to the flag at
position 0.5, so the car has to swing. Each step pays -1, for at most 200 steps. The actions
are 0 to push left, 1 to coast and 2 to push right.
"""

import numpy as np


def mountaincar_rule(obs: np.ndarray) -> np.ndarray:
    """Push the way that the car is moving, but coast once it has the speed to reach the flag."""
    position, velocity = np.asarray(obs).T
    push = np.where(velocity < 0, 0, 2)
    return np.where((position > 0.3) & (velocity > 0.02), 1, push)


def mountaincar_continuous_rule(obs: np.ndarray) -> np.ndarray:
    """For MountainCarContinuous, whose action is a force [B, 1]: push the way that it is moving."""
    return np.where(np.asarray(obs)[:, 1:] < 0, -1.0, 1.0)
