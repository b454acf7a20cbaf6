"""Clips drawn from their observations alone, with no screen, pygame or ffmpeg involved."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rlkit.core.validate import finite_array
from rlkit.display.descriptions import columns, describe_numbers
from rlkit.display.pictures import BLUE, GREEN, GREY, ORANGE, RED, Picture, picture, subplots
from rlkit.envs.cartpole import SECONDS_PER_STEP, X_LIMIT, fallen

PIXELS_PER_METRE = 58
PAUSE = 0.8  # seconds on the last frame, so that the eye can tell where the loop restarts
PENDULUM_SECONDS_PER_STEP = 0.05
UPRIGHT = 15  # degrees
NAMED_LINES, GREY_LINES = 6, 30  # at most, in a plot of a clip's numbers


def line_clip(clip: Any, scaled: np.ndarray | None = None) -> Picture:
    """A line for each observed number [T, D], or of anything with `.obs`.

    The `scaled` ones are drawn, if they are given.
    """
    obs = columns(clip) if hasattr(clip, "obs") else finite_array("A clip", clip, (None, None))
    drawn = obs if scaled is None else scaled
    figure, (ax,) = subplots(size=(3.4, 1.9))
    named = ax.plot(drawn[:, :NAMED_LINES])
    others = drawn[:, NAMED_LINES:]
    ax.plot(others[:, :: others.shape[1] // GREY_LINES + 1], c="#ccc", lw=0.7, zorder=1)
    ax.set(xlabel="step", ylabel="value")
    if scaled is not None:  # within the same limits for every clip, so that two can be compared
        ax.set(ylabel="scaled", ylim=(-3, 3))
    names = [f"obs {i}" for i in range(len(named))]
    figure.legend(
        named, names, loc="outside right upper", frameon=False, fontsize=8, handlelength=1
    )
    words = f"Over {len(obs) - 1} steps: {describe_numbers(obs)}."
    if end := getattr(clip, "ended_after", None):
        ax.axvspan(end, len(obs) - 1, color=RED, alpha=0.15)
        words += f" The episode ends at step {end}."
    return picture(figure, "", words)


def cartpole_clip(clip: Any, speed: float = 1.0) -> Picture:
    """Play CartPole observations [T, 4], or anything with `.obs`, in a loop.

    At a fall the cart stops, the pole drops and the background turns red.
    """
    obs = _observations("CartPole", clip, 4)
    down = np.logical_or.accumulate(fallen(obs))
    fall = int(down.argmax()) if down.any() else len(obs)
    frames = np.minimum(_frames(obs, SECONDS_PER_STEP), fall)
    x, degrees = obs[frames, 0] * PIXELS_PER_METRE, np.degrees(obs[frames, 2])
    since = np.arange(len(frames)) - fall
    if down.any() and abs(obs[fall, 0]) <= X_LIMIT:  # 12 degrees alone is hard to see as a fall
        degrees = np.clip(degrees * (1 + 0.5 * np.maximum(since, 0)), -90, 90)
    timing = f'dur="{len(frames) * SECONDS_PER_STEP / speed:.2f}s" repeatCount="indefinite"'

    def move(kind: str, values: Iterable[float]) -> str:
        path = ";".join(f"{value:.1f}" for value in values)
        return (
            f'<animateTransform attributeName="transform" type="{kind}" values="{path}" {timing}/>'
        )

    edge = X_LIMIT * PIXELS_PER_METRE
    what = "OFF THE TRACK" if abs(obs[frames[-1], 0]) > X_LIMIT else "FELL"
    alarm = f"""<g opacity="0"><rect x="-170" y="-120" width="340" height="160" fill="#fbdccb"/>
<text y="-100" font-size="15" font-weight="bold" fill="#a03d00">{what} at step {fall}</text>
<animate attributeName="opacity" values="0;1" keyTimes="0;{fall / len(frames):.4f}"
calcMode="discrete" {timing}/></g>"""
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="340" height="160"
viewBox="-170 -120 340 160" font-family="sans-serif" font-size="11" text-anchor="middle">
<rect x="-170" y="-120" width="340" height="160" fill="#f7f7f7"/>{alarm if down.any() else ""}
<path d="M{-edge} 9H{edge}M0 9v7" stroke="{GREY}" stroke-width="2"/>
<path d="M{-edge} -25V16M{edge} -25V16" stroke="{RED}" stroke-width="3"/>
<text x="{-edge}" y="29">-2.4 m</text><text y="29">centre</text><text x="{edge}" y="29">2.4 m</text>
<g>{move("translate", x)}<rect x="-17" y="-8" width="34" height="16" rx="3" fill="{BLUE}"/>
<rect x="-3" y="-88" width="6" height="88" rx="3" fill="{ORANGE}" stroke="#7a5400">
{move("rotate", degrees)}</rect></g>
<rect x="-170" y="36" height="4" fill="{GREY}"><animate attributeName="width" values="0;340;340"
keyTimes="0;{len(obs) / len(frames):.4f};1" {timing}/></rect></svg>"""
    return Picture(svg.encode(), describe_cartpole(obs), "image/svg+xml")


def describe_cartpole(clip: Any) -> str:
    """What happens in a CartPole clip, in words."""
    obs = _observations("CartPole", clip, 4)
    down = fallen(obs)
    last = int(down.argmax()) if down.any() else len(obs) - 1
    if not down.any():
        lean = np.degrees(np.abs(obs[:, 2]).max())
        event = f"The pole stays up for all {last} steps, leaning {lean:.0f}° at most."
    elif abs(obs[last, 0]) > X_LIMIT:
        event = f"The cart runs off the track at step {last}."
    else:
        event = f"The pole falls {'right' if obs[last, 2] > 0 else 'left'} at step {last}."
    return f"{event} The cart goes from {obs[0, 0]:+z.1f} m to {obs[last, 0]:+z.1f} m."


def pendulum_clip(clip: Any) -> Picture:
    """Play Pendulum observations [T, 3], or anything with `.obs`, in a loop."""
    obs = _observations("Pendulum", clip, 3)
    angle = np.arctan2(obs[:, 1], obs[:, 0])  # from upright, anticlockwise
    frames = _frames(obs, PENDULUM_SECONDS_PER_STEP)
    # Unwrapped, or the rod would spin the long way round each time that it passes the bottom.
    turns = ";".join(f"{degrees:.1f}" for degrees in -np.degrees(np.unwrap(angle))[frames])
    timing = f'dur="{len(frames) * PENDULUM_SECONDS_PER_STEP:.2f}s" repeatCount="indefinite"'
    x, y = 100 * np.sin(np.radians(UPRIGHT)), 100 * np.cos(np.radians(UPRIGHT))
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="240" height="230"
viewBox="-120 -120 240 230" font-family="sans-serif" font-size="11" text-anchor="middle">
<rect x="-120" y="-120" width="240" height="230" fill="#f7f7f7"/>
<path d="M0 0L{-x:.1f} {-y:.1f}A100 100 0 0 1 {x:.1f} {-y:.1f}Z" fill="{GREEN}" opacity=".2"/>
<text y="-105">upright</text><circle r="90" fill="none" stroke="#ddd"/>
<rect x="-6" y="-90" width="12" height="96" rx="6" fill="{ORANGE}" stroke="#7a5400">
<animateTransform attributeName="transform" type="rotate" values="{turns}" {timing}/></rect>
<circle r="4" fill="{BLUE}"/>
<rect x="-120" y="106" height="4" fill="{GREY}"><animate attributeName="width" values="0;240;240"
keyTimes="0;{len(obs) / len(frames):.4f};1" {timing}/></rect></svg>"""
    return Picture(svg.encode(), _describe_pendulum(np.degrees(np.abs(angle))), "image/svg+xml")


def _describe_pendulum(lean: np.ndarray) -> str:
    """What happens in a Pendulum clip, from its degrees away from upright at each step."""
    stays = np.logical_and.accumulate(lean[::-1] <= UPRIGHT).sum()
    start = f"A pendulum starts {lean[0]:.0f}° from upright"
    if stays >= 20:  # for a second, and so not just passing through
        return f"{start}, and stays up from step {len(lean) - stays} to the end."
    return f"{start}, and is not held up at the end. At its highest it is {lean.min():.0f}° away."


def _observations(task: str, clip: Any, size: int) -> np.ndarray:
    obs = finite_array(f"A {task} clip", getattr(clip, "obs", clip), (None, size))
    if not len(obs):
        raise ValueError(f"A {task} clip needs at least one observation.")
    return obs


def _frames(obs: np.ndarray, seconds_per_step: float) -> np.ndarray:
    """The step to show in each frame of a loop: every one, and then the last for a `PAUSE`."""
    held = round(PAUSE / seconds_per_step)
    return np.minimum(np.arange(len(obs) + held), len(obs) - 1)
