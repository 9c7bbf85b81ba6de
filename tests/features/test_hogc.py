import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker_core import Box
from tracker_core.features.hogc import SIDE, Window, grid, hogc
from tracker_core.features.hogc_options import HogcOptions
from tracker_core.frame import Frame

PLAIN = HogcOptions(colour_weight=0.5, by_magnitude=False, soft_bins=False, square_root=False)


def picture(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (25, 25, 3), np.uint8)
    return cv2.resize(noise, (100, 100), interpolation=cv2.INTER_CUBIC)


def histogram(places, weights, bins, soft):
    """`places` are in bins, with each bin's middle at a whole number."""
    distances = np.abs((places.reshape(-1, 1) - np.arange(bins) + bins / 2) % bins - bins / 2)
    shares = np.maximum(1 - distances, 0) if soft else distances < 0.5
    return weights.ravel() @ shares


def reference(image, options):
    """Sections 3.1.1 and 3.1.2 for the 32×32 pixels at (30, 30); colours are means of 2×2."""
    soft = options.soft_bins
    means = image[30:62, 30:62].reshape(16, 2, 16, 2, 3).mean(axis=(1, 3))
    levels = np.clip((means + 1e-6) / 16 - 0.5, 0, 15)
    colours = np.concatenate([histogram(levels[..., c], np.ones(256), 16, soft) for c in range(3)])
    grey = image @ [0.114, 0.587, 0.299]
    down, across = grey[31:63, 30:62] - grey[29:61, 30:62], grey[30:62, 31:63] - grey[30:62, 29:61]
    angles = np.arctan2(down, across) / (np.pi / 4)
    weights = np.hypot(down, across) if options.by_magnitude else np.ones((32, 32))
    blocks = [np.s_[y : y + 16, x : x + 16] for y in (0, 8, 16) for x in (0, 8, 16)]
    gradients = np.concatenate([histogram(angles[at], weights[at], 8, soft) for at in blocks])
    halves = [np.sqrt(half) if options.square_root else half for half in (colours, gradients)]
    shares = options.colour_weight, 1 - options.colour_weight
    return np.concatenate(
        [
            half * share**0.5 / np.linalg.norm(half)
            for half, share in zip(halves, shares, strict=True)
        ]
    )


@pytest.mark.parametrize("options", [PLAIN, HogcOptions()])
@given(st.integers(0, 9999))
def test_agrees_with_the_equations(options, seed):
    image = picture(seed)
    feature = hogc(Frame(image), Box(30, 30, 32, 32), options)
    assert feature == pytest.approx(reference(image, options), abs=0.012)
    assert np.linalg.norm(feature) == pytest.approx(1, abs=1e-5)


def test_boxes_of_a_window_have_the_features_that_they_have_alone():
    frame = Frame(picture(1))
    window, cells = Window(frame, Box(34, 34, 32, 32), SIDE), grid(SIDE, 4)
    alone = [hogc(frame, window.box(*cell)) for cell in cells]
    assert window.features(cells) == pytest.approx(np.array(alone), abs=1e-6)


@pytest.mark.parametrize("side", [13, 14, 16, 18, 19])
def test_a_grid_stays_inside_its_window(side):
    cells = grid(SIDE, 2, side)
    assert cells[:, :2].min() >= -SIDE
    assert (cells[:, :2] + cells[:, 2:]).max() <= 2 * SIDE


def test_a_black_picture_has_a_feature():
    feature = hogc(Frame(np.zeros((50, 50, 3), np.uint8)), Box(-5, -5, 20, 20))
    assert np.linalg.norm(feature) == pytest.approx(1, abs=1e-5)
