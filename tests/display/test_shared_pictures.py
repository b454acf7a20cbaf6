import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import rlkit
import rlkit.display as show


def test_a_clip_moves_and_marks_a_fall_only_if_there_is_one():
    for policy, falls in ((rlkit.random_policy(2), True), (rlkit.cartpole_rule, False)):
        (episode,) = rlkit.collect("CartPole-v1", policy, 1)
        clip = show.cartpole_clip(episode)
        moves = ElementTree.fromstring(clip.data).findall(".//{*}animateTransform")
        assert [len(set(move.get("values").split(";"))) > 3 for move in moves] == [True, True]
        assert (f"FELL at step {len(episode)}".encode() in clip.data) == falls
        assert ("falls" in clip.alt) == falls


def test_a_clip_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="shape"):
        show.cartpole_clip(np.zeros((5, 2)))


def test_names_stay_text_in_figures():
    name = r'"><b>$\nonsense$'
    picture = show.dots(pd.DataFrame({"who": [name] * 2, "x": [1, 2]}), "x", "who", title=name)
    assert picture.data.startswith(b"\x89PNG") and "<b>" not in picture.html()


def test_an_error_in_a_slider_shows_in_the_widget():
    slider = show.Slider("n", [1, 0], lambda n: show.Picture(b"", f"{1 / n}"))
    slider.slider.value = 0
    assert "ZeroDivisionError" in slider.problem.value


def test_drawing_needs_no_screen_pygame_or_ffmpeg():
    script = """
import sys
sys.modules.update(pygame=None, tkinter=None)  # importing either now fails
import rlkit, rlkit.display as show
(episode,) = rlkit.collect("CartPole-v1", rlkit.cartpole_rule, 1)
print(show.cartpole_clip(episode).mime, show.cart_tracks({"one": [episode]}, title="Path").mime)
"""
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    drawn = subprocess.check_output([sys.executable, "-c", script], env=bare | {"PATH": ""})
    assert drawn.split() == [b"image/svg+xml", b"image/png"]
