"""Whether MuJoCo can draw on this machine."""

import subprocess
import sys
from functools import cache

NO_OPENGL = (
    "MuJoCo draws with OpenGL, which could not be started here. On Linux with no screen, set the "
    "environment variable MUJOCO_GL to egl or osmesa before you start Python."
)
TRIAL = """
import mujoco
from gymnasium.envs.mujoco.mujoco_rendering import MujocoRenderer

model = mujoco.MjModel.from_xml_string("<mujoco/>")
MujocoRenderer(model, mujoco.MjData(model), width=8, height=8).render("rgb_array")
"""


@cache
def mujoco_can_draw() -> bool:
    """Tried in a process of its own, because a failure can abort Python instead of raising."""
    try:
        trial = subprocess.run([sys.executable, "-c", TRIAL], capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return trial.returncode == 0
