"""Pictures of learned Q-values: against the exact ones, over CartPole's states, and on probes."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, LogNorm, Normalize

from rlkit.display.grids import HALO, draw_world
from rlkit.display.pictures import BLACK, BLUE, GREY, RED, Picture, picture, plain, subplots
from rlkit.envs.cartpole import THETA_LIMIT
from rlkit.envs.gridworld import GridWorld


def error_maps(
    world: GridWorld,
    visits: np.ndarray,
    errors: Mapping[str, np.ndarray],
    *,
    title: str,
    limit: float = 4,
) -> Picture:
    """Coverage beside each learner's error. `visits` and each of `errors` are [cells, actions].

    A cell shows the count of its least-tried action, and the mean of its actions' errors.
    """
    figure, axes = subplots(1 + len(errors), size=(min(5 + 3.5 * len(errors), 11), 3.7))
    least, shape = visits.min(axis=1), world.size[::-1]
    blues = colormaps["YlGnBu"].with_extremes(bad="#bbbbbb")
    image = axes[0].imshow(least.reshape(shape), blues, LogNorm(1, 100), origin="lower")
    figure.colorbar(image, ax=axes[0], label="transitions (grey: none)", shrink=0.8, format="%g")
    axes[0].set_title("least-tried action", size=11)
    axes[0].set_ylabel("y (cell)")
    for ax, (name, error) in zip(axes[1:], errors.items(), strict=True):
        by_cell = error.mean(axis=1).reshape(shape)
        image = ax.imshow(by_cell, "Oranges", Normalize(0, limit), origin="lower")
        ax.set_title(f"{plain(name)}: mean error {error.mean():.2f}", size=11)
    figure.colorbar(image, ax=axes[1:], label="error, |Q − Q*|", shrink=0.8, extend="max")
    for ax in axes:
        draw_world(ax, world)
    found = "; ".join(f"{name}: {error.mean():.2f}" for name, error in errors.items())
    return picture(figure, title, f"Gridworld maps of coverage and of error. Mean error, {found}.")


def balance_curve(history: pd.DataFrame, *, title: str) -> Picture:
    """The returns and the loss in a CartPole agent's `history`, which may still be growing."""
    figure, (left, right) = subplots(2, size=(10, 3.8), width_ratios=[3, 2])
    tests = history.dropna(subset="validation")
    left.plot(history.step, history.episode_return, ".", c=BLUE, alpha=0.5, label="while exploring")
    left.plot(tests.step, tests.validation, "-o", c=RED, label="validation, greedy")
    left.axhline(475, c=GREY, lw=1, ls=":", label="solved")
    left.set(xlabel="steps of experience", ylabel="return (steps balanced)", ylim=(0, 520))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    right.plot(history.step, history.loss, c=BLUE, lw=0.8)
    right.set(xlabel="steps of experience", ylabel="loss", ylim=(0, None))
    latest = f" The latest validation scored {tests.validation.iloc[-1]:.0f}." if len(tests) else ""
    return picture(figure, title, f"Returns and loss against steps of experience.{latest}")


def pole_maps(
    q_values: Callable[[np.ndarray], np.ndarray], visited: np.ndarray, *, title: str
) -> Picture:
    """The preferred push and the value over the pole's states, for a cart at rest in the centre.

    `visited` is observations [N, 4], drawn as dots.
    """
    theta, spin = np.meshgrid(np.linspace(-THETA_LIMIT, THETA_LIMIT, 81), np.linspace(-2, 2, 81))
    obs = np.stack([0 * theta, 0 * theta, theta, spin], axis=-1)
    q = q_values(obs.reshape(-1, 4)).reshape(*theta.shape, 2)
    gap, degrees = q[..., 1] - q[..., 0], (np.degrees(theta), np.degrees(spin))
    figure, (left, right) = subplots(2, size=(10.5, 4), sharey=True)
    left.contourf(*degrees, gap > 0, [-1, 0.5, 2], colors=["#bfdcec", "#f6d7bf"])
    for side, where in (("← push left", gap <= 0), ("push right →", gap > 0)):
        if where.any():
            x, y = (axis[where].mean() for axis in degrees)
            left.text(x, y, side, ha="center", weight="bold", path_effects=HALO, zorder=5)
    left.plot(*np.degrees(visited[:, 2:]).T, ".", c=BLACK, ms=2, alpha=0.4, scalex=False)
    left.set(title="greedy action (dots: states visited)", ylabel="angular velocity (°/s)")
    left.set_ylim(degrees[1].min(), degrees[1].max())
    image = right.contourf(*degrees, q.max(axis=-1), 12, cmap="YlGnBu")
    right.set_title("value of the better action")
    figure.colorbar(image, ax=right, label="Q")
    for ax in (left, right):
        ax.set_xlabel("angle (°, positive to the right)")
    return picture(figure, title, "Maps of action and value over angle and angular velocity.")


def probe_grid(errors: pd.DataFrame, tolerance: float, *, title: str) -> Picture:
    """Which learner (a row) fails which probe (a column), by its largest error in Q."""
    failed = ~(errors <= tolerance).to_numpy()  # so that NaN fails
    figure, (ax,) = subplots(size=(8, 1.3 + 0.55 * len(errors)))
    ax.pcolormesh(failed, cmap=ListedColormap(["#e6f0f6", "#f3b88d"]), vmin=0, vmax=1, ec="white")
    for (row, column), error in np.ndenumerate(errors.to_numpy()):
        text, weight = (f"FAIL {error:.1f}", "bold") if failed[row, column] else ("pass", "normal")
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", weight=weight)
    ax.set_xticks(np.arange(errors.shape[1]) + 0.5, [plain(name) for name in errors.columns])
    ax.set_yticks(np.arange(len(errors)) + 0.5, [plain(name) for name in errors.index])
    ax.set(xlabel="probe (a failure shows its largest error in Q)", ylabel="learner")
    ax.invert_yaxis()
    found = "; ".join(
        f"{name} fails {', '.join(map(str, errors.columns[row])) or 'none'}"
        for name, row in zip(errors.index, failed, strict=True)
    )
    return picture(figure, title, f"A grid of learners against probes: {found}.")
