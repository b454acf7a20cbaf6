"""Learning what to do from a judge who only ever says which of two clips is better."""

from rlkit.envs.recordings import cartpole_dataset
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.judges import cartpole_judge
from rlkit.preferences.labels import log_for, read_labels
from rlkit.preferences.offline.dataset import task_of
from rlkit.preferences.offline.dynamics import Dynamics
from rlkit.preferences.offline.elicitation import Elicitation
from rlkit.preferences.offline.reinforce import train_policy
from rlkit.preferences.online.elicitation import OnlineElicitation
from rlkit.preferences.online.reward import QuadraticReward, StepReward
from rlkit.preferences.rewards import FeatureReward, NeuralReward

__all__ = [
    "Clip",
    "Dynamics",
    "Elicitation",
    "FeatureReward",
    "Label",
    "NeuralReward",
    "OnlineElicitation",
    "QuadraticReward",
    "StepReward",
    "cartpole_dataset",
    "cartpole_judge",
    "log_for",
    "read_labels",
    "task_of",
    "train_policy",
]
