"""Look for MuJoCo, for a lesson that must also run without it."""

from gymnasium.error import DependencyNotInstalled
from IPython.display import display

from rlkit.display.pages import notice
from rlkit.display.pictures import ORANGE
from rlkit.envs.hopper import import_mujoco

GOES_ON = "Meanwhile you can do the exercises. The cells that need the hopper will do nothing."


def has_physics() -> bool:
    """Whether the `physics` extra is installed. If it is not, a notice says how to install it."""
    try:
        import_mujoco()
    except DependencyNotInstalled as error:
        display(notice("No hopper yet.", f"{error}\n{GOES_ON}", ORANGE))
        return False
    return True
