"""A replay buffer drawn as the ring that it is."""

from collections.abc import Mapping

import numpy as np

from rlkit.display.pictures import GREY, ORANGE, SKY, Picture, picture, subplots


def rings(snapshots: Mapping[str, tuple[np.ndarray, int]], capacity: int, *, title: str) -> Picture:
    """Each snapshot is the number in each filled row, and the head. The highest is the newest."""
    figure, axes = subplots(len(snapshots), size=(9.5, 4.2))
    angles = 2 * np.pi * (np.arange(capacity) + 0.5) / capacity
    spokes = np.stack([np.sin(angles), np.cos(angles)], axis=1)
    for ax, (name, (numbers, head)) in zip(axes, snapshots.items(), strict=True):
        colours = [ORANGE if number == numbers.max() else SKY for number in numbers]
        colours += ["#e6e6e6"] * (capacity - len(numbers))
        wedge = {"width": 0.42, "edgecolor": "white"}
        ax.pie([1] * capacity, colors=colours, startangle=90, counterclock=False, wedgeprops=wedge)
        for row, spoke in enumerate(spokes):
            ax.text(*1.2 * spoke, f"row {row}", ha="center", va="center", size=9, c=GREY)
        for number, spoke in zip(numbers, spokes, strict=False):
            ax.text(*0.79 * spoke, f"{number:g}", ha="center", va="center", size=13)
        ax.annotate(
            "head",
            0.58 * spokes[head],
            (0, 0),
            ha="center",
            va="center",
            arrowprops={"arrowstyle": "->", "lw": 2},
        )
        ax.set_title(name, size=11, pad=0)
    figure.supxlabel(
        "Numbers: transitions, in order of arrival. Orange: the newest. Grey: unfilled.", size=9
    )
    held = "; ".join(
        f"{name}: {rows.tolist()}, head at {head}" for name, (rows, head) in snapshots.items()
    )
    return picture(figure, title, f"Rings of {capacity} rows. {held}.")
