"""The file behind a label log. It is JSON Lines: one record a click, only ever appended to.

Each record has its own id, and an undo names the id that it takes back. So two notebooks can
write to one file, and copies of a file can be pooled in any order.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from rlkit.files import FileError, check_header, header, writing
from rlkit.preferences.comparisons import Click, Clip, Label, check_pair

KIND = "labels"
OPENING = f'{{"kind": "{KIND}"'  # how every line begins
MAX_BYTES = 200_000_000  # some twenty thousand answers


class Record(NamedTuple):
    """An answer or a skip, with who gave it and to what question."""

    question: str
    judge: str
    simulated: bool
    click: Click


@dataclass
class StoredLog:
    """A file's records by id, the ids that were taken back, and the lines that were unreadable."""

    records: dict[str, Record] = field(default_factory=dict)
    undone: set[str] = field(default_factory=set)
    broken: list[int] = field(default_factory=list)


def append_record(path: Path, fields: dict[str, Any]) -> None:
    """Add a whole line to the file and wait until it is on the disk, or else add nothing."""
    line = json.dumps(header(KIND) | fields, default=_rows) + "\n"
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=30)
        with lock, open(path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 1, 0))
            if file.read(1) not in (b"", b"\n"):  # a line that was cut off must not spoil this one
                line = "\n" + line
            rest = line.encode()
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise


def read_log(path: Path) -> StoredLog:
    """Read one file. A line that was cut off is passed over; any other fault is a FileError."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FileError(f"{path} is far too large to be a label log. Choose another file.")
        lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise FileError(f"Could not open {path}: {error.strerror}. Check the path.") from error
    log, foreign = StoredLog(), False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            log.broken.append(number)
            start = line.partition("\0")[0][: len(OPENING)]  # a power cut can leave zeros
            foreign |= not OPENING.startswith(start) or bool(line.partition("\0")[2].strip("\0"))
            continue
        check_header(path, fields.get("kind"), fields.get("version"), KIND)
        try:
            _add(log, fields)
        except (KeyError, ValueError, OverflowError) as error:
            cause = f"It lacks {error}." if isinstance(error, KeyError) else error
            raise FileError(
                f"{path} is damaged at line {number}. {cause} Get a fresh copy of the log, or "
                "delete that line."
            ) from error
    if foreign and not log.records:
        raise FileError(
            f"{path} is another kind of file, not a label log in UTF-8. Choose the .jsonl file "
            "that the chooser wrote, as it wrote it."
        )
    return log


def _add(log: StoredLog, fields: dict[str, Any]) -> None:
    def get(name: str, kind: type) -> Any:
        if not isinstance(fields[name], kind):
            raise ValueError(f"Its {name} is not of the type {kind.__name__}.")
        return fields[name]

    event = get("event", str)
    if event == "undo":
        log.undone.add(get("undoes", str))
        return
    if event not in ("answer", "skip"):
        raise ValueError("Its event is none of answer, skip and undo.")
    who = get("question", str), get("judge", str), get("simulated", bool)
    a, b = Clip(fields["a"]), Clip(fields["b"])
    check_pair(a, b)
    click = Label(a, b, fields["p_a"], *who) if event == "answer" else (a, b)
    log.records[get("id", str)] = Record(*who, click)


def _rows(clip: Clip) -> list[list[float]]:
    # By way of text, each float32 keeps just the digits that identify it: half the file size.
    return clip.obs.astype(str).astype(float).tolist()
