"""A hopper on MuJoCo, seen from the side: a round torso, a telescopic leg and a long foot.

It faces right. An action is (leg, ankle), each from -1 to 1. The leg crouches at -1 and pushes at
1, and the ankle presses the toe down at -1 and the heel at 1. An observation is twelve numbers:

    height       of the torso's centre, in metres
    cos, sin     of the torso's angle from upright. Backward is positive
    spin         how fast that angle grows, in radians a second
    fallen       1 if anything but the foot touched the ground during the step, and otherwise 0
    grounded     1 if anything at all did, and 0 in flight
    speed, rise  of the torso, forward and upward, in metres a second
    leg, ankle   the leg's length in metres, and how far the toe is raised in radians
    leg rate, ankle rate

Each rate is the mean over the step, so a motor cannot hide a movement between two observations.
The reward is the metres gained forward. It says nothing of flips, which are for a judge to teach.
"""

import math
import sys
from typing import Any

import gymnasium as gym
import numpy as np

from rlkit.core.validate import finite_array, whole_number

HEIGHT, COS, SIN, SPIN, FALLEN, GROUNDED, SPEED, RISE, LEG, ANKLE, LEG_RATE, ANKLE_RATE = range(12)
OBS_NAMES = (
    *("height", "cos", "sin", "spin", "fallen", "grounded", "speed", "rise"),
    *("leg", "ankle", "leg rate", "ankle rate"),
)
QUESTION = "Which hopper is nearer to a high backflip that lands on its foot?"
FINE = 20.0  # for a fallen step, in `backflip_score`: about what a step in mid-flip earns

SECONDS_PER_STEP = 0.04
TORSO_RADIUS, FOOT_RADIUS, LEG_AT_REST = 0.3, 0.08, 0.7  # m
SOLE, TIP_X, TIP_Z = 0.45, 0.67, 0.2  # m from the ankle: the foot is flat, and curls up at each end
TOUCHING = TORSO_RADIUS + 0.01  # a lower torso has fallen. The centimetre catches a graze

# The long, heavy foot forgives a crooked landing, and levers a fallen hopper upright again.
# A first-order integrator gets a fast spin's momentum wrong, and PPO can learn to fly on the error.
BODY = f"""
<mujoco model="rlkit hopper">
  <compiler angle="radian"/>
  <option integrator="RK4" tolerance="1e-6">
    <flag refsafe="disable" island="disable" midphase="disable"/>
  </option>
  <size memory="64K"/>
  <default>
    <joint axis="0 -1 0" solreflimit="0.01 1"/>
    <geom type="capsule" size="{FOOT_RADIUS}" conaffinity="0" friction="0.7" solref="0.01 1"/>
    <motor ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <geom name="ground" type="plane" size="0 0 1" conaffinity="1"/>
    <body name="torso">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="height" type="slide" axis="0 0 1"/>
      <joint name="angle"/>
      <geom name="torso" type="sphere" size="{TORSO_RADIUS}" mass="3" friction="1.5"/>
      <body name="foot">
        <joint name="leg" type="slide" axis="0 0 -1" range="0.35 1.1"
               springref="{LEG_AT_REST}" stiffness="2400" damping="75"/>
        <joint name="ankle" range="-0.7 0.7" stiffness="400" damping="14" armature="0.02"/>
        <geom name="sole" fromto="{-SOLE} 0 0 {SOLE} 0 0" mass="2.6"/>
        <geom name="heel" fromto="{-SOLE} 0 0 {-TIP_X} 0 {TIP_Z}" mass="0.05"/>
        <geom name="toe" fromto="{SOLE} 0 0 {TIP_X} 0 {TIP_Z}" mass="0.05"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <!-- As in a person's jump, straightening the leg also points the toe. -->
    <fixed name="push"><joint joint="leg" coef="1"/><joint joint="ankle" coef="-0.15"/></fixed>
  </tendon>
  <actuator>
    <motor name="leg" tendon="push" gear="720"/>
    <motor name="ankle" joint="ankle" gear="160"/>
  </actuator>
</mujoco>
"""
NO_EXTRA = (
    "The hopper needs MuJoCo, from the course's `physics` extra. Run this in a terminal, and then "
    f'start again:\n"{sys.executable}" -m pip install "gymnasium[mujoco]" "mujoco>=3.3.7"'
)


def import_mujoco() -> Any:
    """The `mujoco` module, or an error that says how to install it."""
    try:
        import mujoco
    except ModuleNotFoundError as error:
        raise gym.error.DependencyNotInstalled(NO_EXTRA) from error
    return mujoco


class Hopper(gym.Env):
    """One hopper. Nothing ends its episode but the time limit that `gym.make` adds.

    An action lasts for `substeps` steps of the physics. More of them give a finer simulation.
    """

    metadata = {"render_modes": []}  # `show.hopper_clip` draws it from its observations

    def __init__(self, substeps: int = 5) -> None:
        mujoco = import_mujoco()
        self.substeps = whole_number("substeps", substeps, least=5)  # with fewer it is unstable
        self.model = mujoco.MjModel.from_xml_string(BODY)
        self.model.opt.timestep = SECONDS_PER_STEP / self.substeps
        self.data = mujoco.MjData(self.model)
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        high = np.full(len(OBS_NAMES), np.inf, np.float32)
        high[[COS, SIN, FALLEN, GROUNDED]] = 1
        low = -high
        low[[FALLEN, GROUNDED]] = 0
        self.observation_space = gym.spaces.Box(low, high)
        self.obs: np.ndarray | None = None

    def reset(
        self, *, seed: int | None = None, options: dict | None = None
    ) -> tuple[np.ndarray, dict]:
        """Drop the hopper from just above the ground, not quite upright."""
        super().reset(seed=seed)
        import_mujoco().mj_resetData(self.model, self.data)
        angle, stretch, ankle = self.np_random.uniform(-0.03, 0.03, 3)
        height = LEG_AT_REST + FOOT_RADIUS + 0.06
        self.data.qpos = [0, height, angle, LEG_AT_REST + stretch, ankle]
        self.obs = _observe(self.data.qpos, np.zeros(5), fallen=False, grounded=False)
        return self.observation(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        mj_step, model, data = import_mujoco().mj_step, self.model, self.data
        self.observation()  # refuses a step before the first reset
        action = finite_array("The hopper's action [leg, ankle]", action, (2,), float)
        data.ctrl = np.minimum(np.maximum(action, -1), 1)
        pose = data.qpos  # (x, height, angle, leg, ankle), which MuJoCo changes in place
        before, fallen, grounded = pose.copy(), False, False
        for _ in range(self.substeps):
            mj_step(model, data)
            # The leg lies between the torso and the foot, so it never reaches the ground first.
            fallen = fallen or pose[1] < TOUCHING
            grounded = grounded or fallen or data.ncon > 0
        moved = pose - before
        self.obs = _observe(pose, moved / SECONDS_PER_STEP, fallen, grounded)
        return self.observation(), float(moved[0]), False, False, {}

    def observation(self) -> np.ndarray:
        """What the hopper senses now."""
        if self.obs is None:
            raise gym.error.ResetNeeded("Call reset() first, to stand the hopper up.")
        return self.obs.copy()


def _observe(pose: np.ndarray, rates: np.ndarray, fallen: bool, grounded: bool) -> np.ndarray:
    _, height, angle, leg, ankle = pose.tolist()
    speed, rise, spin, leg_rate, ankle_rate = rates.tolist()
    torso = [height, math.cos(angle), math.sin(angle), spin, fallen, grounded, speed, rise]
    return np.array([*torso, leg, ankle, leg_rate, ankle_rate], np.float32)


def backflip_score(obs: np.ndarray) -> np.ndarray:
    """How much a judge who wants clean backflips likes each step: observations [T, 12] to [T].

    Turning backward counts for more the higher it is done, and a fall is fined.
    """
    return obs[:, SPIN] * obs[:, HEIGHT] - FINE * obs[:, FALLEN]


def turns(clip: Any) -> float:
    """The backward turns, less the forward ones, in an episode, a clip or observations [T, 12]."""
    angle = angles(clip)
    return float(angle[-1] - angle[0]) / (2 * math.pi)


def clean_share(clip: Any) -> float:
    """The share of its steps in which nothing but the foot touched the ground."""
    fallen = observations(clip)[1:, FALLEN]  # the first row is from before the first step
    return 1 - float(fallen.sum()) / max(len(fallen), 1)


def angles(clip: Any) -> np.ndarray:
    """The torso's angle [T] in radians, counting on past a whole turn."""
    obs = observations(clip)
    return np.unwrap(np.arctan2(obs[:, SIN], obs[:, COS]))


def observations(clip: Any) -> np.ndarray:
    """The hopper's observations [T, 12], from an array or from anything with `.obs`."""
    obs = finite_array("A hopper's obs", getattr(clip, "obs", clip), (None, len(OBS_NAMES)), float)
    if not len(obs) or not is_hopper(obs):
        raise ValueError(
            "These are not a hopper's observations. Pass one or more as the environment gave "
            "them: not scaled, rounded or predicted."
        )
    return obs


def is_hopper(obs: np.ndarray) -> bool:
    """Whether these observations [T, D] have the hopper's columns."""
    if obs.shape[1:] != (len(OBS_NAMES),):
        return False
    on_a_circle = np.allclose(np.hypot(obs[:, COS], obs[:, SIN]), 1, atol=1e-3)
    return on_a_circle and bool(np.isin(obs[:, [FALLEN, GROUNDED]], (0, 1)).all())
