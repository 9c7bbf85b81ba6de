"""Generated people, whose look varies a little from view to view."""

import cv2
import numpy as np

from tracker_core import Box
from tracker_core.frame import Frame

BOX = Box(60, 60, 40, 60)


def texture(seed, cells, size):
    noise = np.random.default_rng(seed).integers(0, 256, (cells, cells, 3), np.uint8)
    return cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)


def view(person, number=0, uniform=0.0):
    """A frame with `person` in `BOX`. `uniform` is the share of the look that all have alike."""
    look = (1 - uniform) * texture(person, 5, (40, 60)) + uniform * texture(99, 5, (40, 60))
    image = texture(98, 20, (160, 180)) // 4 + 90
    image[60:120, 60:100] = 0.9 * look + 0.1 * texture((person, number), 4, (40, 60))
    return Frame(image)
