"""Resampling, cell features and camera motion, against plain references."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from tests.fused.scenes import BACKGROUND, picture, texture
from tracker_core import Box
from tracker_core.features import cells, colours
from tracker_core.features.camera_motion import CameraMotion
from tracker_core.features.rotation import rotated
from tracker_core.features.stripes import stripe_histograms
from tracker_core.frame import Frame

NOISE = np.random.default_rng(0).integers(0, 256, (37, 53, 3), np.uint8)
places, lengths, counts = st.floats(-80, 80), st.floats(0.5, 300), st.integers(1, 40)


@given(places, places, lengths, lengths, counts, counts)
def test_a_patch_is_the_mean_of_four_linear_samples(x, y, across, down, width, height):
    def samples(start, length, count):
        step = length / count
        apart = max(step**2 - 1, 0) ** 0.5 / 4
        return [start + (np.arange(count) + 0.5) * step - 0.5 + side * apart for side in (-1, 1)]

    expected = [
        ndimage.map_coordinates(
            NOISE.astype(float),
            np.meshgrid(rows, columns, range(3), indexing="ij"),
            None,
            1,
            "nearest",
        )
        for rows in samples(y, down, height)
        for columns in samples(x, across, width)
    ]
    patch = Frame(NOISE).patch(Box(x, y, across, down), width, height)
    np.testing.assert_allclose(patch, np.mean(expected, 0), atol=3)


def test_a_patch_of_whole_pixels_is_a_copy():
    np.testing.assert_array_equal(Frame(NOISE).patch(Box(3, 5, 20, 10), 20, 10), NOISE[5:15, 3:23])


def pooled(values, step):
    """Each cell's mean under a triangle two steps wide, for (rows, columns, channels) values."""

    def weights(size):
        centres = np.arange(1, size // step)[:, None] * step
        return np.maximum(1 - abs(np.arange(size) + 0.5 - centres) / step, 0) / step

    return np.einsum("ay,bx,yxc->abc", weights(len(values)), weights(values.shape[1]), values)


def plain_cells(patch, step, palette, chances, faint, cap, palette_weight, foreground_weight):
    pixels = patch.astype(float)
    across, down = pixels[1:-1, 2:] - pixels[1:-1, :-2], pixels[2:, 1:-1] - pixels[:-2, 1:-1]
    strongest = np.hypot(across, down).argmax(2)[..., None]
    across, down = (np.take_along_axis(one, strongest, 2) for one in (across, down))
    angle, edges = np.arctan2(down, across), []
    for count, turn, fold in (10, 2 * np.pi, lambda value: value), (6, np.pi, abs):
        cutoff = np.cos(1.2 * turn / count)
        facing = fold(np.cos(angle - np.arange(count) * turn / count))
        edges.append(np.hypot(across, down) * np.maximum(facing - cutoff, 0) / (1 - cutoff))
    edges = pooled(np.dstack(edges), step)
    energy = ndimage.uniform_filter((edges**2).sum(2), 3, mode="nearest")
    edges = np.minimum(edges / np.sqrt(energy + faint**2)[..., None], cap)

    inner = pixels[1:-1, 1:-1]
    blue, green, red = inner.reshape(len(inner) // 2, 2, -1, 2, 3).mean((1, 3)).transpose(2, 0, 1)
    luma = (blue + 2 * green + red) / 4
    planes = np.array([luma, blue - luma, red - luma])
    foreground = chances[colours.bin_numbers(planes.astype(np.float32), 11.0)]
    means = np.dstack([*planes, foreground])
    means = means.reshape(len(inner) // step, step // 2, -1, step // 2, 4).mean((1, 3))
    gaps = (means[..., :3, None] - palette[:3, :15]) * palette[3, [0, 1, 1], None]
    near = 1 / (1 + (gaps**2).sum(2)) ** 2
    shades = palette_weight * near / near.sum(2, keepdims=True), foreground_weight * means[..., 3]
    features = np.dstack([edges, pooled(np.dstack(shades), 1)])
    return features - features.mean((0, 1))


@given(st.integers(0, 99), st.sampled_from([2, 4]), st.integers(1, 9), st.integers(1, 9))
def test_cells_agree_with_a_plain_reference(seed, step, rows, columns):
    random = np.random.default_rng(seed)
    patch = random.integers(0, 256, ((rows + 1) * step + 2, (columns + 1) * step + 2, 3), np.uint8)
    planes, tuning = colours.luma_chroma(patch), (3.0, 0.5, 0.7, 0.9)
    palette, chances = colours.choose_palette(planes, 0.5, 0.5), random.random(colours.BINS, "f")
    features, _, _ = cells.describe(patch, step, palette, chances, (*tuning, 11.0))
    errors = abs(features - plain_cells(patch, step, palette, chances, *tuning))
    assert errors[..., :16].max() < 0.06, "edges, whose directions are rounded to about 3°"
    assert errors[..., 16:].max() < 1e-4


def test_the_palette_holds_each_flat_colour_and_the_objects_own_is_foreground():
    patch = np.full((42, 42, 3), (200, 180, 40), np.uint8)
    patch[15:27, 15:27] = 20, 30, 220
    planes = colours.luma_chroma(patch)
    palette, bins = colours.choose_palette(planes, 0.5, 0.5), colours.bin_numbers(planes, 11.0)
    for colour in planes[:, 0, 0], planes[:, 10, 10]:
        assert abs(palette[:3, :15] - colour[:, None]).sum(0).min() < 1e-3
    histograms = np.zeros((2, colours.BINS), np.uint16)
    colours.count_colours(histograms, bins, (9.5, 9.5, 3.0, 3.0), 3.0, 1.0)
    chances = colours.foreground_probability(histograms, 0.3)
    assert chances[[bins[10, 10], bins[0, 0], 0]] == pytest.approx([1, 0, 0.3], abs=0.01)


@given(st.floats(-9, 29), st.floats(-9, 29), st.floats(1, 30), st.floats(1, 30))
def test_a_boxes_similarity_is_that_of_its_counted_colours(x, y, half_width, half_height):
    bins = colours.bin_numbers(colours.luma_chroma(NOISE), 64.0)
    known, seen = np.zeros((2, 2, colours.BINS), np.uint16)
    box = x, y, half_width, half_height
    colours.count_colours(known, bins, (12.0, 8.0, 6.0, 6.0), 3.0, 1.0)
    colours.count_colours(seen, bins, box, 1.0, 1.0)
    expected = colours.bhattacharyya(seen, known)
    assert colours.box_similarity(known, bins, box) == pytest.approx(expected, abs=0.01)


def test_a_thumbnail_is_grey_as_opencv_has_it():
    image = texture(1, 96, 64, 3)
    np.testing.assert_allclose(
        Frame(image).thumbnail, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), atol=1
    )


@given(st.integers(-60, 60), st.integers(-40, 40))
def test_a_pan_is_measured(right, down):
    world, camera = texture(2, 800, 600, 20), CameraMotion()
    for x, y in (80, 60), (80 - right, 60 - down):
        shift = camera.shift(Frame(world[y : y + 480, x : x + 640].copy()))
    assert shift == pytest.approx((right, down), abs=1.5)


def test_a_moving_object_and_a_step_in_the_light_are_no_pan():
    camera = CameraMotion()
    noise = np.random.default_rng(0).integers(30, 34, BACKGROUND.shape, np.uint8)
    camera.shift(Frame(picture(Box(100, 100, 80, 80))))
    assert camera.shift(Frame(cv2.add(picture(Box(110, 104, 80, 80)), noise))) == (0, 0)


@given(st.integers(0, 99))
def test_stripe_histograms_agree_with_a_plain_reference(seed):
    patch = np.random.default_rng(seed).integers(90, 140, (66, 34, 3), np.uint8)
    luma, blue, red = colours.luma_chroma(patch)

    def shares(values, count):
        return np.maximum(1 - abs(np.clip(values, 0, count - 1)[..., None] - np.arange(count)), 0)

    lumas = shares(7 * np.log1p(luma / 12) / np.log1p(256 / 12), 8)
    weights = (1 - np.linspace(-1, 1, 18)[1:-1] ** 2) ** 2
    planes = lumas, shares(blue / 5 + 4, 9), shares(red / 5 + 4, 9)
    counts = np.einsum("x,yxl,yxb,yxr->ylbr", weights, *planes).reshape(4, 8, -1).sum(1).ravel()
    found = stripe_histograms(Frame(patch), Box(0, 0, 34, 66), 5.0)
    assert found @ np.sqrt(counts / counts.sum()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("shrink", [1, 4])
@pytest.mark.parametrize("quarters", [1, 2, -1])
def test_a_rotated_patch_is_the_upright_one_turned_back(quarters, shrink):
    frame, size = Frame(texture(3, 200, 200, 25)), np.array([96, 64])
    region = Box.around(100, 90, *size)
    covered = Box.around(100, 90, *(size[::-1] if quarters % 2 else size))
    expected = frame.patch(covered, int(covered.width) // shrink, int(covered.height) // shrink)
    patch = rotated(frame, quarters * np.pi / 2).patch(region, *(size // shrink).tolist())
    np.testing.assert_allclose(patch, np.rot90(expected, quarters), atol=4)
