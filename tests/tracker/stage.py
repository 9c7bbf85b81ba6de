"""Generated pictures: textured things on a textured ground."""

from functools import cache

import cv2
import numpy as np

from tracker_core import Box, Detection

SIZE = 320, 240
DOOR = {"name": "door", "start": (0.5, 0.25), "end": (0.5, 0.75), "inside": (1, 0.5)}
YARD = {"name": "yard", "points": [(0.5, 0), (1, 0), (1, 1), (0.5, 1)]}


@cache
def _ground(size):
    coarse = np.random.default_rng(0).integers(100, 150, (30, 40, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


@cache
def _coat(who, width, height):
    random = np.random.default_rng(who + 1)
    colour = np.roll((15, 30, 215), who) if who < 3 else random.choice((15, 215), 3)
    coarse = (colour + random.integers(-15, 40, (6, 4, 1))).astype(np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_NEAREST)


def picture(*boxes, size=SIZE):
    """Each box's place in the list decides its look, and None leaves one out."""
    image = _ground(size).copy()
    for who, box in enumerate(boxes):
        if box is not None:
            x, y = round(box.x), round(box.y)
            coat = _coat(who, round(box.width), round(box.height))[max(-y, 0) :, max(-x, 0) :]
            place = image[max(y, 0) :, max(x, 0) :][: coat.shape[0], : coat.shape[1]]
            place[:] = coat[: place.shape[0], : place.shape[1]]
    return image


def person(x, y=90):
    return Box(x, y, 24, 48)


def detected(*boxes, score=0.95, label=None):
    return [Detection(box, score, label) for box in boxes if box is not None]


def in_view(result):
    """The boxes of the `tracking` tracks, by id."""
    return {track.id: track.box for track in result.tracks if track.status == "tracking"}


def happenings(results):
    return [(event.type, event.track_id) for result in results for event in result.events]


def busy_frame(frame):
    """The arguments of `update` in a scene with a drawn, a detected and a merely moving thing."""
    first = None if 12 <= frame < 22 else person(100 + 3 * frame)
    second, third = person(200 - 3 * frame, 100), person(20 + 4 * frame, 180) if frame else None
    return {
        "image": picture(first, second, third),
        "objects": [] if frame else [first],
        "detections": None if frame % 3 else detected(second, label="person"),
        "timestamp": frame / 10,
    }
