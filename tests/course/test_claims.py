import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from rlkit.course import claim, claims
from rlkit.course.lessons import NOTEBOOKS, find_lessons

ROOT = Path(__file__).parents[2]
SOURCES = find_lessons(folder=NOTEBOOKS / "src", suffix=".py")
TRUE = [True, np.True_, "handed_in", np.ones(3) > 0, pd.Series([True]), lambda: True]
FALSE = [False, None, np.nan > 0, np.arange(3) > 0, np.ones(0) > 0, lambda: False, lambda: {}[1]]


@pytest.fixture
def shown(monkeypatch):
    notices = []
    monkeypatch.setattr(claims, "display", notices.append)
    return notices


@pytest.mark.parametrize("holds", TRUE)
def test_a_true_claim_is_silent(holds, shown):
    assert claim(holds, "The pole stays up.") is None and not shown


@pytest.mark.parametrize("holds", FALSE)
def test_a_false_claim_is_an_error_in_the_tests(holds):
    with pytest.raises(AssertionError, match="The pole stays up"):
        claim(holds, "The pole stays up.")


@pytest.mark.parametrize("holds", FALSE)
def test_a_false_claim_is_a_notice_for_a_student(holds, shown, monkeypatch):
    monkeypatch.delenv("RLKIT_STRICT")
    claim(holds, "The <pole> stays up.")
    (notice,) = shown
    assert "The <pole> stays up." in notice.text and "The lesson goes on" in notice.text
    assert "<pole>" not in notice.markup


def test_a_mistake_in_a_claim_is_not_taken_for_a_result(monkeypatch):
    monkeypatch.delenv("RLKIT_STRICT")
    with pytest.raises(AttributeError):
        claim(lambda: np.maen([1]) > 0, "The mean is positive.")


@pytest.mark.rough
def test_a_false_claim_fails_a_lesson_under_nbval(tmp_path):
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    sources = ["from rlkit.course import claim", "claim(1 < 2, 'So.')", "claim(2 < 1, 'Not so.')"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    (folder := tmp_path / "notebooks").mkdir()
    nbformat.write(notebook, folder / "lesson.ipynb")
    env = {k: v for k, v in os.environ.items() if not k.startswith(("RLKIT_STRICT", "PYTEST"))}
    command = [sys.executable, "-m", "pytest", "lesson.ipynb"]
    run = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert run.returncode == 1 and "1 failed, 2 passed" in run.stdout, run.stdout
    assert "This claim does not hold: Not so." in run.stdout


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_a_lesson_makes_claims_in_sentences_and_has_no_assert(path):
    source = path.read_text("utf-8")
    assert "assert" not in source.lower()
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    texts = [ast.unparse(call.args[1]) for call in calls if ast.unparse(call.func) == "claim"]
    assert texts and all(text[-2] == "." for text in texts)
