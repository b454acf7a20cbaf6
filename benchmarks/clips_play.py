"""Count the tries in which clips play in a real JupyterLab, by screenshots over time.

`--without-cure` takes the cure out of the clips, to show that this does see them freeze.
`--lessons` looks once at each clip in each saved lesson instead. It needs the `test` extra.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import pandas as pd

from rlkit.course.lessons import find_lessons

sys.path.insert(0, str(Path(__file__).parents[1]))  # the browser tests' own way of looking
from tests.browser import watching
from tests.browser.driving import BROWSERS, Lab, browse, frozen, serve


def tries(lab: Lab, ways: list[str], count: int, cure: bool) -> pd.DataFrame:
    watching.set_up(lab, cure)
    watching.watch(lab, "run")
    rows = []
    for way in filter(ways.__contains__, watching.WAYS):  # in their order: the last two need it
        for number in range(1, count + 1):
            still = watching.watch(lab, way)
            print(f"{way}, try {number}: {', '.join(still) or 'none'} frozen", flush=True)
            rows.append({"way": way} | {kind: kind not in still for kind in watching.KINDS})
    print(f"Tries in which the clip played, out of {count}:")
    return pd.DataFrame(rows).groupby("way", sort=False).sum()


def lessons(lab: Lab) -> pd.DataFrame:
    rows = []
    for path in find_lessons([]):
        outputs = [str(cell.get("outputs")) for cell in nbformat.read(path, 4).cells]
        counts = [len(re.findall("data:image/(?:svg|webp)", output)) for output in outputs]
        if any(counts):
            lab.open(path, whole=False)
        for index in filter(counts.__getitem__, range(len(counts))):
            # JupyterLab draws a cell's outputs only once it comes into view.
            lab.page.evaluate("i => jupyterapp.shell.currentWidget.content.scrollToItem(i)", index)
            clips = lab.page.locator(f'[data-windowed-list-index="{index}"] {watching.CLIPS}')
            for clip in map(clips.nth, range(counts[index])):
                if clip.get_attribute("alt").startswith("The gridworld"):
                    continue  # a board, not a clip
                clip.evaluate("clip => clip.scrollIntoView({block: 'center'})")
                rows.append({"lesson": path.stem, "clips": 1, "play": not frozen(lab.page, clip)})
    return pd.DataFrame(rows).groupby("lesson").sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browser", choices=BROWSERS, default="chromium")
    parser.add_argument("--ways", nargs="+", choices=watching.WAYS, default=list(watching.WAYS))
    parser.add_argument("--tries", type=int, default=30)
    parser.add_argument("--without-cure", action="store_true")
    parser.add_argument("--lessons", action="store_true")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        browse(args.browser) as page,
        serve(Path(scratch)) as server,
    ):
        lab, cure = Lab(page, server), not args.without_cure
        table = lessons(lab) if args.lessons else tries(lab, args.ways, args.tries, cure)
        print(table.to_string())


if __name__ == "__main__":
    main()
