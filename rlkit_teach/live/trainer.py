"""Training, in a process of its own. In a thread it would hold the GIL, and so hold up votes."""

import asyncio
import io
import multiprocessing
import os
import signal
from contextlib import redirect_stdout, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from rlkit.course.live.tasks import TASKS, Card, LiveTask
from rlkit.preferences.comparisons import Label, Pair
from rlkit_teach.live.ballots import Ballot
from rlkit_teach.live.room import Room
from rlkit_teach.live.tallies import count_answers, fair_labels

PAIRS = 40  # new ones in each round
LEAST_LABELS = 5
MORE_ROUNDS = 3  # after the answers last changed, for the agent to catch up with them
ROUND_SECONDS = 3.0  # at least, which leaves a laptop some rest


class Round(NamedTuple):
    ballots: list[Ballot]
    agent: list[Card]


class Trainer:
    """Keeps a room in pairs, and its agent in step with its answers, while `run` runs."""

    def __init__(self, room: Room) -> None:
        self.room, self.rng = room, np.random.default_rng([room.settings.seed, 8])
        self.agent: list[Card] = []
        self.rounds = 0  # of training, since the server started
        self.taught_by = 0  # the answers that there were at the last
        self.trouble = ""
        self._owed, self._changes = 0, -1
        self._taught = (room.folder / ".agent.pt").exists()

    async def run(self) -> None:
        """Train until cancelled. If the process dies, voting goes on and another takes over."""
        spawn = multiprocessing.get_context("spawn")  # a fork would inherit the server's sockets
        settings = self.room.settings
        while True:
            ours, theirs = spawn.Pipe()
            job = theirs, settings.task, settings.seed, self.room.folder / ".agent.pt"
            worker = spawn.Process(target=_work, args=job, daemon=True)
            try:
                with theirs:
                    _start(worker)
                await self._drive(ours)
            except (EOFError, OSError):
                self.trouble = "Training stopped, and is starting again. Answers still count."
            finally:
                if worker.pid:
                    worker.kill()
                    worker.join()
            await asyncio.sleep(ROUND_SECONDS)

    async def _drive(self, pipe: Any) -> None:
        self._changes, self.room.wants_pairs = -1, True
        while True:
            rest = ROUND_SECONDS + self.room.clock()
            busy = await asyncio.to_thread(self._round, pipe)
            await asyncio.sleep(rest - self.room.clock() if busy else 0.2)

    def _round(self, pipe: Any) -> bool:
        """Train, or only make new pairs, if either is called for. Says whether it was."""
        if (labels := self._lesson()) is None and not self.room.wants_pairs:
            return False
        given = count_answers(self.room.seats)
        pipe.send(labels)
        result: Round = pipe.recv()
        self.room.offer(result.ballots)
        if labels is not None:
            self.rounds, self.taught_by = self.rounds + 1, given if labels else 0
        self.agent, self.trouble = result.agent, ""
        return True

    def _lesson(self) -> list[Label] | None:
        """The labels to train on next: none at all to forget everything, and None to wait."""
        if self._changes != self.room.changes:
            self._changes, self._owed = self.room.changes, MORE_ROUNDS
        if not self._owed:
            return None
        self._owed -= 1
        labels = fair_labels(self.room.seats, self.rng)
        was_taught, self._taught = self._taught, len(labels) >= LEAST_LABELS
        if self._taught:
            return labels
        return [] if was_taught else None


def _start(worker: BaseProcess) -> None:
    """Ctrl-C is the server's to answer. The worker inherits this, and so is deaf while it loads."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        worker.start()
    finally:
        signal.signal(signal.SIGINT, before)


def _work(pipe: Any, name: str, seed: int, path: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows it is not inherited
    if hasattr(os, "nice"):
        os.nice(5)  # votes come first
    torch.set_num_threads(1)
    task = TASKS[name]
    with redirect_stdout(io.StringIO()):  # a progress bar would garble the teacher's addresses
        learner = task.learner(seed, path)
    labels: list[Label] = []
    reward = learner.fit(labels)
    with suppress(EOFError, ConnectionError):  # the server has gone, however it went
        while True:
            if (lesson := pipe.recv()) is not None:
                labels, reward = lesson, learner.fit(lesson)
                learner.learn(labels, reward)
            ballots = [_prepare(pair, task) for pair in learner.ask(labels, reward, PAIRS)]
            pipe.send(Round(ballots, list(map(task.agent_card, learner.show()))))


def _prepare(pair: Pair, task: LiveTask) -> Ballot:
    """A ballot with its drawing and encoding done, to spare the server."""
    ballot = Ballot(pair)
    ballot.encoded(swapped=True)
    ballot.drawn(task.card)
    return ballot
