"""Figures for the lessons on cloning."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rlkit.core.experience import Episode
from rlkit.core.policies import Policy
from rlkit.display.pictures import BLACK, BLUE, GREY, RED, SKY, Picture, picture, plain, subplots
from rlkit.envs.cartpole import X_LIMIT


def confusions(
    matrices: Mapping[str, np.ndarray], actions: Sequence[str], *, title: str
) -> Picture:
    """Confusion matrices side by side. The shade is a count's share of its row."""
    figure, axes = subplots(len(matrices), size=(1.5 + 3.7 * len(matrices), 3.9), sharey=True)
    names = [plain(name) for name in actions]
    for ax, (name, counts) in zip(axes, matrices.items(), strict=True):
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        ax.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 0.55 else BLACK
            ax.text(column, row, f"{count:,}", ha="center", va="center", c=ink, size=12)
        ax.set_xticks(range(len(names)), names)
        ax.set_yticks(range(len(names)), names)
        ax.set(xlabel="the clone's action", title=plain(name))
    axes[0].set_ylabel("the expert's action")
    counted = "; ".join(f"{name}: {counts.tolist()}" for name, counts in matrices.items())
    return picture(figure, title, f"Confusion matrices of {', '.join(actions)}. {counted}.")


def decisions(policies: Mapping[str, Policy], seen: np.ndarray, *, title: str) -> Picture:
    """What CartPole policies do at each angle and angular velocity, with the cart still at 0.

    The observations `seen` [N, 4] are drawn on top.
    """
    theta, speed = np.meshgrid(np.linspace(-0.2, 0.2, 160), np.linspace(-1.5, 1.5, 120))
    obs = np.column_stack([np.zeros((theta.size, 2)), theta.ravel(), speed.ravel()])
    figure, axes = subplots(len(policies), size=(9, 3.9), sharey=True)
    shades = ["#c6e2f5", "#fbdccb"]
    for ax, (name, policy) in zip(axes, policies.items(), strict=True):
        pushes = np.asarray(policy(obs), int).reshape(theta.shape)
        ax.pcolormesh(theta, speed, pushes, cmap=ListedColormap(shades), vmin=0, vmax=1)
        (dots,) = ax.plot(*seen[:, 2:].T, ".", c=BLACK, ms=1.5, alpha=0.4)
        ax.set(xlabel="pole angle θ (rad)", title=plain(name), xticks=[-0.2, -0.1, 0, 0.1, 0.2])
    axes[0].set_ylabel("angular velocity (rad/s)")
    keys = [Patch(color=shades[0]), Patch(color=shades[1]), dots]
    labels = ["push left", "push right", "demonstrated state"]
    figure.legend(keys, labels, loc="outside lower center", ncols=3, frameon=False, markerscale=5)
    return picture(figure, title, f"Maps of the action taken by: {', '.join(policies)}.")


def cart_tracks(runs: Mapping[str, Sequence[Episode]], *, title: str) -> Picture:
    """The cart's position through each episode, with a cross where an episode failed."""
    figure, axes = subplots(len(runs), size=(1.5 + 3 * len(runs), 3.7), sharey=True, sharex=True)
    for ax, (name, episodes) in zip(axes, runs.items(), strict=True):
        for episode in episodes:
            ax.plot(episode.obs[:, 0], c=RED if episode.terminated else BLUE, lw=1, alpha=0.7)
            if episode.terminated:
                ax.plot(len(episode), episode.obs[-1, 0], "x", c=BLACK)
        for edge in (-X_LIMIT, X_LIMIT):
            ax.axhline(edge, c=GREY, ls=":")
        ax.set(xlabel="step", title=plain(name))
    axes[0].set_ylabel("cart position x (m)")
    keys = [Line2D([], [], c=BLUE), Line2D([], [], c=RED, marker="x", mec=BLACK)]
    keys.append(Line2D([], [], c=GREY, ls=":"))
    labels = ["lasted", "failed", "end of the track"]
    figure.legend(keys, labels, loc="outside lower center", ncols=3, frameon=False)
    failed = (
        f"{name}: {sum(e.terminated for e in each)} of {len(each)}" for name, each in runs.items()
    )
    return picture(figure, title, f"Cart position against step. Failures: {'; '.join(failed)}.")


def mistakes(
    states: Mapping[str, np.ndarray], clone: Policy, expert: Policy, *, title: str
) -> Picture:
    """Sets of CartPole states [N, 4] by cart position and velocity, marked where the two differ."""
    figure, axes = subplots(len(states), size=(9, 4), sharey=True, sharex=True)
    for ax, (name, obs) in zip(axes, states.items(), strict=True):
        wrong = clone(obs) != expert(obs)
        # A sample, or the crosses would bury the dots and look like the majority.
        drawn = np.random.default_rng(0).permutation(len(obs)) < 1200
        keys = ax.plot(*obs[drawn & ~wrong, :2].T, ".", c=SKY, ms=3)
        keys += ax.plot(*obs[drawn & wrong, :2].T, "x", c=RED, ms=3.5, mew=0.9)
        ax.set(xlabel="cart position x (m)", title=f"{plain(name)}: {wrong.mean():.0%} wrong")
    axes[0].set_ylabel("cart velocity (m/s)")
    labels = ["the clone agrees with the expert", "it does not"]
    figure.legend(keys, labels, loc="outside lower center", ncols=2, frameon=False, markerscale=2)
    return picture(figure, title, f"Scatter plots of the clone's mistakes in: {', '.join(states)}.")
