"""What a fixed camera sees when nothing is there.

The background is small, and is stored in upright strips of which few learn in any frame, so that
little of the saved state changes.
"""

from dataclasses import dataclass, field
from math import ceil
from typing import cast

import cv2
import numpy as np

from tracker_core.arrays import Integers, Pixels
from tracker_core.detectors.motion.light import Light
from tracker_core.detectors.motion.options import BACKGROUND, BackgroundOptions
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.stored import stored_as, stored_each
from tracker_core.values import Box


@dataclass(slots=True, eq=False)
class Background:
    strips: list[Pixels] = stored_each("strip")
    """Views of `model`, from left to right."""
    next_strip: Integers = stored_as("turn")
    """(1,): the strip that learns next."""
    model: Pixels = field(init=False)
    """(height, width, 4): blue, green, red, and the pixel's noise in quarters of a level."""

    def __post_init__(self) -> None:
        self.model, columns = np.concatenate(self.strips, axis=1), self.strips[0].shape[1]
        self.strips = [self.model[:, x : x + columns] for x in range(0, self.size[0], columns)]

    @classmethod
    def start(cls, frame: Frame) -> Background:
        """The background that is just what `frame` shows."""
        shrink = min((BACKGROUND.pixels / (frame.width * frame.height)) ** 0.5, 1.0)
        width, height = max(round(frame.width * shrink), 1), max(round(frame.height * shrink), 1)
        model = np.zeros((height, width, 4), np.uint8)
        model[..., :3] = frame.patch(Box(0, 0, frame.width, frame.height), width, height)
        columns = max(BACKGROUND.strip_pixels // height, 1)
        strips = [model[:, x : x + columns] for x in range(0, width, columns)]
        return cls(strips, np.zeros(1, np.int64))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.model.shape[1], self.model.shape[0]

    @property
    def colours(self) -> Pixels:
        """A (height, width, 3) copy of the picture."""
        return cast(Pixels, cv2.cvtColor(self.model, cv2.COLOR_BGRA2BGR))

    def replace(self, picture: Pixels) -> None:
        """Start again from `picture`."""
        self.model[..., :3], self.model[..., 3] = picture, 0

    def learn(self, image: Pixels, light: Light, free: Pixels, interval: float) -> None:
        """Move the strips that are due toward `image`, where `free` is set."""
        count, columns = len(self.strips), self.strips[0].shape[1]
        for _ in range(min(ceil(count * interval / BACKGROUND.cycle), count)):
            left = int(self.next_strip[0]) * columns
            right = min(left + columns, self.size[0])
            _blend(
                image, light.evenly_lit, light.expected, self.model, free, left, right, BACKGROUND
            )
            self.next_strip[0] = (self.next_strip[0] + 1) % count
        if light.gain > BACKGROUND.relight_above:
            self.model[..., :3] = light.evenly_lit


@kernel
def _blend(
    image: Pixels,
    evenly_lit: Pixels,
    expected: Pixels,
    model: Pixels,
    free: Pixels,
    left: int,
    right: int,
    options: BackgroundOptions,
) -> None:
    """One step of the running means of colour and noise, for the free pixels of some columns."""
    for y in range(image.shape[0]):
        for x in range(left, right):
            if not free[y, x]:
                continue
            noise = 0.0
            for c in range(3):
                level = float(image[y, x, c])
                step = options.learning_rate * (level - evenly_lit[y, x, c])
                step = min(max(step, -options.largest_step), options.largest_step)
                model[y, x, c] = min(max(model[y, x, c] + step + 0.5, 0.0), 255.0)
                noise += min(abs(level - expected[y, x, c]), options.most_noise) * 4 / 3
            model[y, x, 3] = model[y, x, 3] + options.noise_rate * (noise - model[y, x, 3]) + 0.5
