"""Two uses for demonstrations, as in Ibarz and others (2018): a first policy, and free labels.

A clone alone would not last. PPO moves it toward whatever the reward likes, and a reward that has
seen only a few answers about poor clips knows nothing of what the demonstrations did well.
"""

from collections.abc import Sequence

import numpy as np

from rlkit.core.experience import Episode
from rlkit.core.spaces import as_actions
from rlkit.imitation import Cloner, Demos
from rlkit.policy import PPO
from rlkit.preferences.comparisons import Clip, Label
from rlkit.preferences.lengths import clip_length
from rlkit.preferences.online.practice import cut
from rlkit.preferences.rewards.inputs import numbers

LABELS = 20  # few enough for a judge with another wish to outvote them


def clone(demos: Sequence[Episode], seed: int) -> Cloner:
    return Cloner(Demos.from_episodes(demos), seed).train(progress=False)


def as_labels(
    demos: Sequence[Episode], untrained: Sequence[Clip], agent: PPO, rng: np.random.Generator
) -> list[Label]:
    """Labels which say that a clip of a demonstration beats one of the `untrained` agent."""
    if not (isinstance(demos, Sequence) and demos and all(isinstance(e, Episode) for e in demos)):
        raise ValueError("demos must be a list of episodes, as rlkit.collect and show.Play give.")
    episodes = [_as_clip(episode, agent) for episode in demos]
    lengths, terminated = [len(e) for e in demos], [e.terminated for e in demos]
    steps = clip_length(lengths, terminated, len(untrained[0]) - 1)
    usable = [each for each in episodes if each.ended_after or len(each) > steps]
    good = [clip for episode in usable for clip in cut(episode, steps)]
    poor = [cut(clip, steps)[0] if len(clip) > steps + 1 else clip for clip in untrained]
    return [
        Label(good[a], poor[b], 1, simulated=True)
        for a, b in rng.integers([len(good), len(poor)], size=(LABELS, 2))
    ]


def _as_clip(episode: Episode, agent: PPO) -> Clip:
    actions = agent.pool.action_space
    try:
        obs = numbers(episode.obs, agent.space)
        action = as_actions("Their actions", episode.action, (len(episode),), actions)
    except ValueError as error:
        raise ValueError(
            f"These demos are of another task. This one has the observations {agent.space} and "
            f"the actions {actions}, but: {error}"
        ) from None
    return Clip(obs, action, len(episode) if episode.terminated else None, space=agent.space)
