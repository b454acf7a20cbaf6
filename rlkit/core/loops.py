"""What a training loop needs in a notebook: a progress bar, and a safe moment to stop."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

from rlkit.core.validate import whole_number

T = TypeVar("T")
_watcher: ContextVar[Callable[[float], None] | None] = ContextVar("watcher", default=None)


def progress_bar(total: int | None, unit: str, show: bool = True, initial: int = 0) -> tqdm:
    """A bar that appears only if the work takes over a second, and goes when it is done."""
    return tqdm(
        total=total,
        initial=initial,
        unit=f" {unit}",
        disable=not show,
        delay=1,
        leave=False,
        file=sys.stdout,  # JupyterLab paints stderr red, like an error
    )


def tracked(items: Sequence[T]) -> Iterator[T]:
    """The `items` of a long loop. Whoever is `watching` is told what share of them is done."""
    watcher = _watcher.get() or (lambda share: None)
    for done, item in enumerate(items):
        watcher(done / len(items))
        yield item
    watcher(1.0)


@contextmanager
def watching(watcher: Callable[[float], None]) -> Iterator[None]:
    """Let a widget follow the `tracked` loops in this block, which know nothing of widgets."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def step_until(step: Callable[[], None], taken: int, max_steps: int, progress: bool) -> None:
    """Call `step` until, with those already `taken`, there have been `max_steps`."""
    max_steps = whole_number("max_steps", max_steps, least=0)
    with progress_bar(max_steps, "steps", progress, initial=taken) as bar:
        for _ in range(taken, max_steps):
            step()
            bar.update()


def passed(every: int, before: int, now: int) -> bool:
    """Whether a count has reached another multiple of `every`. Never, if that is 0."""
    return every > 0 and now // every > before // every


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C, or the notebook's stop button, until the block has finished.

    A learner's `step()` runs inside this, so that it is never left half updated. A second
    interrupt goes through at once, in case the block is stuck.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield  # only the main thread is ever interrupted
        return
    held = False

    def hold(*_: object) -> None:
        nonlocal held
        if held:
            raise KeyboardInterrupt("A second interrupt cut a step short.")
        held = True

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        handler(signal.SIGINT, None)
