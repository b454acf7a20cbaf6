"""Try a student's function on chosen inputs, and explain what is wrong with the answer."""

import copy
import inspect
import re
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
import torch

# Errors whose own words say little to a newcomer.
ADVICE = [
    (
        "broadcast|mismatch in its core dimension|must match the size",
        "Two shapes do not fit: print each array's .shape. A max or a sum drops the axis that it "
        "runs along, and v[:, None] turns [N] into a column that fits [N, D].",
    ),
    (
        "tuple indices",
        "That indexes a pair as if it were an array. Unpack it first: obs, info = env.reset(...).",
    ),
]


class CheckFailed(AssertionError):
    """A wrong answer. The message is the whole report."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()  # IPython shows this instead of the package's frames


class Attempt:
    """A student's `function`, beside the `reference` that it should agree with."""

    def __init__(self, function: Callable[..., Any], reference: Callable[..., Any]) -> None:
        self.function, self.reference = function, reference
        self.inputs: dict[str, Any] = {}

    def call(self, *args: Any, in_place: bool = False) -> Any:
        """What the function returns. It works on copies, unless it is meant to work `in_place`."""
        before = copy.deepcopy(args)
        self.inputs = dict(zip(inspect.signature(self.reference).parameters, before, strict=False))
        given = args if in_place else copy.deepcopy(args)
        try:
            result = self.function(*given)
        except (NotImplementedError, CheckFailed):
            raise
        except Exception as error:
            own_file = getattr(getattr(self.function, "__code__", None), "co_filename", None)
            frames = traceback.extract_tb(error.__traceback__)
            lines = [
                f"\nIt happened at: {f.line}" for f in frames if f.filename == own_file and f.line
            ]
            lines = lines[-1:] + [f"\n{why}" for sign, why in ADVICE if re.search(sign, str(error))]
            self.fail(f"Your function raised {type(error).__name__}: {error}{''.join(lines)}")
        if in_place:
            return result
        if result is None:
            self.fail("Your function returned None. Is a `return` missing?")
        for name, old, new in zip(self.inputs, before, given, strict=False):
            if isinstance(old, np.ndarray | torch.Tensor) and not same(new, old):
                self.fail(f"Your function changed its input `{name}`. Return a new value.")
        return result

    def expect(
        self,
        *args: Any,
        mistakes: Mapping[str, Any] | None = None,
        hint: str = "",
        tol: float = 1e-4,
    ) -> Any:
        """Require the reference's answer to `args`, and return the student's.

        `mistakes` maps an explanation to the answer that the mistake gives, or to a function of
        the same arguments that makes it. `hint` is for an answer that matches none of them.
        """
        actual, expected = self.call(*args), self.reference(*copy.deepcopy(args))
        if isinstance(expected, torch.Tensor) and not isinstance(actual, torch.Tensor):
            self.fail(f"Return a torch tensor, not {type(actual).__name__}.", expected, actual)
        if isinstance(expected, np.ndarray) and not isinstance(actual, np.ndarray):
            self.fail(f"Return a NumPy array, not {type(actual).__name__}.", expected, actual)
        if same(actual, expected, tol):
            return actual
        for why, wrong in (mistakes or {}).items():
            if same(actual, wrong(*copy.deepcopy(args)) if callable(wrong) else wrong, tol):
                self.fail(why, expected, actual)
        with suppress(TypeError, ValueError):
            got, wanted = _numbers(actual).shape, _numbers(expected).shape
            if got != wanted:
                hint = f"Your answer has shape {got}, but should have shape {wanted}. {hint}"
        self.fail(hint or "Compare your code with the equation, term by term.", expected, actual)

    def fail(self, why: str, expected: Any = None, actual: Any = None) -> NoReturn:
        """Reject the attempt, showing the inputs of the latest call."""
        shown = self.inputs | (
            {} if expected is None else {"Expected": expected, "You returned": actual}
        )
        lines = [
            f"  {name}: " + _short(value).replace("\n", "\n" + " " * (len(name) + 4))
            for name, value in shown.items()
        ]
        raise CheckFailed("\n".join([f"Not yet. {why.strip()}", "", *lines])) from None


def same(actual: Any, expected: Any, tol: float = 1e-4) -> bool:
    """Equal in shape, and in value up to rounding. Tuples and dicts are compared part by part."""
    if isinstance(expected, dict):
        keys_match = isinstance(actual, dict) and actual.keys() == expected.keys()
        return keys_match and all(same(actual[key], expected[key], tol) for key in expected)
    if isinstance(expected, tuple):
        lengths_match = isinstance(actual, tuple | list) and len(actual) == len(expected)
        return lengths_match and all(same(a, e, tol) for a, e in zip(actual, expected, strict=True))
    if isinstance(expected, str):
        return isinstance(actual, str) and actual == expected
    try:
        a, e = _numbers(actual), _numbers(expected)
    except (TypeError, ValueError, RuntimeError):
        return False
    return a.shape == e.shape and np.allclose(a, e, rtol=tol, atol=tol / 10, equal_nan=True)


def _numbers(value: Any) -> np.ndarray:
    return np.asarray(value.detach().numpy() if isinstance(value, torch.Tensor) else value, float)


def _short(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        value = value.detach().numpy()
    if isinstance(value, np.random.Generator):
        return "a random generator"
    if inspect.isroutine(value):
        return inspect.getdoc(value) or "a function"
    with np.printoptions(precision=4, suppress=True, threshold=40, edgeitems=3):
        return f"{value:.6g}" if isinstance(value, float) else str(value)[:600]
