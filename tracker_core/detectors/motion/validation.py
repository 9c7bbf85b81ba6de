"""Telling a layer that is an object from one that is light, rain or the background swaying."""

from math import dist, hypot

import cv2
import numpy as np

from tracker_core.arrays import Floats, Pixels
from tracker_core.detectors.motion.edges import window
from tracker_core.detectors.motion.foreground import Foreground
from tracker_core.detectors.motion.layer import Layer
from tracker_core.detectors.motion.options import FOREGROUND, VALIDATION

_SQUARE = np.ones((3, 3), np.uint8)
_LEAST_TEXTURE_PIXELS = 20


def is_object(layer: Layer, seen: Foreground, clutter: int) -> bool:
    """Whether something with an outline and a look of its own has lasted, and moved.

    `clutter` is how many layers have started in this frame. In rain, some line up by chance.
    """
    options, distance = VALIDATION, layer.distance
    hits = min(options.least_hits + clutter // options.clutter_a_hit, options.most_hits)
    if layer.age < options.least_age or layer.hits < hits or is_refuted(layer, seen):
        return False
    if distance < options.least_travel + options.size_travel * layer.size:
        return False
    if layer.size < options.small and distance < options.small_travel:
        return False
    where = window(layer.edges, seen.mask, options.sway)
    image, expected, mask = seen.image[where], seen.expected[where], seen.mask[where]
    if not mask.any() or not _has_outline(image, expected, mask) or shows_background(layer, seen):
        return False
    if _is_glow(image, expected, mask) and not _is_steady(layer):
        return False
    creeps = layer.age >= options.creep_age and distance >= options.creep_directness * layer.path
    if creeps or layer.split_off or distance >= options.sway_travel:
        return True
    thick = min(layer.edges[2:] - layer.edges[:2]) > options.sliver
    novel = thick and _novelty(image, expected, mask) >= options.novel
    return bool(novel and not _is_displaced_background(layer, seen))


def is_refuted(layer: Layer, seen: Foreground) -> bool:
    """Whether a confirmed layer has turned out to be only light, or something that sways."""
    if layer.arrived:
        return layer.parked and shows_background(layer, seen)
    pacing = layer.distance < VALIDATION.pacing_directness * layer.path
    return pacing and layer.age >= VALIDATION.pacing_age


def shows_background(layer: Layer, seen: Foreground) -> bool:
    """Whether the layer's foreground has the background's own texture, in another light."""
    where = window(layer.edges, seen.mask, 2)
    if not seen.mask[where].any():
        return False
    inside = cv2.erode(seen.mask[where], _SQUARE, iterations=2) > 0
    if np.count_nonzero(inside) < _LEAST_TEXTURE_PIXELS:
        return False
    now, before = _texture(seen.image[where])[inside], _texture(seen.expected[where])[inside]
    return _are_alike(now, before, VALIDATION.same_texture)


def _texture(picture: Pixels) -> Floats:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return np.asarray(cv2.Laplacian(grey, cv2.CV_32F, ksize=3), np.float32)


def _has_outline(image: Pixels, expected: Pixels, mask: Pixels) -> bool:
    """Light and blurred insects fade into the background, and a ghost's outline is only in it."""
    outline = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _SQUARE) > 0
    if not outline.any():
        return False
    now, before, change = (
        cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _SQUARE)[outline].max(axis=1)
        for picture in (image, expected, image.astype(np.int16) - expected)
    )
    sharp = np.median(change) >= VALIDATION.sharp
    return bool(sharp and before.sum() <= VALIDATION.ghost_ratio * now.sum())


def _is_glow(image: Pixels, expected: Pixels, mask: Pixels) -> bool:
    """Whether the foreground brightens toward its middle, as a lit insect out of focus does."""
    inside = mask > 0
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)[inside]
    rise = (image[inside].astype(np.float32) - expected[inside]).mean(axis=1)
    depth, rise = depth - depth.mean(), rise - rise.mean()
    return (
        _are_alike(depth, rise, VALIDATION.glow)
        and int(image[inside].max()) >= VALIDATION.glow_level
    )


def _is_steady(layer: Layer) -> bool:
    """Whether it has kept its course and speed for a while, as a vehicle's lamp does."""
    swerve = dist(layer.velocity, layer.travel / layer.age)
    return layer.age >= VALIDATION.steady_age and swerve < VALIDATION.swerve * hypot(
        *layer.velocity
    )


def _are_alike(first: Floats, second: Floats, least_cosine: float) -> bool:
    return bool(first @ second > least_cosine * np.sqrt((first @ first) * (second @ second)))


def _is_displaced_background(layer: Layer, seen: Foreground) -> bool:
    """Whether the background has much the same picture nearby, as it has of a swaying branch."""
    where = window(layer.edges, seen.mask)
    around = seen.expected[window(layer.edges, seen.mask, VALIDATION.displacement)]
    least = cv2.matchTemplate(around, seen.image[where], cv2.TM_SQDIFF).min()
    in_place = cv2.norm(seen.image[where], seen.expected[where], cv2.NORM_L2SQR)
    return bool(least <= VALIDATION.displaced_error**2 * in_place)


def _novelty(image: Pixels, expected: Pixels, mask: Pixels) -> float:
    """The share of the pixels in `mask` whose colours the background has nowhere near them."""
    near = np.ones((2 * VALIDATION.sway + 1,) * 2, np.uint8)
    brighter = cv2.subtract(image, cv2.dilate(expected, near))
    darker = cv2.subtract(cv2.erode(expected, near), image)
    beyond = np.maximum(brighter, darker)[mask > 0].max(axis=1)
    return float((beyond > FOREGROUND.contrast / 2).mean())
