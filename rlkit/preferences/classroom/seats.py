"""One judge of a live class: their name, their label log, and the pair in front of them."""

import hashlib
import json
import re
import threading
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rlkit.files import FileError, patiently, writing
from rlkit.preferences.classroom import limits
from rlkit.preferences.classroom.ballots import Ballot, Ballots
from rlkit.preferences.classroom.limits import MAX_NAME, Allowance, Refused
from rlkit.preferences.comparisons import Label, pair_of
from rlkit.preferences.records import append_lines, read_log, record_line

LEFT_OUT = ".left_out"  # a hidden folder, so that whatever pools the class leaves them out too
LOG_NAME = re.compile(r"judge_([0-9a-f]{32})\.jsonl")
P_A = {"a": 1.0, "b": 0.0, "equal": 0.5}
JOINERS = "\u200c\u200d"  # unseen, but Persian and emoji need them


class Vote(NamedTuple):
    """A click that stands. `first` is 1 for the ballot's first clip, and None for a skip."""

    id: str
    first: float | None


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def clean_name(nickname: str) -> str:
    """A nickname on one line, without the characters that hide text or reverse it."""
    if len(nickname) > MAX_NAME:
        raise Refused("invalid", f"A nickname can have {MAX_NAME} characters at most.")
    kept = (
        c
        for c in nickname
        if c.isspace() or c in JOINERS or unicodedata.category(c) not in ("Cc", "Cf", "Cs")
    )
    return " ".join("".join(kept).split()).strip(JOINERS + " ")


class Seat:
    """`key` names the log. `turn` counts the clicks in it, and so tells a new click from a repeat.

    Unlike a `LabelLog`, it keeps no copy of what it has written: a room gives too many answers.
    """

    def __init__(self, folder: Path, key: str, name: str, simulated: bool = False) -> None:
        self.folder, self.key, self.name, self.simulated = folder, key, name, simulated
        self.left_out, self.turn = False, 0
        self.votes: dict[Ballot, Vote] = {}  # oldest first
        self.written: set[str] = set()  # the ids of the records
        self.showing: Ballot | None = None
        self.clicks = Allowance(limits.CLICKS_A_SECOND, limits.CLICKS_AT_ONCE)
        self.looks = Allowance(limits.LOOKS_A_SECOND, limits.LOOKS_AT_ONCE)
        self.lock = threading.RLock()

    @property
    def path(self) -> Path:
        return self._path(self.left_out)

    def reopen(self, ballots: Ballots, question: str) -> None:
        """Take up the log."""
        log = read_log(self.path)
        for key, record in log.records.items():
            if record.question != question:
                raise FileError(
                    f"{self.path} answers the question {record.question!r}, not {question!r}. "
                    "Give each question a folder of its own."
                )
            self.name, self.simulated, click = record.judge, record.simulated, record.click
            ballot = ballots.find(pair_of(click))
            if key not in log.undone:
                first = None
                if isinstance(click, Label):
                    first = click.p_a if click.a == ballot.pair[0] else 1 - click.p_a
                self.votes[ballot] = Vote(key, first)
        self.turn = len(log.lines)
        self.written = {*log.records, *(json.loads(line).get("id") for line in log.lines[-1:])}

    def swaps(self, ballot: Ballot) -> bool:
        """Whether this judge sees its second side as A. So a habit of one button says nothing."""
        return digest(self.key, ballot.key) < "8"

    def vote(self, id: str, ballot: Ballot, choice: str, question: str) -> None:
        """Record an answer or a skip. If it cannot be saved, it does not count."""
        pair, p_a = ballot.encoded(self.swaps(ballot)), P_A.get(choice)
        if p_a is None:
            self._write(id, "skip", question, pair)
        else:
            self._write(id, "answer", question, pair, p_a=p_a)
        first = 1 - p_a if p_a is not None and self.swaps(ballot) else p_a
        # A new dict each time, so that other threads can count votes without taking the lock.
        self.votes, self.showing = self.votes | {ballot: Vote(id, first)}, None

    def undo(self, id: str, question: str) -> None:
        """Take back the last click, and bring its pair back."""
        *earlier, (ballot, last) = self.votes.items()
        self._write(id, "undo", question, undoes=last.id)
        self.votes, self.showing = dict(earlier), ballot

    def leave_out(self, out: bool) -> None:
        """Move the log out of the class's sight, or back."""
        source, target = self.path, self._path(out)
        with writing(target):
            target.parent.mkdir(exist_ok=True)
            if source.exists():
                patiently(lambda: source.replace(target))
            else:
                target.touch()
        self.left_out = out
        self._drop_if_empty()

    def _path(self, left_out: bool) -> Path:
        return self.folder / (LEFT_OUT if left_out else "") / f"judge_{self.key}.jsonl"

    def _write(self, id: str, event: str, question: str, pair: str = "", **fields: Any) -> None:
        who = {"question": question, "judge": self.name, "simulated": self.simulated}
        line = record_line({"id": id, "event": event} | who | fields, pair)
        try:
            append_lines(self.path, [line], only_writer=True)
        except FileError:
            self._drop_if_empty()
            raise
        self.written.add(id)
        self.turn += 1

    def _drop_if_empty(self) -> None:
        with suppress(OSError):  # pooling would report an empty log as a fault
            if not self.left_out and not self.path.stat().st_size:
                self.path.unlink()
