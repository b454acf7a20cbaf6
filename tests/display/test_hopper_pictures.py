"""The hopper's clips."""

from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pytest

import rlkit
import rlkit.display as show
from rlkit.display.drawings import draw_clip
from rlkit.envs.hopper import COS, FALLEN, HEIGHT, LEG, SIN, SPEED

HOPPER = "rlkit/Hopper-v0"


def flip(turns=2.0, height=3.0, fallen=()):
    obs, angle = np.zeros((51, 12)), np.linspace(0, 2 * np.pi * turns, 51)
    obs[:, COS], obs[:, SIN], obs[:, LEG], obs[:, SPEED] = np.cos(angle), np.sin(angle), 0.7, -1
    obs[:, HEIGHT] = 0.8 + (height - 0.8) * np.sin(np.linspace(0, np.pi, 51))
    obs[[*fallen], FALLEN] = 1
    return obs


def animated(picture, name):
    """The values of each animation of this attribute or transform."""
    found = ElementTree.fromstring(picture.data).iterfind(".//*[@values]")
    named = [each for each in found if name in (each.get("type"), each.get("attributeName"))]
    return [np.array(each.get("values").split(";"), float) for each in named]


def test_its_words_give_the_turns_the_height_and_the_time_fallen():
    assert show.hopper_clip(flip(fallen=[10, 11, 40])).alt == (
        "In 2.0 s the hopper makes 2.00 turns backward. Its torso gets 3.00 m high, and it ends "
        "2.0 m behind its start. It falls, and its torso is on the ground for 0.12 s."
    )
    clips = [flip(), flip(-2), flip(2.05), flip(height=2.9), flip(fallen=[7]), flip()[:1]]
    assert len({show.hopper_clip(each).alt for each in clips}) == len(clips)


def test_a_hopper_that_stands_still_is_given_no_direction():
    obs = flip(turns=-0.001, height=0.8)
    obs[:, SPEED] = -0.01
    assert show.hopper_clip(obs).alt == (
        "In 2.0 s the hopper does not turn. Its torso gets 0.80 m high, and it ends where it "
        "began. Nothing but its foot touches the ground."
    )


def test_a_backflip_turns_anticlockwise_and_never_jumps_where_its_angle_wraps():
    hand, torso, _ = animated(show.hopper_clip(flip()), "rotate")
    assert torso[-1] == hand[-1] == -720 and np.abs(np.diff(torso)).max() <= 15


def test_a_fall_of_one_step_shows_for_long_enough_to_be_seen():
    (flash,) = animated(picture := show.hopper_clip(flip(fallen=[20])), "opacity")
    assert np.flatnonzero(flash).tolist() == [20, 21, 22, 23, 24]
    assert b"fallen for 0.04 s" in picture.data and len(picture.data) < 12_000
    assert not animated(show.hopper_clip(flip()), "opacity")[0].any()


@pytest.mark.parametrize("source", [HOPPER, None, lambda: gym.make(HOPPER)])
def test_a_clip_to_be_judged_gets_the_drawing(source):
    assert "2.00 turns backward" in draw_clip(rlkit.Clip(flip()), source).alt


def test_an_episode_is_drawn_even_through_a_wrapper_that_changes_its_observations():
    def wrapped():
        return gym.wrappers.TransformObservation(gym.make(HOPPER), lambda obs: 2 * obs, None)

    plain, doubled = (show.clip(env, lambda obs: np.ones((1, 2))) for env in (HOPPER, wrapped))
    assert plain == doubled and plain.alt.startswith("In 8.0 s the hopper")
