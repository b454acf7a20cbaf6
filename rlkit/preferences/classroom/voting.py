"""The class vote: every judge answers the same pairs, so that their answers can be compared."""

import hashlib
import re
from collections.abc import Mapping, Sequence

import numpy as np

from rlkit.core.validate import finite_array
from rlkit.files import FilePath, as_path, load_arrays, save_arrays
from rlkit.preferences.comparisons import Clip, Label, Pair
from rlkit.preferences.labels import LabelLog
from rlkit.preferences.loop import Answers
from rlkit.preferences.pooling import is_unnamed
from rlkit.preferences.walk import Walk

CLASS_QUESTION = "Class vote: which cart does better at keeping the pole up, near the centre?"
ASK_FOR_NAME = (
    'Who is voting? Put in your name or a nickname, as in NAME = "Sam", and run this cell again.'
)


def save_pairs(path: FilePath, pairs: Sequence[Pair]) -> None:
    """Save a fixed set of pairs. All the clips must have one shape."""
    obs = finite_array("The pairs", [[a.obs, b.obs] for a, b in pairs], (None, 2, None, None))
    save_arrays(path, "pairs", obs=obs)


def load_pairs(path: FilePath) -> list[Pair]:
    """The pairs from `save_pairs`."""
    with load_arrays(path, "pairs") as arrays:
        obs = finite_array("obs", arrays["obs"], (None, 2, None, None))
        return [(Clip(a), Clip(b)) for a, b in obs]


class ClassVote(Walk):
    """One judge's way through a fixed set of pairs. `show.Chooser` can drive it.

    The log is `path`, a file in `folder` named after the judge; with no folder nothing is stored.
    While `judge` is blank or "your name", the `question` asks for a name and no vote is taken.
    """

    def __init__(
        self,
        pairs: Sequence[Pair],
        judge: str,
        folder: FilePath | None = None,
        *,
        question: str = CLASS_QUESTION,
        simulated: bool = False,
    ) -> None:
        if not isinstance(judge, str):
            raise ValueError('A judge needs a name, in quotes, such as "Sam". A nickname will do.')
        if len({frozenset(pair) for pair in pairs}) < len(pairs):
            raise ValueError("The same two clips are paired twice. Give each pair once.")
        digest = hashlib.sha256(judge.encode(errors="replace")).hexdigest()[:8]
        name = f"vote_{re.sub(r'[^A-Za-z0-9]+', '_', judge)[:30]}_{digest}.jsonl"
        self.path = None if folder is None else as_path(folder) / name
        # Each judge has an order and sides of their own, so that tiredness, or a liking for the
        # left-hand button, does not pass for agreement.
        rng = np.random.default_rng(int(digest, 16))
        shuffled = [pairs[i] for i in rng.permutation(len(pairs))]
        own = [(a, b) if rng.random() < 0.5 else (b, a) for a, b in shuffled]
        super().__init__(own, LabelLog(self.path, question, judge, simulated))
        self.needs_name = is_unnamed(judge)
        if self.needs_name:
            self.question, self.query = ASK_FOR_NAME, None
            if self.log.clicks:
                self.question += (
                    f" That starts a new vote. The clicks made with no name stay in {self.path}: "
                    "if they are all yours, you can hand in that file instead."
                )

    def undo(self) -> None:
        self._check_name()
        super().undo()

    def _asked(self) -> Pair:
        self._check_name()
        return super()._asked()

    def _check_name(self) -> None:
        if self.needs_name:
            raise ValueError(ASK_FOR_NAME)


def simulate_votes(
    pairs: Sequence[Pair],
    judges: Mapping[str, Answers],
    folder: FilePath | None = None,
) -> list[Label]:
    """Let each simulated judge take the vote. Their names and records say that they are simulated.

    With a `folder`, each leaves a log there, as a student would.
    """
    labels = []
    for name, judge in judges.items():
        vote = ClassVote(pairs, f"simulated {name}", folder, simulated=True)
        while vote.query:
            if (p_a := judge(*vote.query)) is None:
                vote.skip()
            else:
                vote.answer(p_a)
        labels += vote.labels
    return labels
