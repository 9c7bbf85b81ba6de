"""Where `people-vehicles` sees people, for checking drawn tracks. This starts no tracks."""

import math
import statistics

import cv2
import numpy as np

from tracker_core.arrays import Pixels
from tracker_core.errors import MissingWeightsError
from tracker_core.frame import Frame
from tracker_core.networks.detection import load_detector
from tracker_core.networks.weights import PEOPLE_VEHICLES
from tracker_core.people.options import DRAWN, VIEWS, Look
from tracker_core.people.signatures import PERSON
from tracker_core.people.views import covered
from tracker_core.values import Box

_GREY = 114


def person_at(frame: Frame, box: Box) -> Box | None:
    """The person whom a box mostly shows, by a small look at it."""
    best = max(_look(frame, box, DRAWN.close_up), key=box.overlap, default=None)
    return best if best and best.overlap(box) >= DRAWN.same_box else None


def people_near(frame: Frame, box: Box, wide: bool) -> list[Box]:
    """The people around a box, nearest first."""
    found = _look(frame, box, DRAWN.scene if wide else DRAWN.surroundings, inside=True)
    return sorted(found, key=lambda one: math.dist(one.centre, box.centre))


def shows_person(crop: Pixels, aspect: float) -> bool:
    """Whether a person fills a crop, whose box had this width over height."""
    height = len(crop)
    width = max(round(height * aspect), 1)
    canvas = np.full((2 * height, 2 * height, 3), _GREY, np.uint8)
    top, left = height // 2, height - width // 2
    canvas[top : top + height, left : left + width] = cv2.resize(crop, (width, height))
    return person_at(Frame(canvas), Box(left, top, width, height)) is not None


def _look(frame: Frame, box: Box, look: Look, inside: bool = False) -> list[Box]:
    """The people who are mostly within the frame, in a look that is centred on a box.

    With `inside`, the look is moved to show as much of the frame as it can.
    """
    down = box.height / look.person_height
    across = down / DRAWN.stretch
    (x, y), width, height = box.centre, look.width * across, look.height * down
    if inside:
        x = statistics.median([x, width / 2, frame.width - width / 2])
        y = statistics.median([y, height / 2, frame.height - height / 2])
    region = Box.around(x, y, width, height)
    found = (
        Box(region.x + b.x * across, region.y + b.y * down, b.width * across, b.height * down)
        for b in _detect(frame.patch(region, look.width, look.height))
    )
    whole = Box(0, 0, frame.width, frame.height)
    return [one for one in found if covered(one, whole) > 1 - VIEWS.most_occlusion]


def _detect(image: Pixels) -> list[Box]:
    """None if the detector is not installed."""
    try:
        network = load_detector(PEOPLE_VEHICLES.name)
    except MissingWeightsError:
        return []
    return [
        Box(left, top, right - left, bottom - top)
        for left, top, right, bottom, score, kind in network.detect(image).tolist()
        if network.labels[int(kind)] == PERSON
        and score >= DRAWN.least_score
        and min(right - left, bottom - top) >= 1
    ]
