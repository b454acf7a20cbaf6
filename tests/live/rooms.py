"""Rooms whose pairs need no learner, and whose clock never holds a judge back."""

from functools import cache
from itertools import count

import numpy as np

from rlkit.course.live.tasks import TASKS
from rlkit.language import Text
from rlkit.language.reviews import write_reviews
from rlkit_teach.live.ballots import Ballot
from rlkit_teach.live.room import Room
from rlkit_teach.live.settings import Settings, load_settings, save_settings


@cache
def some_pairs(task):
    if task != "text":
        learner = TASKS[task].learner(0, None)
        return [pair for _ in range(2) for pair in learner.ask([], learner.fit([]), 25)]
    reviews = write_reviews(200, np.random.default_rng(0))
    replies = list(dict.fromkeys(review.reply for review in reviews))
    texts = [Text("how was the film ?", reply) for reply in replies[:80]]
    return list(zip(texts[::2], texts[1::2], strict=True))


def new_room(folder, task="text", question="Which?", **settings):
    save_settings(folder, Settings(task, question, **settings))
    room = reopened(folder)
    room.offer(map(Ballot, some_pairs(task)))
    return room


def reopened(folder):
    return Room(folder, load_settings(folder), count(0, 2).__next__)


def click(room, seat, choice):
    """Click on whatever is showing, and return its ballot."""
    ballot = room.look(seat)
    room.click(seat, seat.turn, ballot.key if ballot else "", choice)
    return ballot


def pick(room, seat, first):
    """Vote for the ballot's first side or its second, whichever button that is."""
    return click(room, seat, "ab"[first == seat.swaps(room.look(seat))])
