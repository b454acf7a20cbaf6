"""The kart's clips: animated SVG and alt text, from its observations alone."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

from rlkit.core.validate import positive
from rlkit.display.pictures import BLUE, GREY, ORANGE, RED, SKY, Picture
from rlkit.envs.kart import SECONDS_PER_STEP, TOP_SPEED
from rlkit.envs.kart_laps import Route, route
from rlkit.envs.kart_pixels import GRASS, KERB, KERB_WIDTH, PARTS, TARMAC
from rlkit.envs.tracks import CELLS, HEIGHT, ROAD, WIDTH, Track

UNITS = 10  # to the metre, so that whole numbers are fine enough
RIGHT, BOTTOM = WIDTH * UNITS // 2, HEIGHT * UNITS // 2
STRIP = 56  # the height of the key, below the field
FIELD = f'x="{-RIGHT}" y="{-BOTTOM}" width="{2 * RIGHT}" height="{2 * BOTTOM}"'
PAUSE_FRAMES = 8  # the last frame is held, so that the eye can tell where the loop restarts
TAIL = 2.8  # m behind the kart's middle. A trail from there shows a spin on the spot as a ring
STILL = 0.3  # m/s, or radians a second: any less looks like standing still

# From an attribute's name and its value in each frame, to the element that animates it.
Animate = Callable[[str, Iterable[str]], str]


def kart_clip(clip: Any, speed: float = 1.0) -> Picture:
    """Play the kart's observations [T, 7], or anything with `.obs`, in a loop.

    The whole route shows faintly from the first frame, so that a glance can compare two clips.
    """
    positive("speed", speed)
    path = route(clip)
    last = len(path.point) - 1
    frames = np.minimum(np.arange(last + 1 + PAUSE_FRAMES), last)
    return Picture(_svg(path, frames, speed, loop=True), _describe(path), "image/svg+xml")


def kart_board(clip: Any, since: int) -> Picture:
    """For a player: the steps from number `since` on are played once, and then the kart stands."""
    path = route(clip)
    svg = _svg(path, np.arange(since, len(path.point)), 1.0, loop=False)
    alt = f"The kart after {len(path.point) - 1} steps. {describe_place(clip)}"
    return Picture(svg, alt, "image/svg+xml")


def describe_kart(clip: Any) -> str:
    """What happens in a clip of the kart, in words."""
    return _describe(route(clip))


def describe_place(clip: Any) -> str:
    """How the kart stands at the end of a clip, in words."""
    now = route(getattr(clip, "obs", clip)[-1:])
    facing = f"facing {_way(np.cos(now.heading[0]))}"
    if abs(np.sin(now.heading[0])) > 0.7:
        facing = f"facing the {_side(np.sin(now.heading[0]))} wall"
    lane = f"against the {_side(now.offset[0])} wall" if now.at_wall[0] else _lane(now.offset[0])
    return f"It is {lane}, {facing}, at {now.speed[0]:.0f} m/s."


def _describe(path: Route) -> str:
    seconds = (len(path.point) - 1) * SECONDS_PER_STEP
    turning = np.abs(np.diff(path.angle, prepend=path.angle[0])) / SECONDS_PER_STEP
    moving = np.flatnonzero((path.speed > STILL) | (turning > STILL))
    lane, metres = _lane(path.offset.mean()), path.progress[-1]
    if not len(moving):
        return f"The kart stays parked for {seconds:.1f} s, {lane}."
    events = []
    if abs(spins := (path.heading[-1] - path.heading[0]) / (2 * np.pi)) > 0.7:
        events.append(f"spins {abs(spins):.1f} turns to the {'right' if spins > 0 else 'left'}")
    if abs(metres) >= 2:
        laps = abs(metres) / path.track.length
        events.append(f"goes {laps:.2f} laps ({abs(metres):.0f} m) {_way(metres)}")
    else:
        events.append("gets nowhere")
    text = f"In {seconds:.1f} s the kart {' and '.join(events)}. "
    text += f"On average it does {path.speed.mean():.0f} m/s, {lane}. "
    hits = {0: "never touches a wall", 1: "hits a wall once", 2: "hits a wall twice"}
    text += f"It {hits.get(path.wall_hits, f'hits a wall {path.wall_hits} times')}"
    if (scraping := path.at_wall[1:].sum() * SECONDS_PER_STEP) >= 1:
        text += f", scraping for {scraping:.1f} s"
    if (parked := seconds - moving[-1] * SECONDS_PER_STEP) >= 0.5:
        text += f", and is parked for the last {parked:.1f} s"
    return f"{text}."


def _way(gain: float) -> str:
    return "clockwise" if gain >= 0 else "anticlockwise"


def _side(offset: float) -> str:
    return "inner" if offset > 0 else "outer"


def _lane(offset: float) -> str:
    return "in the middle of the road" if abs(offset) < 1 / 3 else f"in the {_side(offset)} lane"


def _svg(path: Route, frames: np.ndarray, speed: float, loop: bool) -> bytes:
    """Every attribute is written as it is at the end, which is what shows when nothing plays."""
    repeats = "indefinite" if loop else "1"
    timing = f'dur="{(len(frames) - 1) * SECONDS_PER_STEP / speed:.3g}s" repeatCount="{repeats}"'

    def animate(name: str, values: Iterable[str]) -> str:
        if len(frames) < 2:
            return ""
        played = ";".join(np.array(list(values))[frames])
        if name in ("translate", "rotate"):
            kind = f'animateTransform attributeName="transform" type="{name}"'
            return f'<{kind} values="{played}" {timing}/>'
        return f'<animate attributeName="{name}" values="{played}" {timing}/>'

    wide, high = 2 * RIGHT, 2 * BOTTOM + STRIP
    return f"""<svg xmlns="http://www.w3.org/2000/svg" width="340" height="{340 * high // wide}"
viewBox="{-RIGHT} {-BOTTOM} {wide} {high}" font-family="sans-serif" font-size="23"
stroke-linejoin="round">{_scenery(path.track)}{_trail(path, animate)}{_kart(path, animate)}
{_key(path, animate)}{_clock(path, animate) if loop else ""}</svg>""".encode()


@cache
def _scenery(track: Track) -> str:
    def stroke(colour: str, metres: float, dash: float = 0) -> str:
        # A whole number of dashes fits the lap, so that no seam shows.
        dashes = dash and UNITS * track.length / (2 * round(track.length / dash / 2))
        pattern = f' stroke-dasharray="{dashes:.2f}"' if dash else ""
        return f'<use href="#road" stroke="{colour}" stroke-width="{metres * UNITS:g}"{pattern}/>'

    # Each point steers a curve between two midpoints, which rounds off the corners.
    points = track.centre[:: CELLS // 64]
    middles = _pairs((points + np.roll(points, -1)) / 2)
    curves = " ".join(f"{p} {m}" for p, m in zip(_pairs(points), middles, strict=True))
    kerbs, half = 2 * (ROAD + KERB_WIDTH), ROAD * UNITS
    line = f"translate({_pairs(points)[0]}) rotate({np.angle(track.forward[0], deg=True):.0f})"
    return f"""<rect {FIELD} fill="{GRASS}"/>
<defs><path id="road" d="M{middles[-1]}Q{curves}Z" fill="none"/></defs>
{stroke("#fff", kerbs)}{stroke(KERB, kerbs, 2.2)}{stroke(TARMAC, 2 * ROAD)}
{stroke("#858d99", 0.25, 2.2)}
<path transform="{line}" d="M-5 {-half:g}V{half:g}M6 {half:g}V{-half:g}"
stroke="#fff" stroke-width="11" stroke-dasharray="11" opacity=".8"/>"""


def _trail(path: Route, animate: Animate) -> str:
    """Coloured by the way that the kart faced. A mask lights up the part that has been driven."""
    tail = np.round((path.point - TAIL * np.exp(1j * path.angle)) * UNITS) / UNITS
    points, clockwise = _pairs(tail), np.cos(path.heading) >= 0
    changes = [0, *np.flatnonzero(np.diff(clockwise)) + 1, len(points)]
    runs = "".join(
        f'<path d="M{" ".join(points[max(a - 1, 0) : b])}" '
        f'stroke="{SKY if clockwise[a] else ORANGE}"/>'
        for a, b in zip(changes, changes[1:], strict=False)
    )
    driven = np.append(0, np.abs(np.diff(tail)).cumsum()) * UNITS
    left = (f"{driven[-1] - each:.0f}" for each in driven)
    bursts = "".join(map(_burst, _pairs(path.dents)))
    spikes = np.exp(2j * np.pi * np.arange(14) / 14) * np.tile([1.9, 0.9], 7)
    return f"""<defs><path id="hit" d="M{" ".join(_pairs(spikes))}Z" fill="{RED}" stroke="#fff"
stroke-width="3"/></defs><g fill="none" stroke-linecap="round">
<mask id="lit" maskUnits="userSpaceOnUse" {FIELD}><rect {FIELD} fill="#fff" opacity=".6"/>
<path d="M{" ".join(points)}" stroke="#fff" stroke-width="20"
stroke-dasharray="{driven[-1]:.0f} {driven[-1] + 99:.0f}">{animate("stroke-dashoffset", left)}
</path></mask><g mask="url(#lit)" stroke-width="14">{runs}</g></g>{bursts}"""


def _kart(path: Route, animate: Animate) -> str:
    places, degrees = _pairs(path.point), [f"{d:.0f}" for d in np.degrees(path.angle)]
    glow = [".85" if hit else "0" for hit in path.at_wall]
    ring = f'fill="none" stroke="{RED}" stroke-width="6"'  # a disc would hide a beginner's trail
    parts = "".join(
        f'<path d="M{" ".join(_pairs(np.array(corners)))}Z" fill="{colour}"/>'
        for colour, corners in PARTS
    )
    return f"""<g transform="translate({places[-1]})">{animate("translate", places)}
<circle r="38" {ring} opacity="{glow[-1]}">{animate("opacity", glow)}</circle>
<g transform="rotate({degrees[-1]})">{animate("rotate", degrees)}
<circle r="33" fill="#fff" opacity=".22"/><g stroke="#000" stroke-width="2">{parts}</g></g></g>"""


def _key(path: Route, animate: Animate) -> str:
    """What the colours mean, and a speedometer."""
    gauge = [f"{110 * speed / TOP_SPEED:.0f}" for speed in path.speed]
    return f"""<g transform="translate({-RIGHT} {BOTTOM})">
<rect width="{2 * RIGHT}" height="{STRIP}" fill="#f7f7f7"/>
<g stroke-width="13" stroke-linecap="round"><path d="M18 25h16" stroke="{SKY}"/>
<path d="M188 25h16" stroke="{ORANGE}"/></g>{_burst("418,25")}
<text x="48" y="33">clockwise</text><text x="218" y="33">anticlockwise</text>
<text x="440" y="33">wall</text><text x="590" y="33" text-anchor="end">speed</text>
<rect x="598" y="16" width="110" height="18" fill="#d4d4d4"/>
<rect x="598" y="16" width="{gauge[-1]}" height="18" fill="{BLUE}">{animate("width", gauge)}</rect>
</g>"""


def _clock(path: Route, animate: Animate) -> str:
    """A bar along the bottom, for the time that has passed."""
    grows = animate("width", (f"{x:.0f}" for x in np.linspace(0, 2 * RIGHT, len(path.point))))
    return f'<rect x="{-RIGHT}" y="{BOTTOM + STRIP - 8}" height="8" fill="{GREY}">{grows}</rect>'


def _burst(place: str) -> str:
    return f'<use href="#hit" transform="translate({place})"/>'


def _pairs(points: np.ndarray) -> list[str]:
    return [f"{p.real:z.0f},{p.imag:z.0f}" for p in (points * UNITS).tolist()]
