"""What a fixed camera sees when nothing is there, and the pixels that differ from it.

The background is small, and is kept in strips of which one learns in each frame, so that little
state changes. They are upright, so that a person's ghost touches few of them.
Each pixel is blue, green, red, and how much it usually flickers.
"""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Arrays, Doubles, Pixels
from tracker_core.detectors.motion.ghosts import separate
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box

PIXELS = 320 * 240
"""The background's area, unless the frame's is smaller."""
STRIP_PIXELS = 240 * 8
CONTRAST = 20.0
"""The grey levels by which a pixel must differ, in a picture without noise."""
NOISE_WEIGHT = 3.0
"""What that grows by for each level of the picture's noise, or of the pixel's own flicker."""
SHADOW = 0.75
"""A pixel that keeps its hue and this share of its brightness is in shadow."""
LEARNING_RATE, LARGEST_STEP = 0.3, 12.0
UPHEAVAL = 0.6
"""When this share of the picture differs, the camera has been turned or uncovered."""
RELIGHT_ABOVE = 1.5
"""A background that is darker than the scene by this factor is too coarse, and is brightened."""

_SAMPLE_STEP = 5
_BURNT_OUT = 250  # Such a pixel may be any amount brighter than it says.
_SPECK = np.ones((3, 3), np.uint8)
_GAP = np.ones((5, 1), np.uint8)


class Background:
    """One frame against the background in `state`, which starts empty. Boxes are in its pixels."""

    def __init__(self, frame: Frame, state: Arrays) -> None:
        if not state:
            _create(frame, state)
        self._state, self._model = state, _whole(state)
        self.height, self.width = self._model.shape[:2]
        self._image = frame.patch(Box(0, 0, frame.width, frame.height), self.width, self.height)
        self._free = np.ones((self.height, self.width), np.uint8)
        self._light = _fit_light(self._image, self._model)

    def foreground(self, keep: Sequence[Box]) -> Pixels:
        """The mask of what differs. The background learns from the frame, except in `keep`."""
        image, model = self._image, self._model
        for box in keep:
            self._free[_slices(box)] = 0
        differs = cast(Pixels, cv2.medianBlur(_compare(image, model, self._light), 3))
        if cv2.countNonZero(differs) > UPHEAVAL * self._free.size:
            model[..., :3], model[..., 3] = image, 0
            return np.zeros_like(self._free)
        mask, ghosts = separate(image, model, self._light[0], differs)
        if ghosts.any():
            self._absorb(np.s_[:, :], cv2.dilate(ghosts, _SPECK) > mask)
        self._learn()
        return cast(Pixels, cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _GAP))

    def absorb(self, box: Box) -> None:
        """Take what is in `box` for background from now on, except what had to be kept."""
        area = _slices(box, margin=1)
        self._absorb(area, self._free[area] > 0)

    def _absorb(self, area: tuple[slice, slice], where: NDArray[np.bool_]) -> None:
        gain, offsets = max(self._light[0], 0.1), self._light[1:4]
        rows, columns = np.divmod(np.flatnonzero(where), where.shape[1] or 1)
        unlit = (self._image[area][rows, columns] - offsets) / gain
        self._model[area][rows, columns, :3] = np.clip(unlit, 0, 255)

    def _learn(self) -> None:
        turn, columns = self._state["turn"], self._state["strip0"].shape[1]
        strip = np.s_[:, turn[0] * columns : (turn[0] + 1) * columns]
        _blend(self._image[strip], self._model[strip], self._light, self._free[strip])
        turn[0] = (turn[0] + 1) % -(-self.width // columns)
        if turn[0] == 0 and self._light[0] > RELIGHT_ABOVE:
            lit = self._model[..., :3] * self._light[0] + self._light[1:4]
            self._model[..., :3] = np.clip(lit, 0, 255)


def _slices(box: Box, margin: int = 0) -> tuple[slice, slice]:
    def span(start: float, length: float) -> slice:
        return slice(max(int(start) - margin, 0), max(int(start + length + 0.5) + margin, 0))

    return span(box.y, box.height), span(box.x, box.width)


def _create(frame: Frame, state: Arrays) -> None:
    shrink = min((PIXELS / (frame.width * frame.height)) ** 0.5, 1.0)
    width, height = max(round(frame.width * shrink), 1), max(round(frame.height * shrink), 1)
    model = np.zeros((height, width, 4), np.uint8)
    model[..., :3] = frame.patch(Box(0, 0, frame.width, frame.height), width, height)
    columns = max(STRIP_PIXELS // height, 1)
    for index, left in enumerate(range(0, width, columns)):
        state[f"strip{index}"] = model[:, left : left + columns]
    state["turn"] = np.zeros(1, np.int64)


def _whole(state: Arrays) -> Pixels:
    """The strips as one array, of which they are views."""
    if "_whole" not in state:
        names = [f"strip{index}" for index in range(len(state) - 1)]
        whole = state["_whole"] = np.concatenate([state[name] for name in names], axis=1)
        columns = state["strip0"].shape[1]
        for index, name in enumerate(names):
            state[name] = whole[:, index * columns : (index + 1) * columns]
    return state["_whole"]


@kernel
def _fit_light(image: Pixels, model: Pixels) -> Doubles:
    """The gain, three offsets and the noise under which the model best explains the picture.

    Least squares on a grid of pixels, reweighted ever more sharply against those that do not fit.
    """
    light = np.zeros(5)
    light[0], light[4] = 1.0, 64.0
    for _ in range(8):
        sums = np.zeros((2, 3))
        total = square = product = miss = 0.0
        for y in range(0, image.shape[0], _SAMPLE_STEP):
            for x in range(0, image.shape[1], _SAMPLE_STEP):
                error = 0.0
                for c in range(3):
                    error += abs(image[y, x, c] - light[0] * model[y, x, c] - light[1 + c]) / 3
                weight = 1 / (1 + (error / (2 * light[4] + 1)) ** 2) ** 2
                if max(image[y, x, 1], model[y, x, 1]) > _BURNT_OUT:
                    weight *= 0.01
                total += weight
                miss += weight * error
                for c in range(3):
                    sums[0, c] += weight * model[y, x, c]
                    sums[1, c] += weight * image[y, x, c]
                    square += weight * model[y, x, c] * model[y, x, c]
                    product += weight * model[y, x, c] * image[y, x, c]
        for c in range(3):
            square -= sums[0, c] ** 2 / total
            product -= sums[0, c] * sums[1, c] / total
        # A flat background cannot tell gain from offset; the pull toward 1 settles it.
        light[0] = max((product + 10 * total) / (square + 10 * total), 0.0)
        for c in range(3):
            light[1 + c] = (sums[1, c] - light[0] * sums[0, c]) / total
        light[4] = miss / total
    return light


@kernel
def _compare(image: Pixels, model: Pixels, light: Doubles) -> Pixels:
    """Two masks, one above the other: the pixels that are darker, and those that are brighter."""
    differs = np.zeros((2 * image.shape[0], image.shape[1]), np.uint8)
    lit = np.empty((3, 256))
    for c in range(3):
        for level in range(256):
            lit[c, level] = min(max(light[0] * level + light[1 + c], 0.0), 255.0)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            blue, green, red = (
                lit[0, model[y, x, 0]],
                lit[1, model[y, x, 1]],
                lit[2, model[y, x, 2]],
            )
            b, g, r = float(image[y, x, 0]), float(image[y, x, 1]), float(image[y, x, 2])
            if max(model[y, x, 0], model[y, x, 1], model[y, x, 2]) > _BURNT_OUT:
                blue, green, red = max(blue, b), max(green, g), max(red, r)
            limit = CONTRAST + NOISE_WEIGHT * max(light[4], model[y, x, 3] / 4)
            if max(abs(b - blue), abs(g - green), abs(r - red)) <= limit:
                continue
            shade = min(max((b + g + r) / (blue + green + red + 1), SHADOW), 1.0)
            rest = max(abs(b - shade * blue), abs(g - shade * green), abs(r - shade * red))
            differs[y + image.shape[0] * (b + g + r > blue + green + red), x] = rest > limit / 2
    return differs


@kernel
def _blend(image: Pixels, model: Pixels, light: Doubles, free: Pixels) -> None:
    """Move the free pixels toward the picture. Flicker is kept in quarters of a level."""
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if not free[y, x]:
                continue
            flicker = 0.0
            for c in range(3):
                error = image[y, x, c] - min(light[0] * model[y, x, c] + light[1 + c], 255.0)
                step = min(max(LEARNING_RATE * error, -LARGEST_STEP), LARGEST_STEP)
                model[y, x, c] = min(max(model[y, x, c] + step + 0.5, 0.0), 255.0)
                flicker += min(abs(error), CONTRAST) * 4 / 3
            model[y, x, 3] = model[y, x, 3] + 0.2 * (flicker - model[y, x, 3]) + 0.5
