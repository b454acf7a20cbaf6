"""The charts that many lessons share. Each takes a tidy table, and a title stating the finding."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from rlkit.core.stats import iqm, summarize
from rlkit.display.pictures import BLUE, GREY, RED, Picture, picture, plain, subplots

STATISTICS = {"iqm": "interquartile mean"}
LINES = ["-", "--", "-.", (0, (4, 1, 1, 1, 1, 1))]  # dots alone are kept for a level


def curves(
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str | None = None,
    *,
    title: str,
    xlabel: str | None = None,
    ylabel: str | None = None,
    levels: Mapping[str, float] | None = None,
    panels: str | None = None,
    statistic: Callable[..., Any] = iqm,
    log: str = "",
) -> Picture:
    """`y` against `x`: a line for each value of `by`, and a panel for each value of `panels`.

    Where the table has several seeds, a line is `statistic` over them, with its 95% band.
    `levels` are named horizontal lines. `log` holds the axes, "x" and "y", to draw in log scale.
    """
    ticks = None
    if table[x].isna().any():  # a setting of None has no place on a number line
        place, ticks = table[x].factorize(sort=True, use_na_sentinel=False)
        table = table.assign(**{x: place})
    parts = _groups(table, panels)
    figure, axes = subplots(len(parts), size=(4.5 + 3.5 * min(len(parts), 1.5), 3.8), sharey=True)
    names, seeds = list(_groups(table, by)), 1
    for ax, (panel, part) in zip(axes, parts.items(), strict=True):
        lines = _groups(part, by)
        for name, style in zip(names, cycle(LINES)):
            line = summarize(lines[name], y, x, statistic).sort_index() if name in lines else None
            if line is None:
                ax.plot([], [], ls=style, label=plain(name))  # keeps colours alike across panels
                continue
            marker = "o" if len(line) <= 15 else None
            (drawn,) = ax.plot(line.iloc[:, 0], ls=style, marker=marker, ms=4, label=plain(name))
            ax.fill_between(
                line.index, line.low, line.high, color=drawn.get_color(), alpha=0.18, lw=0
            )
            seeds = max(seeds, line.runs.max())
        for (name, level), dashes in zip(
            (levels or {}).items(), cycle([(1, 2), (6, 3), (8, 2, 1, 2)])
        ):
            ax.axhline(level, color=GREY, lw=1, dashes=dashes, label=plain(name))
        ax.set(xlabel=xlabel or x, title=plain(panel))
        if ticks is not None:
            ax.set_xticks(range(len(ticks)), [plain(_label(tick)) for tick in ticks])
        elif "x" in log:
            ax.set_xscale("log")
            ax.xaxis.set_major_formatter(ScalarFormatter())
        elif pd.api.types.is_integer_dtype(table[x]):  # a count has no tick at 2.5
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        if "y" in log:
            ax.set_yscale("log")
    axes[0].set_ylabel(ylabel or y)
    if by or levels:
        axes[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    if seeds > 1:
        figure.supxlabel(
            f"Line: {_name(statistic)} of {seeds} seeds. Band: 95% bootstrap interval.", size=9
        )
    drawn_for = f", for {', '.join(names)}" if by else ""
    return picture(figure, title, f"Line chart of {ylabel or y} against {xlabel or x}{drawn_for}.")


def dots(
    table: pd.DataFrame,
    value: str,
    by: str,
    *,
    title: str,
    xlabel: str | None = None,
    levels: Mapping[str, float] | None = None,
    statistic: Callable[..., Any] = iqm,
) -> Picture:
    """A dot for each run, in a row for each value of `by`, over `statistic` and its interval."""
    groups, summary = _groups(table, by), summarize(table, value, by, statistic)
    figure, (ax,) = subplots(size=(8, 1.7 + 0.5 * len(groups)))
    for row, runs in enumerate(groups.values()):
        ax.plot(
            runs[value], row + np.linspace(-0.25, 0.05, len(runs)), "o", c=BLUE, ms=5, alpha=0.55
        )
        centre, low, high, _ = summary.iloc[row]
        ax.plot([low, high], [row + 0.25] * 2, c=RED, lw=2.5)
        ax.plot(centre, row + 0.25, "D", c=RED, ms=6)
    for name, level in (levels or {}).items():
        ax.axvline(level, color=GREY, lw=1, ls=":")
        ax.text(
            level,
            1,
            plain(name),
            transform=ax.get_xaxis_transform(),
            ha="center",
            va="bottom",
            c=GREY,
        )
    ax.set_yticks(range(len(groups)), [plain(name) for name in groups])
    ax.set(xlabel=xlabel or value, ylim=(len(groups) - 0.4, -0.5))
    figure.supxlabel(
        f"Dot: one run. Diamond and bar: {_name(statistic)}, 95% bootstrap interval.", size=9
    )
    centres = zip(groups, summary.iloc[:, 0], strict=True)
    found = "; ".join(f"{name}: {centre:.3g}" for name, centre in centres)
    return picture(figure, title, f"Dot plot of {xlabel or value}. {found}.")


def histograms(
    samples: Mapping[str, Any], *, title: str, xlabel: str, ylabel: str, bins: Any = 30
) -> Picture:
    """How the values in each sample are spread, as shares of that sample, on common bins."""
    figure, (ax,) = subplots()
    edges = np.histogram_bin_edges(np.concatenate([np.ravel(v) for v in samples.values()]), bins)
    for (name, values), style in zip(samples.items(), cycle(["-", "--", ":"])):
        share = np.histogram(values, edges)[0] / np.size(values)
        outline = ax.stairs(share, edges, lw=2, ls=style, label=plain(name))
        ax.stairs(share, edges, fill=True, alpha=0.15, color=outline.get_edgecolor())
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.legend(frameon=False)
    return picture(figure, title, f"Histograms of {xlabel}, for {', '.join(samples)}.")


def bars(values: pd.Series | pd.DataFrame, *, title: str, ylabel: str) -> Picture:
    """A bar for each entry of a series, or a cluster of them for each row of a table."""
    table = pd.DataFrame(values)
    figure, (ax,) = subplots(size=(8, 3.8))
    places, width = np.arange(len(table)), 0.8 / table.shape[1]
    for i, (name, hatch) in enumerate(zip(table, cycle(["", "//", "..", "xx"]))):
        look = {"label": plain(name), "hatch": hatch, "edgecolor": "white"}
        ax.bar(places - 0.4 + (i + 0.5) * width, table[name], width, **look)
    ax.set_xticks(places, [*map(plain, table.index)], rotation=90 * (len(table) > 10), size=11)
    ax.axhline(0, c=GREY, lw=1)
    ax.set(ylabel=ylabel, xmargin=0.01)
    if table.shape[1] > 1:
        ax.legend(frameon=False)
    rows = (f"{row}: {', '.join(f'{x:.2f}' for x in each)}" for row, each in table.iterrows())
    named = f", for {', '.join(map(str, table))}" if table.shape[1] > 1 else ""
    return picture(figure, title, f"Bar chart of {ylabel}{named}. {'; '.join(rows)}.")


def _groups(table: pd.DataFrame, by: str | None) -> dict[str, pd.DataFrame]:
    if not by:
        return {"": table}
    groups = table.groupby(by, sort=False, dropna=False)
    return {_label(name): part for name, part in groups}


def _label(setting: Any) -> str:
    """pandas turns a setting of None into NaN."""
    return "None" if pd.isna(setting) is True else str(setting)


def _name(statistic: Callable[..., Any]) -> str:
    return STATISTICS.get(statistic.__name__, statistic.__name__)
