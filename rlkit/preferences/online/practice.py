"""The agent's side of the loop: a new agent, varied clips of what it can do, and more training."""

import math
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import torch

from rlkit.core.environments import EnvSource
from rlkit.core.loops import tracked
from rlkit.core.pool import Pool, Step
from rlkit.core.spaces import is_compound
from rlkit.core.vector_pool import vector_pool
from rlkit.policy import PPO, PPOConfig
from rlkit.policy.networks import GaussianActor
from rlkit.policy.rewards import Reward
from rlkit.preferences.comparisons import Clip
from rlkit.preferences.lengths import clip_length
from rlkit.preferences.online.inputs import numbers

CONFIG = PPOConfig(lam=0.85, epochs=4, scale_inputs=False, validate_every=0)
CLIP_STEPS = 50
BATCHES = 8  # of PPO, in each round
SHRINK, LEAST_STD = 0.5, 0.8  # how undecided the actor is made before each round
EXPLORERS, EXPLORE_STEPS = 16, 200
MOST_TRIES = 32  # of all the explorers, where episodes are cut off early
# These need no replay to be shown, and so can be played in their quicker vector form.
DRAWN_FROM_OBS = ("CartPole-v1", "rlkit/Kart-v0", "rlkit/KartDiscrete-v0")


def new_agent(env: EnvSource, seed: int = 0, config: PPOConfig = CONFIG) -> PPO:
    """An agent that knows only what size of number each part of an observation tends to be."""
    agent = PPO(env, config, seed)
    networks: list[Any] = [agent.actor.network, agent.critic.network]
    networks[0].input_scale.fill_(math.inf)  # blind, so that the units cannot affect what it does
    episodes = noisy_episodes(agent, np.random.default_rng([seed, 1]))
    obs = np.concatenate([episode.obs for episode in episodes])
    networks[0].input_scale.fill_(1)
    for network in networks:
        network.fit_inputs(obs, floor=0)
    return agent


def improve(agent: PPO, reward: Reward, batches: int = BATCHES) -> None:
    """Carry on training, on a reward that may have changed."""
    # An agent that is sure of itself no longer explores, and could not follow a change of mind.
    actor: Any = agent.actor
    with torch.no_grad():
        for weights in actor.network.layers[-1].parameters():
            weights *= SHRINK
        if isinstance(actor, GaussianActor):
            actor.log_std.clamp_(min=math.log(LEAST_STD))
    agent.reward = reward
    for _ in tracked(range(batches)):
        agent.step()


def explore(agent: PPO, rng: np.random.Generator, steps: int = CLIP_STEPS) -> list[Clip]:
    """Clips in which the agent does what it usually does, and other things.

    All have `steps` steps, or fewer if hardly any episode is allowed to run for so long.
    """
    steps, episodes = min(steps, EXPLORE_STEPS), list[Clip]()

    def long_enough(steps: int) -> list[Clip]:
        return [each for each in episodes if each.ended_after or len(each) > steps]

    for _ in range(MOST_TRIES):
        episodes += noisy_episodes(agent, rng)
        played = sum(len(each) - 1 for each in episodes)
        if len(long_enough(steps)) >= EXPLORERS / 2 or played >= EXPLORERS * EXPLORE_STEPS:
            break
    terminated = [bool(each.ended_after) for each in episodes]
    steps = clip_length([len(each) - 1 for each in episodes], terminated, steps)
    return [clip for episode in long_enough(steps) for clip in cut(episode, steps)]


def noisy_episodes(agent: PPO, rng: np.random.Generator) -> list[Clip]:
    """Episodes with correlated exploration noise: random linear nudges that last for a while.

    Noise that is new at every step averages out, and would make every clip look alike.
    """
    actor: Any = agent.actor
    D, K = actor.network.n_inputs, actor.network.layers[-1].out_features
    shape = (EXPLORE_STEPS // CLIP_STEPS, EXPLORERS)
    gaussian = isinstance(actor, GaussianActor)
    size = rng.random((*shape, K)) ** 2 * (2.5 if gaussian else 4)  # most are mild, and a few wild
    slope, push = rng.normal(0, 0.5 / D**0.5, (*shape, K, D)), rng.normal(0, 0.7, (*shape, K))

    def act(
        step: int, playing: np.ndarray, obs: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        x = actor.network.inputs(torch.tensor(agent.rows(obs))).numpy().clip(-2, 2)
        now = step // CLIP_STEPS, playing
        nudge = size[now] * (np.einsum("bkd,bd->bk", slope[now], x) + push[now])
        outputs = agent.outputs(obs).clip(-0.7, 0.7) if gaussian else agent.outputs(obs)
        return actor.for_env(actor.draw(outputs + nudge, rng))

    return play(agent, act, EXPLORERS, EXPLORE_STEPS, rng)


def perform(agent: PPO, rng: np.random.Generator, steps: int) -> Clip:
    """An episode of the agent's likeliest actions, or its first `steps` steps."""
    return play(agent, lambda step, playing, obs, rng: agent.policy(obs), 1, steps, rng)[0]


def play(
    agent: PPO, act: Callable[..., np.ndarray], n: int, max_steps: int, rng: np.random.Generator
) -> list[Clip]:
    """`n` episodes by `act(step, playing, obs, rng)`, each as one long clip."""
    fast = vector_pool(agent.env, n, None, rng) if agent.env in DRAWN_FROM_OBS else None
    with closing(fast or Pool(agent.env, n, None, rng, rows=is_compound(agent.space))) as pool:
        pool.reset()
        played, playing = list[Step](), np.arange(n)
        while len(playing) and len(played) < max_steps:
            played.append(last := pool.step(partial(act, len(played), playing), only=playing))
            playing = playing[~(last.terminated | last.truncated)]
    steps, episodes = Step.join(played), []
    for index in range(n):
        own = Step(*(field[steps.env_index == index] for field in steps))
        obs = numbers(np.concatenate([own.obs[:1], own.next_obs]), agent.space)
        replay = (pool.sub_envs[index].start[0], own.action[:0]) if isinstance(pool, Pool) else None
        end = len(obs) - 1 if own.terminated[-1] else None
        episodes.append(Clip(obs, own.action, end, replay, agent.space))
    return episodes


def cut(episode: Clip, steps: int) -> list[Clip]:
    """Overlapping clips of `steps` steps. One that passes the episode's end holds its last step."""
    assert episode.action is not None
    T, clips = len(episode.action), []
    least = steps // 5 + 1 if episode.ended_after else steps  # how many real steps make a clip
    for start in range(0, max(T - least, 0) + 1, max(steps // 2, 1)):
        t = start + np.arange(steps + 1)
        obs, action = episode.obs[t.clip(max=T)], episode.action[t[:-1].clip(max=T - 1)]
        end = T - start if episode.ended_after and t[-1] >= T else None
        replay = episode.replay and (episode.replay[0], episode.action[:start])
        clips.append(Clip(obs, action, end, replay, episode.space))
    return clips
