"""Which picture a task gets: a drawing of its own, a film of what it renders, or its numbers.

This is the only file that tells one task from another in order to draw it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rlkit.core.environments import EnvSource, make_env
from rlkit.core.policies import Policy
from rlkit.core.pool import SubEnv
from rlkit.core.spaces import as_actions, stack
from rlkit.core.validate import finite_array, positive, whole_number
from rlkit.display.clips import cartpole_clip, line_clip, pendulum_clip
from rlkit.display.films import film, frame, rendering, replay
from rlkit.display.games import GridGame, KartGame, RenderedGame
from rlkit.display.hopper_clips import hopper_clip
from rlkit.display.kart_clips import kart_clip
from rlkit.display.pictures import Picture
from rlkit.envs.cartpole import fallen, is_cartpole
from rlkit.envs.gridworld import GridWorld
from rlkit.envs.hopper import Hopper, is_hopper
from rlkit.envs.kart import Kart
from rlkit.envs.kart_laps import is_kart
from rlkit.envs.tasks import Task

MAX_STEPS = 2000
BY_ID: dict[str, Callable[[np.ndarray], Picture]] = {
    "CartPole-v1": partial(cartpole_clip, speed=0.5),  # an online clip lasts only a second
    "Pendulum-v1": pendulum_clip,
}
# The course's own tasks have drawings, which are sharper and far smaller than a film.
BY_CLASS: dict[type, Callable[[Any, float], Picture]] = {Kart: kart_clip, Hopper: hopper_clip}


def draw_clip(clip: Any, source: EnvSource | Task | None = None) -> Picture:
    """A clip to be judged. Its `source` is an environment, a `Task` of recordings, or unknown."""
    obs = finite_array("A clip's obs", clip.obs, (None, None))
    if is_kart(obs):
        return kart_clip(obs)
    if is_hopper(obs):
        return hopper_clip(obs, speed=0.7)  # at full speed, a double flip is hard to follow
    if source is None:
        return cartpole_clip(obs) if is_cartpole(obs.shape[1:]) else line_clip(obs)
    if isinstance(source, Task):
        if source.ended is fallen:
            return cartpole_clip(obs)
        return line_clip(obs, scaled=(obs - source.centre) / source.scale)
    if isinstance(source, str) and source in BY_ID:
        return BY_ID[source](obs)
    return replay(source, clip)


def clip(
    env: EnvSource, policy: Policy, seed: int = 0, *, max_steps: int = 500, speed: float = 1.0
) -> Picture:
    """One episode of `policy`, or its first `max_steps` steps, playing in a loop."""
    if whole_number("max_steps", max_steps) > MAX_STEPS:
        raise ValueError(f"A clip is limited to {MAX_STEPS:,} steps, not {max_steps:,}.")
    positive("speed", speed)
    with make_env(env, whole_number("seed", seed, least=0)) as made:
        draw = next((BY_CLASS[kind] for kind in BY_CLASS if isinstance(made.unwrapped, kind)), None)
    with make_env(env, seed) if draw else rendering(env, seed) as made:
        sub_env = SubEnv(0, made, np.random.default_rng(seed))
        sub_env.observe()
        inner: Any = made.unwrapped  # its observations are as they were before any wrapper
        look: Callable[[], Any] = inner.observation if draw else partial(frame, made)
        frames, steps = [look()], []
        while sub_env.obs is not None and len(frames) <= max_steps:
            answer = policy(stack([sub_env.obs]))
            (action,) = as_actions("The policy's answer", answer, (1,), made.action_space)
            steps.append(sub_env.step(action))
            frames.append(look())
    return draw(frames, speed) if draw else film(made, frames, steps, speed)


def game_of(world: EnvSource, seed: int) -> GridGame | RenderedGame:
    """The kind of game that draws this world best."""
    if isinstance(world, GridWorld):
        return GridGame(world, seed)
    game = RenderedGame(world, seed)
    made, inner = game.world, game.world.unwrapped
    unchanged = (
        made.observation_space is inner.observation_space
        and made.action_space is inner.action_space
    )
    return KartGame(world, seed) if isinstance(inner, Kart) and unchanged else game
