from .attempts import Attempt
from .catalogue import exercise
from .checking import check, progress
from .claims import claim
from .draws import Draw
from .earlier import bring
from .lessons import data_file
from .physics import has_physics
from .real_model import load_model
from .values import same

__all__ = [
    "Attempt",
    "Draw",
    "bring",
    "check",
    "claim",
    "data_file",
    "exercise",
    "has_physics",
    "load_model",
    "progress",
    "same",
]
