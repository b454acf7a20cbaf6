"""The worked and the exercise edition of the lessons, and laying either out in a folder."""

import copy
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from rlkit.course.lessons import DATA, find_lessons
from rlkit.course.running import read_notebook
from rlkit.files import atomic_write

SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION\n.*?### END SOLUTION", re.MULTILINE | re.DOTALL)
STUB = r"\1# YOUR CODE HERE\n\1raise NotImplementedError"


def exercise_edition(worked: NotebookNode) -> NotebookNode:
    """A copy of a lesson with a stub in place of each solution, and no outputs."""
    notebook = copy.deepcopy(worked)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = SOLUTION.sub(STUB, cell.source)
            cell.outputs, cell.execution_count = [], None
        role = cell.metadata.get("nbgrader", {})
        if role:
            cell.metadata.deletable = False
        if role.get("grade"):
            cell.metadata.editable = False
    return notebook


def lay_out(folder: Path, exercises: bool) -> tuple[list[Path], list[Path]]:
    """Write the lessons and data that `folder` lacks. Returns the files added and those left."""
    files = {}
    for lesson in find_lessons():
        notebook = read_notebook(lesson)
        text = nbformat.writes(exercise_edition(notebook) if exercises else notebook)
        files[folder / lesson.name] = f"{text}\n".encode()
    for path in sorted(DATA.rglob("*")):
        if path.is_file():
            files[folder / "data" / path.relative_to(DATA)] = path.read_bytes()
    left = [path for path in files if path.exists() or path.is_symlink()]
    added = [path for path in files if path not in left]
    for path in added:
        with atomic_write(path) as file:  # half a file would be "left as it was" for ever
            file.write(files[path])
    return added, left
