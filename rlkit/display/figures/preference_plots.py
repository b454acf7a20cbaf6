"""Pictures of what preference learning has learned: a dynamics model, and a reward."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlkit.core.validate import finite_array
from rlkit.display.pictures import BLACK, BLUE, GREY, RED, Picture, picture, plain, subplots
from rlkit.envs.cartpole import THETA_LIMIT, X_LIMIT

POSITION, ANGLE = "cart position x (m)", "pole angle θ (degrees)"


def model_and_real(real: np.ndarray, simulated: np.ndarray, *, title: str) -> Picture:
    """Position and angle over time, for real obs [T, 4] and each member's obs [members, T, 4]."""
    real = finite_array("real", real, (None, 4))
    simulated = finite_array("simulated", simulated, (None, None, 4))
    figure, axes = subplots(2, size=(9, 3.4))
    for ax, column, unit, name in zip(
        axes, (0, 2), (1, 180 / np.pi), (POSITION, ANGLE), strict=True
    ):
        members = ax.plot(unit * simulated[..., column].T, c=BLUE, lw=1.2, alpha=0.7)
        (truth,) = ax.plot(unit * real[:, column], c=BLACK, ls="--", lw=1.8)
        ax.set(xlabel="step", ylabel=name)
    names = ["the real environment", "the model's members"]
    figure.legend([truth, members[0]], names, loc="outside lower center", ncols=2, frameon=False)
    return picture(figure, title, "Cart position and pole angle at each step, real and simulated.")


def reward_slices(rewards: Mapping[str, Any], *, title: str) -> Picture:
    """A column for each reward ensemble: its reward along the track, and across angles."""
    figure, axes = subplots(len(rewards), 2, size=(2.5 + 2.2 * len(rewards), 5), sharey="row")
    rows = [(0, X_LIMIT, 1.0, POSITION), (2, THETA_LIMIT, 180 / np.pi, ANGLE)]
    for row, (column, limit, unit, label) in enumerate(rows):
        obs = np.zeros((41, 4), np.float32)
        obs[:, column] = np.linspace(-limit, limit, len(obs))
        own = axes[row * len(rewards) : (row + 1) * len(rewards)]
        for ax, (name, reward) in zip(own, rewards.items(), strict=True):
            each = np.array([reward.member(i)(obs) for i in range(reward.members)])
            each -= each[:, len(obs) // 2, None]  # answers say nothing about a constant
            members = ax.plot(unit * obs[:, column], each.T, c=BLUE, lw=0.8, alpha=0.4)
            (mean,) = ax.plot(unit * obs[:, column], each.mean(axis=0), c=RED, lw=2.5)
            ax.set(xlabel=label, title="" if row else plain(name))
        own[0].set_ylabel("learned reward")
    names = ["one member", "the ensemble's mean"]
    figure.legend([members[0], mean], names, loc="outside lower center", ncols=2, frameon=False)
    contents = f"Learned reward against cart position and pole angle, for {', '.join(rewards)}."
    return picture(figure, title, contents)


def cart_paths(episodes: Mapping[str, Any], *, title: str) -> Picture:
    """The cart's position over time, in a colour for each named list of episodes."""
    figure, (ax,) = subplots()
    for (name, played), colour, style in zip(
        episodes.items(), (BLUE, RED), ("-", "--"), strict=True
    ):
        for i, episode in enumerate(played):
            label = None if i else plain(name)
            ax.plot(episode.obs[:, 0], c=colour, ls=style, lw=1.2, alpha=0.7, label=label)
    ax.axhline(X_LIMIT, c=GREY, lw=1, ls=":", label="ends of the track")
    ax.axhline(-X_LIMIT, c=GREY, lw=1, ls=":")
    ax.set(xlabel="step", ylabel=POSITION)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return picture(figure, title, f"Cart position at each step, for {' and '.join(episodes)}.")
