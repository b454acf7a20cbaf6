import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rlkit


@pytest.mark.filterwarnings("error")
def test_it_is_a_gymnasium_environment():
    check_env(gym.make("rlkit/GridWorld-v0").unwrapped)


def test_the_policy_evaluation_example_of_pomdps_jl():
    world = rlkit.GridWorld(rewards={(2, 0): 10}, p_move=1)
    V = rlkit.policy_values(*world.model(), np.full(101, 3), 0.95)
    assert V[world.index([(1, 0), (2, 0), (3, 0), (2, 1)])] == pytest.approx([9.5, 10, 0, 0])


def test_reference_values_of_the_default_world():
    world = rlkit.GridWorld()
    P, R = world.model()
    Q = rlkit.value_iteration(P, R, world.gamma)
    V = Q.max(axis=1)[:100]
    found = V[world.index((0, 0))], V[world.index((4, 4))], V.mean()
    assert found == pytest.approx((4.1054, 5.6181, 5.0484), abs=1e-4)
    for policy, expected in ((Q.argmax(axis=1), 8.885), (np.full((101, 4), 0.25), -0.848)):
        undiscounted = rlkit.policy_values(P, R, policy, gamma=1, horizon=100)[:100].mean()
        assert undiscounted == pytest.approx(expected, abs=1e-3)


def test_steps_follow_the_model():
    world = rlkit.GridWorld(size=(3, 2), rewards={(2, 1): 4})
    P, R = world.model()
    batch = rlkit.transitions(rlkit.collect(world, rlkit.random_policy(4), 1500))
    s = world.index(batch.obs)
    counts = np.zeros_like(P)
    np.add.at(
        counts, (s, batch.action, np.where(batch.terminated, 6, world.index(batch.next_obs))), 1
    )
    assert np.abs(counts[:6] / counts[:6].sum(axis=2, keepdims=True) - P[:6]).max() < 0.07
    assert (batch.reward == R[s, batch.action]).all()


def test_an_episode_is_cut_off_at_100_steps():
    (episode,) = rlkit.collect(rlkit.GridWorld(rewards={}), rlkit.random_policy(4), 1)
    assert len(episode) == 100 and episode.truncated


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p_move": 1.5}, "p_move must be from 0 to 1"),
        ({"size": (3, 3)}, "x from 0 to 2"),
        ({"size": (0, 3)}, "width"),
        ({"rewards": {(1, 1): np.nan}}, "NaN"),
    ],
)
def test_a_bad_world_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rlkit.GridWorld(**options)


def test_a_bad_action_leaves_the_world_as_it_was():
    world = rlkit.GridWorld(start=(1, 1))
    world.reset(seed=0)
    with pytest.raises(ValueError, match="0, 1, 2 or 3"):
        world.step(4)
    assert (world.cell, world.steps) == ((1, 1), 0)
