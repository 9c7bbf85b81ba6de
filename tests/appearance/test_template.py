"""The small template that carries a detected track between its detections."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracker.stage import person, picture
from tracker_core.appearance import template
from tracker_core.frame import Frame


def searched(image, box=None):
    box = box or person(100)
    taken = template.capture(Frame(picture(box)).image, *box.centre, 24.0, 48.0)
    return template.search(Frame(image).image, taken, *box.centre, 24.0, 48.0, 30.0)


@given(st.integers(-9, 9), st.integers(-6, 6))
def test_it_follows_its_object_over_a_background_that_stays(right, down):
    moved = person(100 + right, 90 + down)
    x, y, _, match = searched(picture(moved))
    assert (x, y) == pytest.approx(moved.centre, abs=0.75)
    assert match > 0.5


def test_the_background_is_no_match():
    assert searched(picture())[3] < 0.15


def test_costs_agree_with_a_plain_reference():
    random = np.random.default_rng(0)
    patch = cv2.blur(random.integers(0, 256, (32, 31, 3), np.uint8), (3, 3))
    taken = random.integers(1, 256, template.SHAPE, np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(patch.astype(float), (24, 16), (0, 1))
    differences = np.minimum(abs(windows - taken[:3]), template.OPTIONS.outlier).mean(axis=2)
    expected = (differences * taken[3]).sum(axis=(2, 3)) / taken[3].sum()
    assert template._costs(patch, taken) == pytest.approx(expected, rel=1e-4)
