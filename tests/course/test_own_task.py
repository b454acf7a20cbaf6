"""Lesson 18 is a template: with its one marked cell replaced, the rest runs on another task."""

import ast
import re

import nbformat
import pytest

from rlkit.course.lessons import find_lessons
from rlkit_teach.authoring.running import execute, read_notebook

# All that the lesson's shower is not: a Discrete observation and actions, and episodes that end.
LADDER = """
class Ladder(gym.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}
    observation_space, action_space = gym.spaces.Discrete(9), gym.spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.rung = int(self.np_random.integers(4))
        return self.rung, {}

    def step(self, action):
        self.rung = max(self.rung + int(action) - 1, 0)
        return self.rung, -1, self.rung == 8, False, {}

    def render(self):
        return 255 * np.eye(9, dtype=np.uint8)[::-1, [self.rung] * 4]


ENV, NAMES, LONGEST = Ladder, None, 25
EXPERT = lambda obs: np.full(len(obs), 2)
SCORE = lambda obs: obs.argmax(axis=1)
STEPS, EPISODES, LABELS = 6_000, 5, 45
"""
# The same, with no way to draw it.
UNSEEN = re.sub(r"    metadata.*\n|    def render.*\n.*\n", "", LADDER).replace("Ladder", "Unseen")
# A student's first round of clicks, and then the two cells that compare the agents, again.
CLICKS = """
for _ in range(10):
    you.answer(SimulatedJudge(SCORE)(*you.query))
"""
LEARNED = """
middle = results.groupby("taught")["return"].median()
assert len(middle) == 3 and middle.min() > baselines["return"].mean(), results
"""


@pytest.fixture
def lesson():
    return read_notebook(*find_lessons(["18"]))


def place(lesson, words):
    code = [(i, cell) for i, cell in enumerate(lesson.cells) if cell.cell_type == "code"]
    (index,) = [i for i, cell in code if words in cell.source]
    return index


def test_no_code_below_the_marked_cell_uses_the_balloon(lesson):
    below = [c.source for c in lesson.cells[place(lesson, "YOUR TASK") + 1 :] if "outputs" in c]
    names = {n.id for n in ast.walk(ast.parse("\n".join(below))) if isinstance(n, ast.Name)}
    assert "EXPERT" in names and not [name for name in names if "balloon" in name.lower()]


@pytest.mark.rough
@pytest.mark.parametrize("name", ["Shower", "Ladder", "Unseen"])
def test_another_task_is_learned_three_ways_and_nothing_is_said_of_the_balloon(
    lesson, name, tmp_path
):
    text = "\n".join(cell.source for cell in lesson.cells)
    (shower,) = re.findall(r"(?s)```python\n(class Shower.*?)```", text)
    start, compared = place(lesson, "YOUR TASK"), place(lesson, "by your clicks")
    lesson.cells[start].source = {"Shower": shower, "Ladder": LADDER, "Unseen": UNSEEN}[name]
    again = [cell.source for cell in lesson.cells[compared : compared + 2]]
    lesson.cells += map(nbformat.v4.new_code_cell, [LEARNED, CLICKS, *again])
    execute(lesson, tmp_path, env={"RLKIT_STRICT": "1"})

    outputs = [output for cell in lesson.cells[start:] for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    words = re.sub(r'src="[^"]*"', "", "".join(p for p in pages if "exercises right" not in p))
    filmed = name != "Unseen"
    assert (f"{name}: obs " in words) == filmed  # the chooser's clips
    assert ("Shown as numbers" in words) != filmed
    assert "by your clicks" in words
    assert not re.findall(r"(?i)balloon|\bfly\b|\bgap\b", words)
    assert (tmp_path / f"my_work/18_{name}.jsonl").exists()
