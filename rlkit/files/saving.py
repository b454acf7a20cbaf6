"""Paths as people type them, and saving that survives a power cut."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]


def as_path(path: FilePath) -> Path:
    """A path that a caller gave, with a leading ~ standing for their home folder."""
    return Path(os.path.expanduser(path))


class FileError(ValueError):
    """A file could not be read or written. The message names it, the cause and what to do."""


@contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """Explain a full disk or a read-only folder met while writing `path`."""
    try:
        yield
    except OSError as error:
        raise FileError(
            f"Could not save {path}: {error.strerror or error}. What was saved before is "
            "untouched. Free some space or choose a folder that you can write to, and try again."
        ) from error


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """Write under a temporary name and then rename, so that `path` is never half written."""
    path = as_path(path)
    temporary = path.parent / f".{uuid.uuid4().hex}.tmp"
    with writing(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with temporary.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            with suppress(OSError):
                temporary.unlink()
