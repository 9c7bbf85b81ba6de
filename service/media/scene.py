"""A generated clip with known boxes: three people cross a square, and one passes behind a tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import cast

import cv2
import numpy as np

from service.media.pictures import Picture, Pixels
from tracker_core import Box, Object

WIDTH, HEIGHT = 768, 432
FPS = 25
FRAMES = 150

_HORIZON = 132
_SHIFT = 4
"""Shapes are placed to a sixteenth of a pixel."""

Colour = tuple[int, int, int]
Point = tuple[float, float]


@dataclass(frozen=True)
class _Walker:
    """`start` and `end` are where the feet are in the first and the last frame."""

    start: Point
    end: Point
    height: float
    coat: Colour
    trousers: Colour
    skin: Colour
    bag: Colour

    def box(self, frame: int) -> Box:
        share = frame / (FRAMES - 1)
        x, y = (a + (b - a) * share for a, b in zip(self.start, self.end, strict=True))
        width = 0.4 * self.height
        return Box(x - width / 2, y - self.height, width, self.height)

    def draw(self, image: Pixels, frame: int) -> None:
        box = self.box(frame)
        facing = math.copysign(1, self.end[0] - self.start[0])
        swing = 0.11 * math.cos(frame * 30 / self.height)

        def at(forward: float, down: float) -> Point:
            return box.centre[0] + facing * forward * self.height, box.y + down * self.height

        def limb(start: Point, end: Point, girth: float, colour: Colour) -> None:
            thickness = round(girth * self.height)
            cv2.line(image, _fine(start), _fine(end), colour, thickness, cv2.LINE_AA, _SHIFT)

        for side in (-1, 1):
            limb(at(0, 0.55), at(side * swing, 0.93), 0.1, self.trousers)
            limb(at(side * swing, 0.97), at(side * swing + 0.05, 0.97), 0.05, (36, 32, 30))
        limb(at(-0.13, 0.29), at(-0.13, 0.42), 0.13, self.bag)
        limb(at(0, 0.29), at(0, 0.5), 0.22, self.coat)
        limb(at(0, 0.27), at(swing, 0.52), 0.07, _shade(self.coat, 0.7))
        _disc(image, at(1.1 * swing, 0.56), 0.035 * self.height, self.skin)
        _disc(image, at(-0.005, 0.08), 0.08 * self.height, (30, 36, 48))
        _disc(image, at(0.02, 0.11), 0.065 * self.height, self.skin)


_WALKERS = (
    _Walker(
        (80, 300), (690, 330), 100, (52, 60, 208), (84, 52, 36), (150, 180, 228), (60, 190, 235)
    ),
    _Walker(
        (680, 215), (200, 235), 80, (180, 110, 30), (50, 50, 54), (84, 116, 160), (235, 235, 235)
    ),
    _Walker(
        (440, 410), (100, 390), 120, (50, 180, 230), (70, 88, 60), (120, 156, 205), (110, 50, 90)
    ),
)


def boxes(frame: int) -> list[Box]:
    """The true boxes, hidden parts included."""
    return [walker.box(frame) for walker in _WALKERS]


def objects() -> list[Object]:
    """The people of the first frame, in whole pixels."""
    return [
        Object(Box(*map(round, (box.x, box.y, box.width, box.height))), "person")
        for box in boxes(0)
    ]


def image(frame: int) -> Pixels:
    canvas = _square().copy()
    for walker in sorted(_WALKERS, key=lambda walker: walker.start[1]):
        walker.draw(canvas, frame)
    _draw_tree(canvas)
    return canvas


def pictures() -> Iterator[Picture]:
    return (Picture(frame, frame / FPS, image(frame)) for frame in range(FRAMES))


@cache
def _square() -> Pixels:
    random = np.random.default_rng(0)
    canvas = np.full((HEIGHT, WIDTH, 3), (150, 158, 164), np.uint8)

    rows = [_HORIZON + 14 * row + 1.1 * row**2 for row in range(13)]
    for top, bottom in pairwise(rows):
        for column in range(-14, 14):
            corners = [(column, top), (column + 1, top), (column + 1, bottom), (column, bottom)]
            slab = np.array([_fine((WIDTH / 2 + c * (y + 220) / 11, y)) for c, y in corners])
            stone = _shade((176, 184, 190), random.uniform(0.94, 1.04))
            cv2.fillConvexPoly(canvas, slab, stone, cv2.LINE_AA, _SHIFT)
            cv2.polylines(canvas, [slab], True, (150, 158, 164), 1, cv2.LINE_AA, _SHIFT)

    walls = [(150, 176, 204), (170, 160, 146), (124, 140, 184), (186, 200, 208)]
    for house, left in enumerate(range(0, WIDTH, 154)):
        wall = walls[house % len(walls)]
        canvas[:_HORIZON, left : left + 154] = wall
        canvas[_HORIZON - 8 : _HORIZON, left : left + 154] = _shade(wall, 0.7)
        for window, x in enumerate(range(left + 16, left + 130, 46)):
            for top, bottom in ((8, 44), (66, _HORIZON if window == house % 3 else 106)):
                canvas[top - 2 : bottom + 2, x - 2 : x + 32] = _shade(wall, 1.18)
                canvas[top:bottom, x : x + 30] = _shade((104, 84, 66), random.uniform(0.8, 1.3))

    grain = random.normal(0, 2.5, (HEIGHT, WIDTH, 1))
    return cast(Pixels, np.clip(canvas + grain, 0, 255).astype(np.uint8))


def _draw_tree(canvas: Pixels) -> None:
    random = np.random.default_rng(1)
    cv2.rectangle(canvas, (533, 290), (543, 360), (44, 66, 92), cv2.FILLED)
    cv2.fillConvexPoly(
        canvas, np.array([(514, 352), (562, 352), (556, 386), (520, 386)]), (70, 96, 160)
    )
    for _ in range(70):
        angle, reach = random.uniform(0, math.tau), math.sqrt(random.uniform())
        centre = 538 + 20 * reach * math.cos(angle), 262 + 58 * reach * math.sin(angle)
        _disc(canvas, centre, 12, _shade((62, 128, 70), random.uniform(0.7, 1.2)))


def _disc(canvas: Pixels, centre: Point, radius: float, colour: Colour) -> None:
    size = round(radius * 2**_SHIFT)
    cv2.circle(canvas, _fine(centre), size, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)


def _fine(point: Point) -> tuple[int, int]:
    return round(point[0] * 2**_SHIFT), round(point[1] * 2**_SHIFT)


def _shade(colour: Colour, light: float) -> Colour:
    blue, green, red = (min(round(value * light), 255) for value in colour)
    return blue, green, red
