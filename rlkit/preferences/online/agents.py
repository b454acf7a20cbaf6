"""The agent after each round, kept so that an undo or a restart need not train it again.

The files only save time. Each is named after what the agent learned from and what it then did, so
that a file from other labels, another seed or an edited environment is not taken for it.
"""

import copy
import hashlib
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from rlkit.files import FileError
from rlkit.policy import PPO
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.online.learner import OnlineLearner


class SavedAgents:
    """The `learner`'s agents, in a hidden folder beside the `log`, or else in a temporary one."""

    def __init__(self, learner: OnlineLearner, log: Path | None, update_every: int) -> None:
        if log:
            self.folder = log.with_name(f".{log.name}.agents")
        else:
            self.folder = Path(tempfile.mkdtemp(prefix="rlkit-"))
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.learner = learner
        # The first clips stand for the task. Their scores after a made-up answer stand for the
        # reward model and the demonstrations.
        clips = learner.first_clips
        scores = learner.fit([Label(clips[0], clips[-1], 1)]).scores(clips).tolist()
        settings = learner.seed, learner.config, learner.clip_steps, learner.batches, update_every
        self.start = repr((settings, _digest(clips), scores)).encode()

    def save(self, labels: Sequence[Label]) -> None:
        """Keep the agents that these labels made, in place of any others from as many labels."""
        if not labels:  # an untrained agent is quicker to make than to load
            return
        with suppress(FileError, OSError):
            for other in self.folder.glob(f"{len(labels)}-*"):
                other.unlink()
            path = self.folder / f"{self._name(labels)}-{_digest(self.learner.clips)}.pt"
            with self.learner.as_trainee() as trainee:
                trainee.save(path.with_suffix(".trainee"))
            self.learner.agent.save(path)

    def load(self, labels: Sequence[Label]) -> bool:
        """Give the learner the agents of these labels, if they were kept and still act alike."""
        for path in self.folder.glob(f"{self._name(labels)}-*.pt"):
            with suppress(FileError):
                trial = copy.copy(self.learner)
                trial.agent = PPO.load(path, trial.env, reward=None)
                trial.trainee = PPO.load(path.with_suffix(".trainee"), trial.env, reward=None).actor
                trial.film(len(labels))
                # An edit may show only in places that the untrained agent never reaches.
                if path.stem.endswith(_digest(trial.clips)):
                    vars(self.learner).update(vars(trial))
                    return True
        return False

    def _name(self, labels: Sequence[Label]) -> str:
        digest = hashlib.sha256(self.start)
        for label in labels:
            digest.update(np.r_[label.a.obs.ravel(), label.b.obs.ravel(), label.p_a].tobytes())
        return f"{len(labels)}-{digest.hexdigest()[:16]}"


def _digest(clips: Sequence[Clip]) -> str:
    return hashlib.sha256(b"".join(clip.obs.tobytes() for clip in clips)).hexdigest()[:16]
