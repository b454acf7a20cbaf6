"""Learning the value of each action from experience."""

from rlkit.qlearning.config import DQNConfig
from rlkit.qlearning.dqn import DQN
from rlkit.qlearning.presets import PRESETS

__all__ = ["DQN", "PRESETS", "DQNConfig"]
