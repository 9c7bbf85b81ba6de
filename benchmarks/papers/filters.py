"""Plain Kalman and particle trackers on colour histograms: Han et al.'s baselines of fig. 13."""

from collections.abc import Sequence

import numpy as np

from service.media.pictures import Picture
from tracker_core import Box
from tracker_core.features.hogc import SIDE, Window, grid, hogc
from tracker_core.features.hogc_options import HogcOptions
from tracker_core.frame import Frame
from tracker_core.numeric import kalman

COLOUR = HogcOptions(colour_weight=1, square_root=True)
"""The product of two such features is the Bhattacharyya coefficient of their histograms."""
REACH = 13
"""Cells, of which the object has `SIDE` each way: the reach of `adasr`."""
PARTICLES = 300
SHARPNESS = 100.0
"""A particle's weight is exp(-SHARPNESS × (1 - its Bhattacharyya coefficient))."""
WANDER, AGILITY = 0.08, 0.02
"""The spread that position and velocity gain in a frame, in object sizes."""
MEASUREMENT = 0.1
"""The spread of the best match about the true place."""


def kalman_tracker(pictures: Sequence[Picture], box: Box) -> np.ndarray:
    """The best match around the predicted place corrects a constant-velocity filter."""
    wanted, size = hogc(Frame(pictures[0].image), box, COLOUR), (box.width * box.height) ** 0.5
    state, covariance = kalman.start(np.array(box.centre), 0.0, (MEASUREMENT * size) ** 2)
    centres, cells = [box.centre], grid(REACH, 1)
    for picture in pictures[1:]:
        kalman.predict(state, covariance, 1.0, (WANDER * size) ** 2, (AGILITY * size) ** 2)
        window = _window(picture, state[0], box)
        best = window.box(*cells[(window.features(cells) @ wanted).argmax()])
        kalman.correct(state, covariance, np.array(best.centre), (MEASUREMENT * size) ** 2)
        _confine(state[0], picture)
        centres.append(state[0].copy())
    return _boxes(centres, box)


def particle_tracker(pictures: Sequence[Picture], box: Box) -> np.ndarray:
    """Condensation over position and velocity, with resampling in every frame."""
    wanted, size = hogc(Frame(pictures[0].image), box, COLOUR), (box.width * box.height) ** 0.5
    random, centres = np.random.default_rng(0), [box.centre]
    places, velocities = np.tile(box.centre, (PARTICLES, 1)), np.zeros((PARTICLES, 2))
    cell, cells = np.array([box.width, box.height]) / SIDE, np.full((PARTICLES, 4), SIDE)
    for picture in pictures[1:]:
        velocities += random.normal(0, AGILITY * size, places.shape)
        places += velocities + random.normal(0, WANDER * size, places.shape)
        _confine(places, picture)
        middle = places.mean(axis=0)
        cells[:, :2] = np.rint((places - middle) / cell).clip(-REACH, REACH)
        likeness = _window(picture, middle, box).features(cells) @ wanted
        weights = np.exp(SHARPNESS * (likeness.astype(float) - likeness.max()))
        weights /= weights.sum()
        centres.append(weights @ places)
        chosen = random.choice(PARTICLES, PARTICLES, p=weights)
        places, velocities = places[chosen], velocities[chosen]
    return _boxes(centres, box)


def _window(picture: Picture, centre: np.ndarray, box: Box) -> Window:
    return Window(Frame(picture.image), Box.around(*centre, box.width, box.height), REACH, COLOUR)


def _confine(places: np.ndarray, picture: Picture) -> None:
    places.clip(0, picture.image.shape[1::-1], out=places)


def _boxes(centres: list, box: Box) -> np.ndarray:
    sizes = np.tile([box.width, box.height], (len(centres), 1))
    return np.hstack([np.array(centres) - sizes / 2, sizes])
