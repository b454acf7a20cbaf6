"""Maps of the gridworld."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from rlkit.display.pictures import COLOURS, RED, Picture, picture, plain, subplots
from rlkit.envs.gridworld import GridWorld

HALO = [withStroke(linewidth=2.5, foreground="white")]  # keeps text legible on any colour


def grid_maps(
    world: GridWorld,
    maps: Mapping[str, np.ndarray],
    *,
    title: str,
    label: str,
    arrows: Mapping[str, np.ndarray] | None = None,
    paths: Mapping[str, Sequence[np.ndarray]] | None = None,
    outline: np.ndarray | None = None,
    limits: tuple[float, float] | None = None,
    log: bool = False,
) -> Picture:
    """Maps side by side on one colour scale, named `label`. Each has a value for each state.

    NaN is drawn grey, as is 0 on a `log` scale. `arrows` (an action for each state, -1 for none)
    and `paths` (arrays of cells) are drawn on the maps of the same name. Every map gets a dashed
    box round the cells that `outline` marks.
    """
    values = {name: np.asarray(v, float)[: world.n_cells] for name, v in maps.items()}
    every = np.concatenate(list(values.values()))
    low, high = limits or (np.nanmin(every[every > 0] if log else every), np.nanmax(every))
    signed = low < 0 < high
    norm = LogNorm(low, high) if log else Normalize(low, high)
    if signed:
        norm = Normalize(-max(-low, high), max(-low, high))
    colours = colormaps["RdBu" if signed else "YlGnBu"].with_extremes(bad="#bbbbbb")
    size = (6.2, 4.6) if len(maps) == 1 else (min(3.4 * len(maps) + 1, 11), 3.9)
    figure, axes = subplots(len(maps), size=size, sharey=True)
    for ax, (name, value) in zip(axes, values.items(), strict=True):
        image = ax.imshow(value.reshape(world.size[::-1]), colours, norm, origin="lower")
        ax.set_title(plain(name), size=11)
        draw_world(ax, world)
        if outline is not None:
            corner, span = world.cells[outline].min(axis=0), np.ptp(world.cells[outline], axis=0)
            ax.add_patch(Rectangle(corner - 0.5, *span + 1, fill=False, ec=RED, ls="--", lw=2))
        actions = (arrows or {}).get(name, np.array([]))
        for (x, y), action in zip(world.cells, actions, strict=False):
            if action >= 0 and (x, y) not in world.rewards:
                ax.text(x, y, "↑↓←→"[action], ha="center", va="center", path_effects=HALO)
        for i, path in enumerate((paths or {}).get(name, [])):
            ax.plot(
                *(path + 0.06 * (i % 3 - 1)).T,
                "-o",
                markevery=[0],
                c=COLOURS[(i + 1) % 7],
                path_effects=HALO,
            )
    axes[0].set_ylabel("y (cell)")
    figure.colorbar(image, ax=axes, label=label, shrink=0.8)
    return picture(figure, title, f"Gridworld maps of {label}: {', '.join(maps)}.")


def draw_world(ax: Any, world: GridWorld) -> None:
    """Number the cells and write each reward in its place."""
    width, height = world.size
    ax.set(xticks=range(width), yticks=range(height), xlabel="x (cell)", aspect="equal")
    ax.set(xlim=(-0.5, width - 0.5), ylim=(-0.5, height - 0.5))
    ax.spines[:].set_visible(True)
    for (x, y), reward in world.rewards.items():
        ax.text(
            x,
            y,
            f"{reward:+g}",
            ha="center",
            va="center",
            size=9,
            weight="bold",
            path_effects=HALO,
            zorder=5,
        )
