"""Have nbgrader release a lesson, run one hand-in against it and write the feedback."""

import logging
import os
import re
import shutil
import sysconfig
import tempfile
import warnings
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.apps import NbGraderAPI
from traitlets.config import Config

from rlkit.course import handins
from rlkit.course.running import read_notebook
from rlkit.files import atomic_write


def autograde(
    handin: NotebookNode, name: str, lesson: NotebookNode, scratch: Path, timeout: int
) -> tuple[NotebookNode, str]:
    """The hand-in's graded cells as they ran, and its feedback as HTML.

    Each hand-in gets a course of its own, so that none can spoil another. Releasing the lesson is
    slow, so each process does that once, in `scratch`, and copies the result.
    """
    released, file = scratch / f"{name}-{os.getpid()}", f"lesson/{name}.ipynb"
    if not (released / "release" / file).exists():
        _write(released / "source" / file, handins.graded_cells(lesson))
        _require(_api(released, timeout).generate_assignment("lesson"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        course = shutil.copytree(released, Path(folder, "course"))
        answered = handins.with_answers(read_notebook(course / "release" / file), handin, lesson)
        _write(course / "submitted/student" / file, answered)
        api = _api(course, timeout)
        _require(api.autograde("lesson", "student"))
        _require(api.generate_feedback("lesson", "student"))
        page = (course / "feedback/student" / file).with_suffix(".html").read_text("utf-8")
        return read_notebook(course / "autograded/student" / file), page


def _api(course: Path, timeout: int) -> NbGraderAPI:
    # nbgrader runs the program `alembic`, which is off the PATH unless the environment is active.
    if (scripts := sysconfig.get_path("scripts")) not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
    warnings.filterwarnings("ignore", module="nbgrader")  # about its own use of its database
    config = Config()
    config.CourseDirectory.root = str(course)
    config.CourseDirectory.course_id = "rlkit"
    config.Exchange.root = str(course)
    config.Execute.timeout = timeout
    config.Execute.shutdown_kernel = "immediate"
    config.Execute.extra_arguments = ["--log-level=CRITICAL", "--HistoryManager.enabled=False"]
    api = NbGraderAPI(config=config, log=logging.Logger("nbgrader"))
    api.log.addHandler(logging.NullHandler())
    return api


def _write(path: Path, notebook: NotebookNode) -> None:
    with atomic_write(path) as file:
        file.write(nbformat.writes(notebook).encode())


def _require(outcome: dict[str, str]) -> None:
    if outcome["success"]:
        return
    log = outcome["log"] + outcome.get("error", "")
    if re.search("DeadKernel|Kernel died", log):
        raise ValueError("it crashed its kernel.")
    if re.search("Timeout|timed out", log):
        raise ValueError("it ran past the time limit and would not stop.")
    causes = re.findall(r"^ *([\w.]+(?:Error|Exception):.*)", log, re.MULTILINE)
    raise ValueError(f"nbgrader failed: {(causes or [log])[0][:300]}")
