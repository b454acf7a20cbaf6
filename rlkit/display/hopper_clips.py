"""The hopper's clips: animated SVG and alt text, from its observations alone."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from rlkit.core.validate import positive
from rlkit.display.pictures import BLUE, GREY, ORANGE, RED, Picture
from rlkit.envs import hopper
from rlkit.envs.hopper import ANKLE, FALLEN, HEIGHT, LEG, SECONDS_PER_STEP, SPEED

# Lengths are in centimetres, so that whole numbers are fine enough. The ground is at y = 0.
WIDTH, SKY, SOIL, STRIP = 850, 450, 24, 230
STAND = 270  # how far from the left edge the camera keeps the hopper
MARGIN, SHRUNK = 52, 0.42  # of the strip: its sides, and the size of what it shows
POSES = 13  # in the strip
PAUSE_FRAMES = 12  # the last frame is held, so that the eye can tell where the loop restarts
AFTERGLOW = 5  # steps for which a fall stays on show. Most last for only one or two
FORWARD = "#8a5a00"  # dark enough for text

# From an attribute's name and its value at each step, to the element that animates it.
Animate = Callable[[str, Iterable[Any]], str]


def hopper_clip(clip: Any, speed: float = 1.0) -> Picture:
    """Play the hopper's observations [T, 12], or anything with `.obs`, in a loop.

    A dial of its turns and a strip of its poses stay still, so that a glance can compare two clips.
    """
    obs = hopper.observations(clip)
    frames = np.minimum(np.arange(len(obs) + PAUSE_FRAMES), len(obs) - 1)
    seconds = (len(frames) - 1) * SECONDS_PER_STEP / positive("speed", speed)

    def animate(name: str, values: Iterable[Any]) -> str:
        played = ";".join(np.array([*values], str)[frames])
        timing = f'values="{played}" dur="{seconds:.3g}s" repeatCount="indefinite"'
        if name in ("translate", "rotate"):
            return f'<animateTransform attributeName="transform" type="{name}" {timing}/>'
        return f'<animate attributeName="{name}" {timing}/>'

    high = SKY + SOIL + STRIP
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="340" height="{340 * high // WIDTH}"
viewBox="0 {-SKY} {WIDTH} {high}" font-family="sans-serif" font-size="30" stroke-linejoin="round">
<defs>{_parts()}</defs><rect y="{-SKY}" width="{WIDTH}" height="{high}" fill="#f7f7f7"/>
{_scenery(obs, animate)}{_dial(obs, animate)}{_hopper(obs, animate)}{_strip(obs, animate)}</svg>"""
    return Picture(svg.encode(), describe_hopper(obs), "image/svg+xml")


def describe_hopper(clip: Any) -> str:
    """What happens in a clip of the hopper, in words."""
    obs = hopper.observations(clip)
    turns, metres = hopper.turns(obs), _travel(obs)[-1]
    fallen = len(_fallen_steps(obs)) * SECONDS_PER_STEP
    turning = f"makes {abs(turns):.2f} turns {_way(turns)}" if round(turns, 2) else "does not turn"
    place = f"{abs(metres):.1f} m {'behind' if metres < 0 else 'ahead of'} its start"
    falls = f"It falls, and its torso is on the ground for {fallen:.2f} s."
    return (
        f"In {(len(obs) - 1) * SECONDS_PER_STEP:.1f} s the hopper {turning}. Its torso gets "
        f"{obs[:, HEIGHT].max():.2f} m high, and it ends "
        f"{place if round(metres, 1) else 'where it began'}. "
        f"{falls if fallen else 'Nothing but its foot touches the ground.'}"
    )


def _way(turns: float) -> str:
    return "backward" if turns >= 0 else "forward"


def _fallen_steps(obs: np.ndarray) -> np.ndarray:
    """The first observation is from before the clip's first step, and so does not count."""
    return 1 + np.flatnonzero(obs[1:, FALLEN])


def _travel(obs: np.ndarray) -> np.ndarray:
    """The metres gained forward since the first observation."""
    return np.append(0, obs[1:, SPEED].cumsum()) * SECONDS_PER_STEP


def _whole(values: np.ndarray) -> list[int]:
    return np.round(values).astype(int).tolist()


def _pose(obs: np.ndarray) -> tuple[list[int], ...]:
    """At each step: the torso's y and degrees, the leg's length, and the foot's degrees."""
    y, leg = -100 * obs[:, HEIGHT], 100 * obs[:, LEG]
    # SVG turns clockwise. The angle is unwrapped, or each flip would seem to spin back at the top.
    degrees, ankle = -np.degrees(hopper.angles(obs)), -np.degrees(obs[:, ANKLE])
    return _whole(y), _whole(degrees), _whole(leg), _whole(ankle)


def _parts() -> str:
    """The torso, with an eye and a beak to show which way it faces, and the foot."""
    sole, tip_x, tip_y = 100 * hopper.SOLE, 100 * hopper.TIP_X, -100 * hopper.TIP_Z
    return f"""<g id="torso"><path d="M22-14L52 0 24 13Z" fill="{ORANGE}"/>
<circle r="{100 * hopper.TORSO_RADIUS:g}"/><circle cx="11" cy="-10" r="11" fill="#fff"/>
<circle cx="15" cy="-10" r="5.5" fill="#000"/></g>
<g id="foot" fill="none" stroke-width="{200 * hopper.FOOT_RADIUS:g}" stroke-linecap="round">
<path d="M{-tip_x:g} {tip_y:g}L{-sole:g} 0H{sole:g}" stroke="#333"/>
<path d="M{sole:g} 0L{tip_x:g} {tip_y:g}" stroke="{ORANGE}"/></g>"""


def _scenery(obs: np.ndarray, animate: Animate) -> str:
    """A line at each metre of height, ground that slides by, and a red flash for a fall."""
    lines = "".join(
        f'<path d="M62 {-100 * m}H530" stroke="#ddd" stroke-width="2"/>'
        f'<text x="6" y="{9 - 100 * m}" font-size="26" fill="{GREY}">{m} m</text>'
        for m in range(1, 5)
    )
    glowing = np.convolve(obs[:, FALLEN], np.ones(AFTERGLOW))[: len(obs)] > 0
    return f"""<g opacity="0">{animate("opacity", glowing.astype(int))}
<rect y="{-SKY}" width="{WIDTH}" height="{SKY}" fill="#fbdccb"/><text x="{STAND}" y="-225"
font-size="56" font-weight="bold" text-anchor="middle" fill="#a03d00">FALL</text></g>{lines}
<rect width="{WIDTH}" height="{SOIL}" fill="#b5c99a"/>
<path d="M0 {SOIL // 2}H{WIDTH}" stroke="#8aa66b" stroke-width="{SOIL}" stroke-dasharray="100">
{animate("stroke-dashoffset", _whole(100 * _travel(obs)))}</path>"""


def _hopper(obs: np.ndarray, animate: Animate) -> str:
    """Each attribute is written as it is at the start, which is what shows when nothing plays."""
    y, degrees, leg, ankle = _pose(obs)
    places, ankles = [f"{STAND},{each}" for each in y], [f"0,{each}" for each in leg]
    return f"""<g transform="translate({places[0]})">{animate("translate", places)}
<g transform="rotate({degrees[0]})">{animate("rotate", degrees)}
<line y2="{leg[0]}" stroke="{GREY}" stroke-width="12">{animate("y2", leg)}</line>
<g transform="translate({ankles[0]})">{animate("translate", ankles)}
<g transform="rotate({ankle[0]})">{animate("rotate", ankle)}<use href="#foot"/></g></g>
<use href="#torso" fill="{BLUE}"/></g></g>"""


def _dial(obs: np.ndarray, animate: Animate) -> str:
    """A spiral arrow that winds once for each net turn, a hand that follows, and the totals."""
    turns, angle = hopper.turns(obs), hopper.angles(obs)
    colour = BLUE if turns >= 0 else FORWARD
    wound = np.linspace(0, turns, 2 + int(24 * abs(turns)))
    pitch = 64 / max(abs(turns), 3)
    spiral = -1j * (100 - pitch * np.abs(wound)) * np.exp(-2j * np.pi * wound)
    points = [f"{p.real:z.0f},{p.imag:z.0f}" for p in spiral.tolist()]
    heading = -360 * turns + (180 if turns >= 0 else 0)
    down = len(_fallen_steps(obs)) * SECONDS_PER_STEP
    falls = f'<tspan fill="#a03d00" font-weight="bold">fallen for {down:.2f} s</tspan>'
    return f"""<g transform="translate(684 -320)" text-anchor="middle">
<circle r="114" fill="#fff" stroke="#ccc" stroke-width="2"/>
<path d="M0 0V-114" stroke="#999" stroke-width="4">
{animate("rotate", _whole(np.degrees(angle[0] - angle)))}</path>
<path d="M{" ".join(points)}" fill="none" stroke="{colour}" stroke-width="{pitch / 2:.1f}"/>
<path d="M0-15L24 0 0 15Z" transform="translate({points[-1]}) rotate({heading:.0f})"
fill="{colour}"/><g fill="{colour}" font-weight="bold" font-size="38">
<text y="158">{abs(turns):.1f} turns</text>
<text y="198">{_way(turns) if abs(turns) >= 0.05 else ""}</text></g>
<text y="246">{obs[:, HEIGHT].max():.1f} m high</text>
<text y="286">{falls if down else "never falls"}</text></g>"""


def _strip(obs: np.ndarray, animate: Animate) -> str:
    """The whole clip from left to right: the torso's height, some poses, and falls in red."""
    y, degrees, leg, ankle = _pose(obs)
    x = _whole(np.linspace(MARGIN, WIDTH - MARGIN, len(obs)) / SHRUNK)
    curve = " ".join(f"{a},{b}" for a, b in zip(x, y, strict=True))
    falls = "".join(f"M{x[t]} 0v-480h{x[t - 1] - x[t]}V0" for t in _fallen_steps(obs))
    poses = "".join(
        f'<g transform="translate({x[t]} {y[t]}) rotate({degrees[t]})">'
        f'<path d="M0 0V{leg[t]}" stroke="{GREY}" stroke-width="12"/>'
        f'<use href="#foot" transform="translate(0 {leg[t]}) rotate({ankle[t]})"/>'
        f'<use href="#torso" fill="{RED if obs[t, FALLEN] else BLUE}"/></g>'
        for t in np.unique(_whole(np.linspace(0, len(obs) - 1, POSES)))
    )
    return f"""<rect y="{SOIL}" width="{WIDTH}" height="{STRIP}" fill="#fff"/>
<g transform="translate(0 {SOIL + STRIP - 12}) scale({SHRUNK})">
<path d="{falls}" fill="{RED}" opacity=".45"/>
<path d="M0 6H{WIDTH / SHRUNK:.0f}" stroke="#8aa66b" stroke-width="12"/>
<path d="M{curve}" fill="none" stroke="#9cc7e0" stroke-width="10"/>{poses}
<rect y="-480" width="6" height="480" fill="{GREY}">{animate("x", x)}</rect></g>"""
