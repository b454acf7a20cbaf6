"""Find a class's folder from the command's flags, and start the class or carry it on."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from gymnasium.error import DependencyNotInstalled

from rlkit.course.live.tasks import TASKS
from rlkit.files import FileError, patiently, writing
from rlkit.preferences.classroom.live_folder import FILE
from rlkit_teach.live.room import Room
from rlkit_teach.live.settings import Settings, load_settings

LOCK = ".live.lock"
LONGEST_BREAK = 3600  # seconds. A vote that has been stopped for longer is over
MEND_EVERY, DATE_EVERY = 1.0, 60  # seconds


@contextmanager
def open_room(
    folder: Path | None,
    task: str | None = None,
    question: str | None = None,
    seed: int | None = None,
    rehearsal: bool = False,
    fresh: bool = False,
    say: Callable[[str], None] = print,
) -> Iterator[Room]:
    """The room in `folder`, which no other vote may use meanwhile. What is None stays as it was.

    With no `folder`, an earlier vote is set aside if it is over, or if `fresh` asks for that.
    """
    named = folder is not None
    folder = (folder or Path("my_work", f"live_{task or 'kart'}")).resolve()
    if rehearsal and not folder.name.endswith("_rehearsal"):
        folder = folder.with_name(f"{folder.name}_rehearsal")
    if question is not None:
        question = " ".join(question.encode(errors="replace").decode().split())
    stopped = None if named else _last_running(folder)
    if stopped is not None and (fresh or time.time() - stopped > LONGEST_BREAK):
        _new_settings(task, question, seed, rehearsal)  # so that a mistake moves nothing
        kept = _set_aside(folder, stopped)
        say(f'This is a new vote. To carry the last one on instead, add --folder "{kept}"\n')
    _settle(folder, task, question, seed, rehearsal)  # so that a mistake leaves no folder behind
    lock = _locked(folder)
    try:
        room = Room(folder, _settle(folder, task, question, seed, rehearsal))
        if room.settings != load_settings(folder):
            room.set()
        with _kept_whole(room, lock):
            yield room
    finally:
        lock.release()


def _locked(folder: Path, lock: FileLock | None = None) -> FileLock:
    lock = lock or FileLock(folder / LOCK, timeout=0, thread_local=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise FileError(
                f"A vote is already running in {folder}. Stop it, or give this one a --folder."
            ) from None
    return lock


@contextmanager
def _kept_whole(room: Room, lock: FileLock) -> Iterator[None]:
    """Put back whatever goes missing from the folder, meanwhile and once more at the end."""
    stop, settings = threading.Event(), room.folder / FILE

    def mend() -> None:
        if not lock.is_locked or not (room.folder / LOCK).exists():
            lock.release()  # a lock on a deleted file keeps nobody out
            _locked(room.folder, lock)
        room.mend()
        with suppress(OSError):  # its date tells the next start how long the break has been
            if time.time() - settings.stat().st_mtime > DATE_EVERY:
                settings.touch()

    def watch() -> None:
        while not stop.wait(MEND_EVERY):
            try:
                mend()
            except (FileError, OSError) as error:
                room.upkeep = str(error)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
        mend()


def _last_running(folder: Path) -> float | None:
    """When the vote in this folder last ran, or None if it holds none."""
    files = [*folder.glob(FILE), *folder.glob("judge_*.jsonl")]
    return max((path.stat().st_mtime for path in files), default=None)


def _set_aside(folder: Path, stopped: float) -> Path:
    """Put the time at which its vote stopped in front of a folder's name."""
    date = time.strftime("%Y-%m-%d_%H%M%S", time.localtime(stopped))
    kept = folder.with_name(f"{date}_{folder.name}")
    _locked(folder).release()  # Windows cannot rename a folder in which a file is open
    try:
        patiently(lambda: folder.rename(kept))
    except OSError as error:
        raise FileError(
            f"Could not rename the last vote's folder, {folder}, to {kept.name}: {error.strerror}. "
            "Close whatever has its files open, or give the new vote a --folder."
        ) from error
    return kept


def _check_installed(task: str) -> None:
    """Or the room would join, and then wait for a trainer that cannot start."""
    try:
        TASKS[task].check_installed()
    except DependencyNotInstalled as error:
        raise ValueError(str(error)) from error


def _new_settings(
    task: str | None, question: str | None, seed: int | None, rehearsal: bool
) -> Settings:
    task = task or "kart"
    _check_installed(task)
    question = TASKS[task].question if question is None else question
    return Settings(task, question, seed or 0, rehearsal)


def _settle(
    folder: Path, task: str | None, question: str | None, seed: int | None, rehearsal: bool
) -> Settings:
    if (stored := load_settings(folder)) is None:
        return _new_settings(task, question, seed, rehearsal)
    if stored.task not in TASKS:
        raise FileError(f"{folder} holds a vote on an unknown task, {stored.task!r}. Update rlkit.")
    _check_installed(stored.task)
    if stored.rehearsal != rehearsal:
        held, flag = ("a rehearsal", "Add") if stored.rehearsal else ("a real class", "Leave out")
        raise FileError(f"{folder} holds {held}. {flag} --rehearse, or choose another --folder.")
    if question is not None and not any(folder.rglob("judge_*.jsonl")):
        stored = replace(stored, question=question)  # a slip can be mended until somebody answers
    for flag, given in {"task": task, "question": question, "seed": seed}.items():
        if given not in (None, was := getattr(stored, flag)):
            raise FileError(
                f"{folder} holds a vote whose {flag} is {was!r}. Leave out --{flag} to carry it "
                "on. For a new vote, use --fresh or a new --folder."
            )
    return stored
