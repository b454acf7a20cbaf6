"""Drive the gridworld with buttons. Every move is on disk before it shows."""

import copy
from functools import partial
from pathlib import Path

import ipywidgets as widgets
import numpy as np
from filelock import FileLock

from rlkit.core.experience import Episode, load_episodes, save_episodes
from rlkit.core.files import FileError, FilePath, writing
from rlkit.display.pictures import BLUE, GREY, Picture
from rlkit.display.widgets import Panel
from rlkit.envs.gridworld import ACTION_NAMES, MOVES, GridWorld

BOARD_PIXELS = 340


class Play(Panel):
    """Buttons that record a person's episodes in `path`, after any that are there already.

    The file is the whole state of the game. An episode that is under way is stored as a truncated
    one, and is taken up again by a rerun cell or a new kernel.
    """

    def __init__(self, world: GridWorld, path: FilePath, seed: int = 0) -> None:
        super().__init__()
        self.world, self.path, self.seed = copy.deepcopy(world), Path(path), seed
        self.board, self.status = widgets.HTML(), widgets.HTML()
        self.buttons = [
            widgets.Button(
                description=f"{arrow} {name.capitalize()}",
                layout={"grid_area": name, "width": "88px", "height": "44px"},
            )
            for arrow, name in zip("↑↓←→", ACTION_NAMES, strict=True)
        ]
        for action, button in enumerate(self.buttons):
            button.on_click(partial(self._clicked, action))
        areas = {"grid_template_areas": '". up ." "left down right"', "width": "290px"}
        controls = widgets.VBox(
            [widgets.GridBox(self.buttons, layout=areas), self.status, self.problem],
            layout={"width": "340px", "margin": "8px 0 0 16px"},
        )
        self.children = [widgets.HBox([self.board, controls], layout={"flex_flow": "row wrap"})]
        self._show(self.episodes)

    @property
    def episodes(self) -> list[Episode]:
        """What has been played so far, read from the file."""
        episodes = load_episodes(self.path) if self.path.exists() else []
        try:
            for episode in episodes:
                self.world.index(episode.obs)
        except ValueError:
            raise FileError(
                f"{self.path} was played in another world. Choose a new file."
            ) from None
        return episodes

    def move(self, action: int) -> None:
        """Take one step, save it, and show where it led."""
        with writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock"):  # another kernel may be playing into the same file
                episodes = self.episodes
                finished, now = self._position(episodes)
                if self._picture(now) != self.shown:
                    self._show(episodes)
                    raise RuntimeError(
                        "The game had moved on in another view. Look, and try again."
                    )
                # Seeded by the place in the game, so that a restart changes nothing.
                self.world.np_random = np.random.default_rng([self.seed, len(finished), len(now)])
                self.world.cell, self.world.steps = tuple(now.obs[-1].tolist()), len(now)
                cell, reward, terminated, _, _ = self.world.step(action)
                longer = Episode(
                    np.vstack([now.obs, cell]),
                    np.append(now.action, action),
                    np.append(now.reward, reward),
                    terminated,
                )
                save_episodes(self.path, [*finished, longer])
        self._show([*finished, longer])

    def still(self) -> str:
        return self.board.value + self.status.value

    def _clicked(self, action: int, _: widgets.Button) -> None:
        with self.reporting():
            self.move(action)

    def _position(self, episodes: list[Episode]) -> tuple[list[Episode], Episode]:
        """The finished episodes, and the one under way, which may have no steps yet."""
        if episodes and episodes[-1].truncated and len(episodes[-1]) < self.world.max_steps:
            return episodes[:-1], episodes[-1]
        seed = np.random.default_rng([len(episodes), self.seed, 0, 1]).integers(2**31)
        start = self.world.reset(seed=int(seed))[0]
        return episodes, Episode(start[None], np.zeros(0, int), np.zeros(0), False)

    def _show(self, episodes: list[Episode]) -> None:
        finished, now = self._position(episodes)
        x, y = now.obs[-1].tolist()
        if len(now):
            slipped = (now.obs[-1] - now.obs[-2] != MOVES[now.action[-1]]).any()
            news = f"You chose {ACTION_NAMES[now.action[-1]]}"
            news += ", but slipped or met the edge." if slipped else "."
        else:
            news = "A new episode begins."
            if finished:
                news = f"The last episode paid {finished[-1].reward.sum():+g}. {news}"
        if (x, y) in self.world.rewards:
            news += f" <b>Any button now collects {self.world.rewards[x, y]:+g}.</b>"
        self.shown = self._picture(now)
        self.board.value = self.shown.html()
        self.status.value = (
            f'<div role="status" style="line-height:1.6;margin-top:8px">You are at ({x}, {y}). '
            f"{news}<br>Episodes finished: {len(finished)}. "
            f"Moves saved: {sum(map(len, episodes))}.</div>"
        )

    def _picture(self, now: Episode) -> Picture:
        """The board as SVG, one unit a cell, with y turned over so that it points up."""
        width, height = self.world.size
        lines = "".join(f"M{x - 0.5} .5v{-height}" for x in range(width + 1))
        lines += "".join(f"M-.5 {0.5 - y}h{width}" for y in range(height + 1))
        rewards = "".join(
            f'<rect x="{x - 0.5}" y="{-y - 0.5}" width="1" height="1" '
            f'fill="{"#bfe6d9" if reward > 0 else "#fbdccb"}"/>'
            f'<text transform="translate({x} {0.15 - y}) scale(.028)">{reward:+g}</text>'
            for (x, y), reward in self.world.rewards.items()
        )
        trail = " ".join(f"{x},{-y}" for x, y in now.obs.tolist())
        x, y = now.obs[-1].tolist()
        fill = "none" if (x, y) in self.world.rewards else BLUE  # leaves the number legible
        svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="{BOARD_PIXELS}"
height="{BOARD_PIXELS}" viewBox="-.55 {0.45 - height} {width + 0.1} {height + 0.1}"
font-family="sans-serif" font-size="14" font-weight="bold" text-anchor="middle">
<rect x="-.5" y="{0.5 - height}" width="{width}" height="{height}" fill="#f7f7f7"/>{rewards}
<path d="{lines}" stroke="{GREY}" stroke-width=".02"/>
<polyline points="{trail}" fill="none" stroke="{BLUE}" stroke-width=".08" opacity=".45"/>
<circle cx="{x}" cy="{-y}" r="{0.46 if fill == "none" else 0.28}" fill="{fill}" stroke="{BLUE}"
stroke-width=".1"/></svg>"""
        paying = ", ".join(f"{r:+g} at {cell}" for cell, r in self.world.rewards.items())
        alt = f"The gridworld. You are at ({x}, {y}) after {len(now)} moves. Rewards: {paying}."
        return Picture(svg.encode(), alt, "image/svg+xml")
