"""Small environments with each kind of observation."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

ODD = np.array([0, 1, 0, 1, 1, 0])  # the right action for each cue: no threshold gives it
NOISE = Box(-1, 1, (2,))
KINDS = {  # a space, and an observation that holds the cue
    "discrete": (Discrete(6, start=3), lambda cue, noise: cue + 3),
    "tuple": (Tuple([Discrete(6), Discrete(2)]), lambda cue, noise: (cue, int(noise[0] > 0))),
    "ragged": (Tuple([Discrete(6), NOISE]), lambda cue, noise: (cue, noise)),
    "mixed": (Tuple([Discrete(6), Box(-1, 1, ())]), lambda cue, noise: (cue, np.array(noise[0]))),
    "dict": (
        Dict(cue=Discrete(6), more=Dict(noise=NOISE)),
        lambda cue, noise: {"more": {"noise": noise}, "cue": cue},
    ),
    "nested": (
        Tuple([Tuple([Discrete(6), Discrete(2)])] * 2),
        lambda cue, noise: ((cue, 0), (0, int(noise[0] > 0))),
    ),
    "multi": (MultiDiscrete([6, 2]), lambda cue, noise: np.array([cue, noise[0] > 0], int)),
    "binary": (MultiBinary(6), lambda cue, noise: np.eye(6, dtype=np.int8)[cue]),
}


class Cue(gym.Env):
    """Three questions an episode. Each shows a cue, and pays 1 for the action that goes with it."""

    action_space = Discrete(2)

    def __init__(self, kind):
        self.observation_space, self.show = KINDS[kind]

    def ask(self):
        self.cue = int(self.np_random.integers(6))
        return self.show(self.cue, self.np_random.uniform(-1, 1, 2).astype(np.float32))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = 3
        return self.ask(), {}

    def step(self, action):
        reward, self.left = float(action == ODD[self.cue]), self.left - 1
        return self.ask(), reward, self.left == 0, False, {}

    def teacher(self, obs):
        """Reads each observation in the form in which the environment gave it."""
        space = self.observation_space
        if isinstance(space, Discrete | MultiBinary):
            return ODD[obs - 3 if isinstance(space, Discrete) else obs.argmax(axis=1)]
        return ODD[
            [np.ravel(one["cue" if isinstance(space, Dict) else 0]).astype(int)[0] for one in obs]
        ]


@pytest.fixture(params=KINDS)
def cue(request):
    return Cue(request.param)
