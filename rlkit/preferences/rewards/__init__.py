"""Rewards that are learned from comparisons: a linear model on any features, and a neural one."""

from rlkit.preferences.rewards.ensemble import RewardEnsemble
from rlkit.preferences.rewards.features import FeatureReward, TaskReward
from rlkit.preferences.rewards.neural import NeuralReward

__all__ = ["FeatureReward", "NeuralReward", "RewardEnsemble", "TaskReward"]
