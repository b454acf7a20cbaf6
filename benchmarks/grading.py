"""Time `rlkit grade` on 60 simulated hand-ins of lesson 03: half solved, half untouched."""

import tempfile
import time
from collections import Counter
from pathlib import Path

import nbformat

from rlkit.course.editions import exercise_edition
from rlkit.course.grading import grade_folder
from rlkit.course.lessons import find_lessons
from rlkit.course.running import read_notebook

if __name__ == "__main__":
    (path,) = find_lessons(["03"])
    editions = read_notebook(path), exercise_edition(read_notebook(path))
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as out:
        for n in range(60):
            nbformat.write(editions[n % 2], Path(folder) / f"Simulated {n}_{path.name}")
        start = time.perf_counter()
        table = grade_folder(Path(folder), Path(out))
    print(f"{len(table)} hand-ins in {time.perf_counter() - start:.0f} s.")
    print("Students by total mark:", dict(Counter(table.total.tolist())))
