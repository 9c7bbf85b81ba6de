"""Real people's pictures, walked across a plain background with exact detections."""

import cv2
import numpy as np

from tracker_core import Box, Detection

FPS = 5
SETTINGS = {"fps": FPS, "remember": 3600, "forget_after": 1.5}
DOOR = {"name": "door", "start": [0.2, 0], "end": [0.2, 1], "inside": [1, 0.5]}
_WIDTH, _HEIGHT = 36, 90


def blank():
    return np.full((240, 320, 3), 150, np.uint8)


def walk(*people, label="person", frames=10, gap=12):
    """Each frame's image and detections: `people` walk one below another, and then leave.

    None leaves a row empty.
    """
    for frame in range(frames + gap):
        image, found = blank(), []
        for row, pictures in enumerate(people if frame < frames else ()):
            if pictures is None:
                continue
            x, y = 10 + 8 * frame, 10 + 120 * row
            picture = pictures[frame % len(pictures)]
            image[y : y + _HEIGHT, x : x + _WIDTH] = cv2.resize(picture, (_WIDTH, _HEIGHT))
            found.append(Detection(Box(x, y, _WIDTH, _HEIGHT), 0.95, label))
        yield image, found


def car(colour):
    picture = np.full((_HEIGHT, _WIDTH, 3), colour, np.uint8)
    picture[15:35, 4:-4] = 30
    return [picture]
