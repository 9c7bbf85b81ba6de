"""The filter's and the templates' kernels, against plain references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, signal

from tracker_core.engines.fused.kernels import alignment, correlation, fixed_point, peaks

seeds, sides = st.integers(0, 999), st.integers(1, 9)


def grid(random, rows, columns):
    return random.normal(0, 0.1, (rows, columns, 32)).astype(np.float32)


def in_fixed_point(weights):
    stored = np.zeros(weights.shape, np.int16)
    fixed_point.blend(stored, weights, fixed_point.FILTER_UNIT, 1.0)
    return stored, fixed_point.unpack(stored, fixed_point.FILTER_UNIT)


@given(seeds, sides, sides, st.sampled_from([8, 24]))
def test_responses_are_the_correlation(seed, rows, columns, places):
    random = np.random.default_rng(seed)
    features, weights = grid(random, rows + 4, columns + places - 1), grid(random, rows, columns)
    stored, weights = in_fixed_point(weights)
    expected = signal.correlate(features, weights, "valid", "fft")[..., 0]
    np.testing.assert_allclose(correlation.correlate(features, stored), expected, atol=0.008)
    assert correlation.respond_stored(features, stored, 7, 3) == pytest.approx(
        expected[3, 7], abs=1e-4
    )


@given(seeds, sides, sides)
def test_a_step_is_the_best_along_the_whitened_gradient(seed, rows, columns):
    random = np.random.default_rng(seed)
    features, weights = grid(random, rows + 7, columns + 7), grid(random, rows, columns)
    whitener = np.linalg.inv(correlation.covariance(features, 0.5))
    scores = correlation.correlate(features, in_fixed_point(weights)[0])
    down, across = np.indices(scores.shape)
    wanted = np.exp(-((across - 3.3) ** 2 + (down - 4.1) ** 2) / 2)
    active = (wanted > 0.05) | (scores > 0.05)
    errors = (np.maximum(wanted, 0.05) - scores) * active
    gradient = signal.correlate(features, errors[..., None], "valid", "fft")
    y, x = ((2 * np.arange(count) + 1) / count - 1 for count in (rows, columns))
    mask = np.exp(-(y[:, None] ** 2 + x**2) / (4 * 0.8**2))[..., None]
    direction = gradient @ whitener * mask
    for axis in 0, 1:
        direction = ndimage.correlate1d(direction, [-0.2, 1.04, -0.2], axis, mode="constant")
    direction *= mask
    change, slope = (
        signal.correlate(features, direction, "valid", "fft")[..., 0],
        np.vdot(gradient, direction),
    )
    expected = weights + direction * slope / ((change[active] ** 2).sum() + 30 * slope)

    correlation.descend(
        weights, features, scores, whitener, (3.3, 4.1, 1.0, 0.05), (0.8, 0.2, 30.0)
    )
    np.testing.assert_allclose(weights, expected, atol=1e-4)


def test_covariance_is_that_of_the_channels():
    random = np.random.default_rng(0)
    features = (grid(random, 100, 100) @ random.normal(size=(32, 32))).astype(np.float32)
    expected = np.cov(features.reshape(-1, 32).T)
    expected += 0.5 * expected.diagonal().mean() * np.eye(32)
    np.testing.assert_allclose(correlation.covariance(features, 0.5), expected, atol=0.04)


@given(seeds, st.floats(0, 1))
def test_a_stored_grid_moves_by_the_rate_and_saturates(seed, rate):
    random, unit = np.random.default_rng(seed), fixed_point.TEMPLATE_UNIT
    stored, target = random.integers(-127, 128, (3, 4, 32), np.int8), 9 * grid(random, 3, 4)
    expected = np.clip((1 - rate) * stored * unit + rate * target, -127 * unit, 127 * unit)
    fixed_point.blend(stored, target, unit, rate)
    np.testing.assert_allclose(fixed_point.unpack(stored, unit), expected, atol=0.51 * unit)


def bell(x, y, height):
    down, across = np.indices((24, 24))
    return (height * np.exp(-((across - x) ** 2 + (down - y) ** 2) / 4)).astype(np.float32)


def test_the_nearer_of_two_peaks_wins_only_while_moves_are_likely_to_be_short():
    scores = bell(13.3, 11.6, 0.8) + bell(3.2, 20.0, 1.0)
    near, far = pytest.approx([13.3, 11.6], abs=0.1), pytest.approx([3.2, 20.0], abs=0.1)
    assert [one[:2] for one in peaks.two_peaks(scores, 5.0, 0.3, 4.0)] == [near, far]
    assert [one[:2] for one in peaks.two_peaks(scores, np.inf, 0.3, 4.0)] == [far, near]


def test_colours_speak_for_the_place_that_covers_them():
    foreground = np.zeros((28, 30), np.float32)
    foreground[10:15, 4:11] = 1
    merits = peaks.add_foreground(np.zeros((24, 24), np.float32), foreground, 0.5)
    assert np.unravel_index(merits.argmax(), merits.shape) == (10, 4)
    assert np.ptp(merits) == pytest.approx(0.5, abs=0.02)


@given(st.tuples(*[st.floats(-0.04, 0.04)] * 4))
def test_alignment_recovers_a_small_move_and_stretch(change):
    waves = np.random.default_rng(0).normal(0, 3, (3, 32))
    down, across = (np.indices((16, 16))[..., None] + 0.5) / 16 - 0.5

    def look(right, below, wider, taller):
        x, y = (across - right) / (1 + wider), (down - below) / (1 + taller)
        return np.sin(waves[0] * x + waves[1] * y + waves[2]).astype(np.float32)

    features, template, weights = look(*change), look(0, 0, 0, 0), np.ones((16, 16), np.float32)
    found = alignment.align(features, template, weights, (0.5, 0.5, 0.001))
    assert found == pytest.approx(change, abs=0.005)
    cosine = np.vdot(features, template) / np.linalg.norm(features) / np.linalg.norm(template)
    assert alignment.similarity(features, template, weights) == pytest.approx(cosine, abs=1e-4)


def test_the_first_template_counts_the_more_the_better_it_matches():
    random = np.random.default_rng(0)
    templates, weights = grid(random, 48, 16).reshape(3, 16, 16, 32), np.ones((16, 16), np.float32)
    features, tuning = templates[0] + 0.5 * templates[1], (0.5, 0.5, 0.001)
    cosines, change = alignment.compare(features, templates, weights, 0.5, tuning)
    target = templates[2] + 0.5 * cosines[0] ** 2 * (templates[0] - templates[2])
    expected = [alignment.similarity(features, one, weights) for one in (*templates[:2], target)]
    assert cosines == pytest.approx(expected, abs=1e-5)
    assert change == pytest.approx(alignment.align(features, target, weights, tuning), abs=1e-5)


def test_a_blob_has_the_centre_and_widths_of_its_cells():
    foreground = np.zeros((16, 16), np.float32)
    foreground[4:12, 8:12] = 1
    widths = np.arange(4).std() / 16, np.arange(8).std() / 16
    assert alignment.blob(foreground, 0.4, 0.25) == pytest.approx(
        (0.125, 0, *widths, 0.5), abs=0.015
    )
