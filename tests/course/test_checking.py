import numpy as np
import pytest

import rlkit
from rlkit.course import check, progress
from rlkit.course.attempts import CheckFailed
from rlkit.course.checking import exercises


def test_a_right_answer_comes_back(capsys):
    def discounted_return(rewards, gamma):
        return np.polyval(rewards[::-1], gamma)

    assert check(discounted_return) is discounted_return
    assert "Right." in capsys.readouterr().out
    assert "discounted_return: right" in progress("01").text


def test_the_fallback_never_counts_even_when_its_cell_runs_twice(capsys):
    def discounted_return(rewards, gamma):
        raise NotImplementedError

    assert check(check(discounted_return)) is rlkit.discounted_return
    assert capsys.readouterr().out.count("Not attempted.") == 2
    assert "discounted_return: not attempted" in progress("01").text


def test_a_wrong_answer_shows_input_expected_and_actual_but_no_traceback():
    def discounted_return(rewards, gamma):
        return rewards.sum()

    with pytest.raises(CheckFailed) as failure:
        check(discounted_return)
    report = "\n".join(failure.value._render_traceback_())
    for part in ("plain sum", "gamma: 0.5", "Expected: 4", "You returned: 19"):
        assert part in report
    assert "File" not in report


def test_slips_that_any_exercise_can_have():
    def in_place(rewards, gamma):
        rewards *= gamma ** np.arange(len(rewards))
        return rewards.sum()

    def rejects(answer, naming):
        answer.__name__ = "discounted_return"
        with pytest.raises(CheckFailed, match=naming):
            check(answer)

    rejects(in_place, "changed its input `rewards`")
    rejects(lambda r, g: None, "`return` missing")
    rejects(lambda r, g: r[99], r"IndexError(.|\n)*r\[99\]")
    rejects(lambda r, g: np.array([[4.0]]), r"shape \(1, 1\)")
    with pytest.raises(CheckFailed, match="no exercise called"):
        check(3.0)


@pytest.mark.parametrize("name", exercises())
def test_no_check_passes_a_constant(name):
    def answer(*args):
        return 0.0

    answer.__name__ = name
    with pytest.raises(CheckFailed, match="Not yet"):
        check(answer)
