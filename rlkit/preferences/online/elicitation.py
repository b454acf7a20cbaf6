"""Online preference learning: the loop, with a learner that practises in the task itself."""

import copy
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rlkit.core.environments import EnvSource
from rlkit.core.validate import whole_number
from rlkit.files import FileError, FilePath
from rlkit.policy import PPO, PPOConfig
from rlkit.preferences import signatures
from rlkit.preferences.comparisons import Clip
from rlkit.preferences.labels import LabelLog
from rlkit.preferences.loop import Answers, PreferenceLoop
from rlkit.preferences.online import inspection, practice
from rlkit.preferences.online.agents import SavedAgents
from rlkit.preferences.online.learner import OnlineLearner
from rlkit.preferences.online.queries import PairWorth, pair_worth


class OnlineElicitation(PreferenceLoop[OnlineLearner]):
    """Learn what to do in `env` from a judge's answers alone.

    After every `update_every` answers, PPO practises on the learned reward for `batches` batches,
    and makes new clips. The environment's own reward is only ever reported, in `history`.
    A `log` from another task, or from before an edit of this one, is refused unless `trust_log`.
    """

    def __init__(
        self,
        env: EnvSource,
        seed: int = 0,
        log: FilePath | None = None,
        *,
        question: str = "Which clip is closer to what you want?",
        judge: str = "anonymous",
        simulated: bool = False,
        trust_log: bool = False,
        clip_steps: int = practice.CLIP_STEPS,
        update_every: int = 5,
        batches: int = practice.BATCHES,
        config: PPOConfig = practice.CONFIG,
        pair_worth: PairWorth = pair_worth,
    ) -> None:
        self.env, update_every = env, whole_number("update_every", update_every)
        learner = OnlineLearner(env, seed, clip_steps, batches, config, pair_worth)
        task = None if log is None else signatures.of_env(env)
        clicks = LabelLog(log, question, judge, simulated, task, trust_log)
        _check_clips(clicks, learner)
        clicks.see_in(learner.agent.space)
        saved = SavedAgents(learner, clicks.path, (seed, config, clip_steps, update_every, batches))
        super().__init__(learner, clicks, update_every, refit_every=1, checkpoints=saved)
        self._foreseen: dict[int, float] = {}
        self._caches.append(self._foreseen)

    @property
    def agent(self) -> PPO:
        """The agent after the latest round. To train it further yourself, take a copy."""
        return self._learner_at(self._round()).agent

    @property
    def policy(self) -> Callable[[Any], np.ndarray]:
        """The policy from the latest round of training. Later rounds leave it as it is."""
        frozen = copy.copy(self.agent)
        frozen.actor = copy.deepcopy(frozen.actor)
        return frozen.policy

    @property
    def clips(self) -> list[Clip]:
        """The clips that the latest round made."""
        return self._learner_at(self._round()).clips

    @property
    def clip_steps(self) -> int:
        """The steps in each of this round's `clips`."""
        return len(self.clips[0]) - 1

    @property
    def predictions(self) -> np.ndarray:
        """The probability that the reward gave each answer before it saw it. NaN for an "equal"."""
        labels = self.labels
        for n in range(1, len(labels) + 1):
            if n not in self._foreseen:
                before, answer = self._reward(n - 1), labels[n - 1]
                (self._foreseen[n],) = inspection.answer_probabilities(before, [answer])
        return np.array([self._foreseen[n] for n in range(1, len(labels) + 1)])

    @property
    def measured(self) -> pd.DataFrame:
        """The known rows of `history`, with the share of each round's answers that was foreseen."""
        table, given, every = super().measured, self.predictions, self.update_every
        shares = [inspection.share_right(given[max(n - every, 0) : n]) for n in table["labels"]]
        return table.assign(predicted=shares)

    @property
    def notices(self) -> list[str]:
        """What the judge should know: that answers conflict or tie, or that clips are alike."""
        return inspection.notices(self.reward, self.labels, self.query, self.clips)

    def train(self, judge: Answers, labels: int, progress: bool = True) -> None:
        super().train(judge, labels, progress)
        if tied := inspection.run_of_ties(self.labels):  # no chooser is there to say so
            warnings.warn(tied, stacklevel=2)


def _check_clips(log: LabelLog, learner: OnlineLearner) -> None:
    """Old logs do not say what task they are of, but their clips must at least fit this one."""
    reward = learner.fit([])
    try:
        reward.scores([*(label.a for label in log.labels), learner.first_clips[0]])
    except ValueError as error:
        raise FileError(
            f"The clips in {log.path} do not fit this run. Give each task a log of its own. {error}"
        ) from error
