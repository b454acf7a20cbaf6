"""Pictures of a learned reward: along a clip, by its inputs, and where it is unsure."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlkit.display.pictures import BLUE, GREY, RED, Picture, picture, plain, subplots
from rlkit.preferences import Clip
from rlkit.preferences.online.inspection import inputs_used
from rlkit.preferences.rewards import RewardEnsemble

MOST_BARS = 15


def reward_along(reward: RewardEnsemble, clips: Mapping[str, Clip], *, title: str) -> Picture:
    """The reward at each step of each named clip, in a band that holds 80% of the members."""
    figure, axes = subplots(len(clips), size=(2.5 + 3 * len(clips), 3.3), sharey=True)
    means = []
    for ax, (name, clip) in zip(axes, clips.items(), strict=True):
        each = reward.along(clip)
        steps = np.arange(1, each.shape[1] + 1)
        band = ax.fill_between(steps, *np.percentile(each, [10, 90], axis=0), fc=BLUE, alpha=0.2)
        (mean,) = ax.plot(steps, each.mean(axis=0), c=RED, lw=2)
        level = ax.axhline(0, c=GREY, lw=1, ls=":")
        ax.set(xlabel="step", title=plain(name))
        means.append(f"{name}: {each.mean():.1f} on average")
    axes[0].set_ylabel("learned reward")
    keys = ["the members' mean", "80% of the members", "an average labelled step"]
    figure.legend([mean, band, level], keys, loc="outside lower center", ncols=3, frameon=False)
    return picture(figure, title, f"The learned reward at each step. {'; '.join(means)}.")


def reward_inputs(
    reward: RewardEnsemble,
    clips: Sequence[Clip],
    names: Sequence[str] | None = None,
    *,
    title: str,
) -> Picture:
    """A bar for how much the reward depends on each input, over the steps of these clips."""
    used = inputs_used(reward, clips, names).sort_values().tail(MOST_BARS)
    figure, (ax,) = subplots(size=(7.5, 1.3 + 0.25 * len(used)))
    ax.barh(range(len(used)), used, color=BLUE, tick_label=[plain(name) for name in used.index])
    ax.set(xlabel="how far the reward moves when this input is shuffled")
    ranked = ", ".join(f"{name} {size:.2g}" for name, size in used[::-1].items())
    return picture(figure, title, f"The reward's inputs, most important first: {ranked}.")


def reward_map(
    reward: RewardEnsemble,
    clips: Sequence[Clip],
    x: int,
    y: int,
    names: Sequence[str] | None = None,
    *,
    title: str,
) -> Picture:
    """These clips' steps, placed by inputs `x` and `y`: their reward, and the members' spread."""
    steps, _ = reward.inputs.of_clips(clips)
    live = steps.select(~steps.ended)
    each, places = reward.rewards(live).T, np.c_[live.next_obs, live.action]
    across, up = (reward.inputs.names(names)[i] for i in (x, y))
    figure, axes = subplots(2, size=(9, 3.6), sharey=True)
    panels = {"learned reward": each.mean(axis=1), "members' disagreement": each.std(axis=1)}
    words = []
    for ax, (name, values), colours in zip(axes, panels.items(), ("viridis", "magma"), strict=True):
        cells = ax.hexbin(places[:, x], places[:, y], values, gridsize=14, cmap=colours)
        figure.colorbar(cells, ax=ax)
        ax.set(xlabel=plain(across), title=name)
        top = cells.get_offsets()[cells.get_array().argmax()]
        words.append(f"The {name} is highest at {across} {top[0]:.2g} and {up} {top[1]:.2g}.")
    axes[0].set_ylabel(plain(up))
    return picture(figure, title, " ".join(words))
