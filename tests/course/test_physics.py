"""Lesson 22 without the `physics` extra."""

import sys

import nbformat
import pytest

from rlkit.course import has_physics, physics
from rlkit.course.lessons import find_lessons
from rlkit_teach.authoring.running import execute, read_notebook


def test_the_notice_says_what_to_install_and_only_when_it_is_missing(monkeypatch):
    monkeypatch.setattr(physics, "display", (shown := []).append)
    assert has_physics() and not shown
    monkeypatch.setitem(sys.modules, "mujoco", None)
    assert not has_physics()
    assert len(shown) == 1 and "pip install" in shown[0].markup


@pytest.mark.rough
def test_the_lesson_runs_to_its_end_without_mujoco(tmp_path):
    notebook = read_notebook(*find_lessons(["22"]))
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import sys; sys.modules['mujoco'] = None"))
    execute(notebook, tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    said = [output.get("text") or output["data"]["text/plain"] for output in outputs]
    assert "pip install" in said[0] and said[-1].startswith("3 of 3 exercises right")
