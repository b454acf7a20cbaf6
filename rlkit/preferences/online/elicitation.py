"""Online preference learning: the loop, with a learner that practises in the task itself."""

import copy
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlkit.core.environments import EnvSource
from rlkit.core.experience import Episode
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
from rlkit.preferences.online.posterior import answer_probabilities
from rlkit.preferences.online.queries import PairWorth, pair_worth
from rlkit.preferences.reports import Report
from rlkit.preferences.rewards import RewardEnsemble


class OnlineElicitation(PreferenceLoop[OnlineLearner]):
    """Learn what to do in `env` from a judge's answers alone.

    After every `update_every` answers, PPO practises on the learned reward for `batches` batches,
    and makes new clips. The environment's own reward is only ever reported, in `history`.
    `reward` is the model to fit, by default a `StepReward`. `demos` are episodes to start from.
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
        reward: RewardEnsemble | None = None,
        demos: Sequence[Episode] | None = None,
        clip_steps: int | None = None,
        update_every: int = 5,
        batches: int = practice.BATCHES,
        config: PPOConfig | None = None,
        pair_worth: PairWorth = pair_worth,
    ) -> None:
        self.env, update_every = env, whole_number("update_every", update_every)
        learner = OnlineLearner(env, seed, clip_steps, batches, config, pair_worth, reward, demos)
        task = None if log is None else signatures.of_env(env)
        clicks = LabelLog(log, question, judge, simulated, task, trust_log)
        _check_clips(clicks, learner)
        clicks.see_in(learner.agent.space)
        saved = SavedAgents(learner, clicks.path, update_every)
        self._foreseen: dict[int, float] = {}
        super().__init__(learner, clicks, update_every, refit_every=1, checkpoints=saved)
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
        return self.foreseen(0, len(self.labels))

    def foreseen(self, start: int, stop: int) -> np.ndarray:
        """`predictions[start:stop]`. Each takes a fit, which counts on a long log reopened."""
        numbers = range(max(start, 0) + 1, stop + 1)
        for n in numbers:
            if n not in self._foreseen:
                before, answer = self._reward(n - 1), self.labels[n - 1]
                (self._foreseen[n],) = answer_probabilities(before, [answer])
        return np.array([self._foreseen[n] for n in numbers])

    @property
    def notices(self) -> list[str]:
        """What the judge should know: that answers conflict or tie, or that clips are alike."""
        return inspection.notices(self.reward, self.labels, self.query, self.clips)

    def train(self, judge: Answers, labels: int, progress: bool = True) -> None:
        super().train(judge, labels, progress)
        if tied := inspection.run_of_ties(self.labels):  # no chooser is there to say so
            warnings.warn(tied, stacklevel=2)

    def _measure(self, n: int) -> Report:
        predicted = inspection.share_right(self.foreseen(n - self.update_every, n))
        return super()._measure(n) | {"predicted": predicted}


def _check_clips(log: LabelLog, learner: OnlineLearner) -> None:
    """Old logs do not say what task they are of, but their clips must at least fit this one."""
    reward = learner.fit([])
    try:
        reward.scores([*(label.a for label in log.labels), learner.first_clips[0]])
    except ValueError as error:
        raise FileError(
            f"The clips in {log.path} do not fit this run. Give each task a log of its own. {error}"
        ) from error
