"""Mark a folder of handed-in notebooks, and gather the marks in one table."""

import hashlib
import re
import tempfile
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import joblib
import pandas as pd
from nbformat import NotebookNode
from nbgrader.utils import determine_grade, is_grade

from rlkit.core.loops import progress_bar
from rlkit.course import handins
from rlkit.course.autograder import autograde
from rlkit.course.lessons import find_lessons
from rlkit.course.running import read_notebook
from rlkit.files import atomic_write
from rlkit.files.tables import write_spreadsheet


@dataclass
class Result:
    """How one file fared. `page` is its feedback, as HTML."""

    file: Path
    student: str
    lesson: str = ""
    marks: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    page: str = ""


def grade_folder(folder: Path, out: Path, timeout: int = 30, jobs: int = 2) -> pd.DataFrame:
    """Write grades.csv and feedback pages to `out`. `timeout` is in seconds, for each cell."""
    if not folder.is_dir():
        raise ValueError(f"There is no folder {folder}. Unzip the hand-ins into one first.")
    if timeout < 1 or jobs < 1:
        raise ValueError("The timeout and the number of jobs must be 1 or more.")
    if folder.resolve().is_relative_to(out.resolve()):
        raise ValueError(
            f"The marks would be written among the hand-ins. Choose another --out than {out}."
        )
    files = handins.find_handins(folder, out)
    if not files:
        raise ValueError(f"There are no files to grade in {folder}.")
    lessons = {path.stem: read_notebook(path) for path in find_lessons()}
    for lesson in lessons.values():
        for cell in lesson.cells:
            cell.get("outputs", []).clear()  # megabytes that each worker would be sent

    results = []
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with scratch, progress_bar(len(files), "hand-ins") as bar:
        grade = joblib.delayed(_grade_file)
        work = (grade(folder, path, lessons, Path(scratch.name), timeout) for path in files)
        for result in joblib.Parallel(jobs, return_as="generator")(work):
            with atomic_write(out / _page_name(result)) as file:
                file.write(result.page.encode())
            results.append(result)
            bar.update()
    table = _table(results)
    write_spreadsheet(table, out / "grades.csv")
    return table


def _grade_file(
    folder: Path, path: Path, lessons: dict[str, NotebookNode], scratch: Path, timeout: int
) -> Result:
    relative = path.relative_to(folder)
    result = Result(relative, handins.student_of(relative, list(lessons)))
    try:
        result.lesson = handins.lesson_of(path, None, lessons)
        notebook = read_notebook(path)
        result.lesson = handins.lesson_of(path, notebook, lessons)
        if not any(cell.source.strip() for cell in notebook.cells):
            raise ValueError(f"{path.name} is empty.")
        if not result.lesson:
            raise ValueError(f"{path.name} is not one of the course's lessons.")
        lesson = lessons[result.lesson]
        result.notes += handins.remarks(notebook, lesson)
        ran, result.page = autograde(notebook, result.lesson, lesson, scratch, timeout)
        _read_marks(result, ran, timeout)
    except (ValueError, OSError) as error:
        result.notes.append(f"not graded: {error}")
        text = "".join(f"<p>{escape(note)}</p>" for note in result.notes)
        result.page = (
            f'<!DOCTYPE html><meta charset="utf-8"><h1>{escape(result.student)}</h1>{text}'
        )
    return result


def _read_marks(result: Result, ran: NotebookNode, timeout: int) -> None:
    for cell in ran.cells:
        where = cell.metadata.get("nbgrader", {}).get("grade_id", "an added cell")
        if is_grade(cell):
            result.marks[where] = int(determine_grade(cell)[0] or 0)
        errors = {output.get("ename") for output in cell.get("outputs", [])}
        if errors & {"CellTimeoutError", "KeyboardInterrupt"}:
            result.notes.append(f"{where} ran past the time limit of {timeout} s")


def _page_name(result: Result) -> str:
    """Safe on any system. The digest keeps apart names that differ only in what was replaced."""
    digest = hashlib.sha256(bytes(result.file)).hexdigest()[:6]
    student = re.sub(r"\W+", "_", result.student).strip("_")[:50]
    return f"feedback/{student}_{result.lesson[:2]}_{digest}.html"


def _table(results: list[Result]) -> pd.DataFrame:
    """A row for each student. Of several files for one lesson, the best counts."""
    rows = []
    for student in sorted({result.student for result in results}):
        own = [result for result in results if result.student == student]
        own.sort(key=lambda result: (bool(result.marks), sum(result.marks.values())))
        best = {result.lesson: result for result in own}
        counted = [best[lesson] for lesson in sorted(best)]
        marks = {f"{r.lesson[:2]}_{name}": mark for r in counted for name, mark in r.marks.items()}
        notes = [f"{r.lesson[:2]}: {note}".lstrip(": ") for r in counted for note in r.notes]
        notes += [f"also handed in, not counted: {r.file}" for r in own if r not in counted]
        pages = "; ".join(_page_name(result) for result in counted)
        about = {"notes": "; ".join(notes), "feedback": pages}
        rows.append({"student": student, "total": sum(marks.values())} | marks | about)
    table = pd.DataFrame(rows).convert_dtypes()
    columns = sorted(
        (name for name in table.columns if name[0].isdigit()), key=lambda name: name[:2]
    )
    return table[["student", *columns, "total", "notes", "feedback"]]
