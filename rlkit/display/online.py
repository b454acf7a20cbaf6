"""What the chooser shows of an online run: its clips, its agent, and how the teaching is going."""

from collections.abc import Callable, Sequence
from html import escape

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rlkit.core.scaling import Scaler
from rlkit.display.clips import line_clip
from rlkit.display.descriptions import columns
from rlkit.display.drawings import draw_clip
from rlkit.display.pages import notice
from rlkit.display.pictures import BLUE, GREEN, GREY, ORANGE, Picture, picture, subplots
from rlkit.preferences import Clip, OnlineElicitation
from rlkit.preferences.online.inspection import share_right
from rlkit.preferences.online.returns import LONGEST

RECENT = 10  # answers


class OnlineView:
    """Draws the clips of `run`, with `draw` if that is given, and all that goes below them."""

    def __init__(self, run: OnlineElicitation, draw: Callable[[Clip], Picture] | None) -> None:
        self.run, self._draw = run, draw
        self._not_filmed = ""
        self._round: tuple[list[Clip] | None, str] = (
            None,
            "",
        )  # it changes only with the agent

    def draw(self, clips: Sequence[Clip]) -> list[Picture]:
        """Pictures of one kind, so that they can be compared: all filmed, or all as numbers."""
        if self._draw:
            return [*map(self._draw, clips)]
        try:
            return [draw_clip(clip, self.run.env) for clip in clips]
        except Exception as error:  # whatever a task's render() raises, its clips can be judged
            self._not_filmed = str(error) or repr(error)
        scale = Scaler(np.concatenate([*map(columns, self.run.clips)]))  # the same for every clip
        return [line_clip(clip, scaled=scale(columns(clip))) for clip in clips]

    def html(self) -> str:
        """Any notices, the agent as it is now, and how well the answers were foreseen."""
        run = self.run
        if self._round[0] is not run.clips:
            self._round = run.clips, self._agent_and_plot()
        given = run.foreseen(len(run.labels) - RECENT, len(run.labels))
        recent = given[~np.isnan(given)]
        foreseen = ""
        if len(given) and not np.isnan(given[-1]):
            foreseen = f"The reward had given your last answer a probability of {given[-1]:.0%}. "
        if len(recent) >= 5:
            foreseen += (
                f"It foresaw {share_right(recent):.0%} of your last {len(recent)}. It asks what it "
                "is least sure of, so even 60% is usual: go by what the agent does."
            )
        notices = "".join(notice("Note:", text, ORANGE).markup for text in run.notices)
        if self._not_filmed:
            notices += notice("Shown as numbers.", self._not_filmed, ORANGE).markup
            self._not_filmed = ""
        style = "line-height:1.35;color:var(--jp-content-font-color1)"
        return f'<div style="{style}">{notices}<p>{foreseen}</p>{self._round[1]}</div>'

    def _agent_and_plot(self) -> str:
        table, (agent,) = self.run.measured, self.draw(self.run.learner.show())
        caption = f"<b>Your agent now,</b> trained on {table['labels'].iloc[-1]} labels."
        cells = f"{agent.html()}<br>{caption} {escape(agent.alt)}", _progress_plot(table).html()
        column = '<div style="flex:1 1 0;min-width:0;padding-right:8px">{}</div>'
        return f'<div style="display:flex">{"".join(map(column.format, cells))}</div>'


def _progress_plot(table: pd.DataFrame) -> Picture:
    """The answers foreseen in each round, and the task's own return if it pays any reward."""
    paid = table["return"].any()
    figure, axes = subplots(1, 1 + paid, size=(3.4, 2.7 if paid else 2), sharex=True)
    axes[0].plot(table["labels"], table["predicted"], "o-", c=BLUE, ms=4, clip_on=False)
    axes[0].axhline(0.5, c=GREY, lw=1, ls=":")
    axes[0].set(ylim=(0, 1), yticks=[0, 0.5, 1])
    axes[0].set_title("answers foreseen (a coin gets 50%)", size=9)
    axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    rows = table.dropna().itertuples()
    found = "; ".join(f"{row.predicted:.0%} at {row.labels} labels" for row in rows) or "none yet"
    words = f"Answers foreseen in each round: {found}."
    if paid:
        error, now = 2 * table["standard_error"], table.iloc[-1]
        axes[1].errorbar(
            table["labels"], table["return"], error, fmt="o-", c=GREEN, ms=4, capsize=2
        )
        what = f"first {LONGEST:,} steps' return" if table["unfinished"].any() else "own return"
        axes[1].set_title(f"the task's {what}\n(not learned from; ± 2 standard errors)", size=9)
        words += (
            f" The task's {what} is now {now['return']:.4g} ± {error.iloc[-1]:.2g}, over "
            f"{now['episodes']:.0f} episodes."
        )
    most = max(20, table["labels"].max())
    axes[-1].set(xlabel="labels", xlim=(-0.03 * most, 1.03 * most))
    axes[-1].xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    return picture(figure, "", words)
