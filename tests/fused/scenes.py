"""Generated pictures in which the object's box is known exactly."""

import cv2
import numpy as np

from tracker_core import Box

WIDTH, HEIGHT = 480, 320


def texture(seed, width, height, grain=8, low=0, high=256):
    coarse = np.random.default_rng(seed).integers(low, high, (height // grain, width // grain, 3))
    return cv2.resize(coarse.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)


BACKGROUND = texture(0, WIDTH, HEIGHT, 10, 90, 150)
SPRITE = texture(1, 96, 96, 16)


def picture(box=None, background=BACKGROUND, sprite=SPRITE):
    image = background.copy()
    if box:
        across, down = box.width / sprite.shape[1], box.height / sprite.shape[0]
        place = np.array([[across, 0, box.x + (across - 1) / 2], [0, down, box.y + (down - 1) / 2]])
        cv2.warpAffine(sprite, place, image.shape[1::-1], image, borderMode=cv2.BORDER_TRANSPARENT)
    return image


def walk(frames, start=(100.0, 150.0), step=(2.0, 0.5), size=(40, 56)):
    return [Box.around(start[0] + step[0] * at, start[1] + step[1] * at, *size) for at in frames]


def follow(tracker, pictures, box=None):
    """The only track in each picture. `box` starts it in the first."""
    return [
        tracker.update(image, [box] if box and not at else ()).tracks[0]
        for at, image in enumerate(pictures)
    ]
