"""What a room can teach: for each task, its learner, its pictures and its simulated judge."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rlkit.display.clips import cartpole_clip
from rlkit.display.hopper_clips import hopper_clip
from rlkit.display.kart_clips import kart_clip
from rlkit.display.pictures import Picture
from rlkit.envs import cartpole, hopper, kart
from rlkit.language.classroom import TextLearner
from rlkit.language.reviews import true_score
from rlkit.language.rewards import TextJudge, WordReward
from rlkit.preferences.classroom.learner import RoomLearner
from rlkit.preferences.comparisons import Label, Text
from rlkit.preferences.judges import SimulatedJudge, cartpole_judge
from rlkit.preferences.learner import Learner
from rlkit.preferences.online.reward import StepReward

Card = dict[str, str]  # a clip's `picture` and its `words`, or a reply's `words` and `prompt`
Rater = Callable[[Sequence[Any]], np.ndarray]  # clips or replies, to the reward of each
KART, CARTPOLE, HOPPER = "rlkit/Kart-v0", "CartPole-v1", "rlkit/Hopper-v0"
MOST_RATED = 2000  # labels of clips, which keeps a fit under 300 MB


class LiveTask(NamedTuple):
    question: str
    learner: Callable[[int, Path], Learner]  # from a seed, and where to keep the agent
    judge: Callable[..., Any]  # a simulated one who answers `question`, from `mistakes` and `seed`
    card: Callable[[Any], Card]  # of a clip that is judged
    agent_card: Callable[[Any], Card]  # of what the agent does now
    rater: Callable[[Sequence[Label]], Rater]  # fits the reward that the learner would
    check_installed: Callable[[], object] = lambda: None  # raises DependencyNotInstalled


def _drawn(draw: Callable[..., Picture], speed: float, clip: Any) -> Card:
    picture = draw(clip, speed)
    return {"picture": picture.source(), "words": picture.alt}


def _written(text: Text) -> Card:
    return {"prompt": _typeset(str(text.prompt)), "words": _typeset(text.reply)}


def _typeset(words: str) -> str:
    """To the model, a full stop is a word like any other. To a reader it is not."""
    return words.replace(" .", ".").replace(" ?", "?").capitalize()


def _clip_rater(env: str, labels: Sequence[Label]) -> Rater:
    chosen = np.random.default_rng(0).permutation(len(labels))[:MOST_RATED]
    reward = StepReward(env).fit([labels[i] for i in chosen])
    return lambda clips: reward.scores(clips).mean(axis=0)


def _text_rater(labels: Sequence[Label]) -> Rater:
    reward = WordReward().fit(labels)
    return lambda texts: reward(texts).numpy()


TASKS = {
    "kart": LiveTask(
        "Which kart gets further clockwise?",
        partial(RoomLearner, KART),
        partial(SimulatedJudge, lambda obs: obs[:, kart.SPEED] * obs[:, kart.COS]),
        partial(_drawn, kart_clip, 1.5),
        partial(_drawn, kart_clip, 2.0),
        partial(_clip_rater, KART),
    ),
    "cartpole": LiveTask(
        cartpole.QUESTION,
        partial(RoomLearner, CARTPOLE),
        cartpole_judge,
        partial(_drawn, cartpole_clip, 0.5),
        partial(_drawn, cartpole_clip, 1.0),
        partial(_clip_rater, CARTPOLE),
    ),
    "hopper": LiveTask(
        hopper.QUESTION,
        partial(RoomLearner, HOPPER),
        partial(SimulatedJudge, hopper.backflip_score),
        partial(_drawn, hopper_clip, 0.7),
        partial(_drawn, hopper_clip, 1.0),
        partial(_clip_rater, HOPPER),
        hopper.import_mujoco,
    ),
    "text": LiveTask(
        "Which review is kinder, and still makes sense?",
        lambda seed, path: TextLearner(seed),
        partial(TextJudge, true_score),
        _written,
        _written,
        _text_rater,
    ),
}
