"""Leaving out a lesson's cells must never change what an answer returns at its check."""

import gc
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from rlkit.course.autograder import course_cells, released_cells
from rlkit.course.handins import exercise_names
from rlkit.course.lessons import ROOT, find_lessons
from rlkit.course.marking.script import Step, steps
from rlkit.course.marking.shortcuts import needed, signature
from rlkit.course.running import read_notebook

# x and y stand for lists, f and g for functions, and n for a number.
LESSON = [
    "{x} = [{k}]",
    "{x} = {y}",
    "{x} = [{y}]",
    "{x}.append({k})",
    "{x}[0].append({k})",
    "{x} += [{k}]",
    "{n} = {k}",
    "{n} += 1",
    "for {n} in range({k}): pass",
    "del {x}",
    "{f}()",
    "{x} = {f}()",
    "{f}().append({k})",
    "{f} = {g}",
    "{f} = lambda: {x}",
    "def {f}(): return {x}",
    "def {f}(): return {n}",
    "def {f}(): return {g}()",
    "def {f}(): {x}.append({k})",
    "assert {f}() != {k}",
]
STUDENT = [
    *LESSON,
    "def {f}(seen=[]):\n seen.append(1)\n return seen",
    "def {f}():\n global {n}\n {n} += 1\n return {n}",
    "def {f}():\n {f}.calls = getattr({f}, 'calls', 0) + 1\n return {f}.calls",
    "def {f}(): return globals()['{x}']",
    "def {f}(): return eval('{n}')",
    "class Box:\n def get(self): return {x}\n{f} = Box().get",
    "import functools\n@functools.cache\ndef {f}(): return {n}",
]


def program(rng):
    def cell(forms):
        names = {
            key: rng.choice(options)
            for keys, options in {"xy": "abc", "fg": "pqr", "n": "ij", "k": "123"}.items()
            for key in keys
        }
        return rng.choice(forms).format(**names)

    start = ["a = [0]", "b = [0]", "c = [0]", "i = 0", "j = 0"]
    start += [f"def {name}(): return 0" for name in "pqr"]
    cells, ours = [Step(0, source) for source in start], set(map(signature, start))
    for _ in range(16):
        kind = rng.choices(["lesson", "student", "check"], [10, 3, 1])[0]
        cells.append(Step(0, cell(STUDENT if kind == "student" else LESSON)))
        if kind == "lesson":
            ours.add(signature(cells[-1].source))
        if kind == "check":
            cells.append(Step(0, "p = check(p)", {"p": False}))
    return [*cells, Step(0, "p = check(p)", {"p": True})], ours


def answers(cells):
    seen = []

    def check(function):
        try:
            seen.append(repr(function()))
        except Exception as error:
            seen.append(type(error))
        return function

    names = {"check": check}
    for cell in cells:
        with suppress(Exception):
            exec(cell.source, names)
    return seen


def test_random_programs_answer_alike_with_and_without_the_cells_left_out():
    left_out = 0
    for seed in range(500):
        cells, ours = program(random.Random(seed))
        kept = needed(cells, ours, ["p"])
        assert answers(kept) == answers(cells), "\n".join(cell.source for cell in cells)
        left_out += len(cells) - len(kept)
    assert left_out > 1000


@pytest.mark.parametrize("path", find_lessons(), ids=lambda path: path.stem)
def test_the_courses_cells_keep_no_state_outside_their_names(path):
    """What makes it safe to leave them out."""
    lesson = read_notebook(path)
    for step in steps(lesson, lesson, exercise_names(lesson)):
        for call in ("random.seed(", "manual_seed(", "set_default_", "chdir(", "environ["):
            assert call not in step.source


@pytest.mark.parametrize("number", ["04", "10", "11"])
def test_a_tidy_hand_in_of_a_slow_lesson_trains_nothing(number):
    lesson = read_notebook(*find_lessons([number]))
    names = exercise_names(lesson)
    kept = needed(steps(lesson, lesson, names), course_cells(), names)
    others = [step for step in kept if not step.checks and "SOLUTION" not in step.source]
    assert all("import " in step.source for step in others)


@pytest.mark.parametrize(
    "path", find_lessons(folder=ROOT / "tests/released/notebooks"), ids=lambda p: p.stem
)
def test_a_tidy_hand_in_of_a_released_lesson_trains_nothing_either(path):
    lesson = read_notebook(path)
    names = exercise_names(lesson)
    cells = steps(lesson, lesson, names)
    kept = needed(cells, released_cells(cells), names)
    assert not any(".train(" in step.source or "sweep(" in step.source for step in kept)
    assert len(kept) < len(cells)


@pytest.mark.parametrize("read", [signature, lambda source: needed([Step(1, source)], set(), [])])
def test_two_hand_ins_can_be_read_at_once(read):
    long = "total = f(g([x + 1, y * 2]))\n" * 300  # garbage is collected while this is parsed
    alone, others, reader = read(long), [], threading.current_thread()

    def change_threads(phase, info):  # as a slow __del__ does
        if threading.current_thread() is reader:
            others.append(pool.submit(read, "x = 1"))
            time.sleep(0.005)

    with ThreadPoolExecutor(1) as pool:
        gc.callbacks.append(change_threads)
        try:
            assert read(long) == alone
        finally:
            gc.callbacks.remove(change_threads)
    assert all(other.result() == read("x = 1") for other in others)
