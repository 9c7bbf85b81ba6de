"""Tracks, trails, zones and lines drawn on pictures."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import cv2
import numpy as np

from service.media.pictures import Picture, Pixels
from tracker_core import Box, FrameResult, Track, gains_of

if TYPE_CHECKING:
    from tracker_core import Line, Zone

Colour = tuple[int, int, int]
Point = tuple[int, int]

_COLOURS = "38bdf8 fb923c 4ade80 f472b6 facc15 a78bfa 2dd4bf f87171 a3e635 e879f9 fed7aa"
"""The console's track colours, so that a track has one colour in both."""
_PALETTE = [(blue, green, red) for red, green, blue in map(bytes.fromhex, _COLOURS.split())]
_INK: Colour = (32, 20, 12)
_WHITE: Colour = (255, 255, 255)
_TRAIL_SECONDS = 2.0
_MAX_CAPTION = 40
_ROWS = 0, 1, 2, 3, -1
"""How many rows above its corner a caption goes, in turn, while it would cover another."""


class Painter:
    """Draws the results of one clip, in order. Occluded tracks are dashed; lost ones left out."""

    def __init__(self, zones: Sequence[Zone] = (), lines: Sequence[Line] = ()) -> None:
        self._zones = zones
        self._lines = lines
        self._trails: dict[int, deque[tuple[float, Point]]] = {}
        self._crossings: dict[tuple[str, str], float] = defaultdict(int)
        self._captions: list[tuple[Box, str, Colour]] = []
        self._font = cv2.FontFace("sans")

    def paint(self, image: Pixels, result: FrameResult) -> Pixels:
        """A copy of `image` with `result` on it."""
        image = image.copy()
        for event in result.events:
            for counter, gain in gains_of(event):
                self._crossings[counter.name, counter.measure] += gain
        self._paint_regions(image)
        shown = [track for track in result.tracks if track.status != "lost"]
        self._trails = {track.id: self._trails.get(track.id, deque()) for track in shown}
        for track in shown:
            self._paint_track(image, track, result.timestamp)
        self._paint_captions(image)
        return image

    def _paint_regions(self, image: Pixels) -> None:
        height, width = image.shape[:2]
        for zone in self._zones:
            points = [(round(x * width), round(y * height)) for x, y in zone.points]
            _outline(image, [[*points, points[0]]])
            self._caption(image, zone.name, min(points, key=lambda point: point[1]), _WHITE)
        for line in self._lines:
            start, end, inside = (
                (round(x * width), round(y * height))
                for x, y in (line.start, line.end, line.inside)
            )
            _outline(image, [[start, end], *_arrow(start, end, inside, 12 * _thickness(image))])
            inward, outward = (self._crossings[line.name, way] for way in ("in", "out"))
            text = f"{line.name[:20]}: {inward} in, {outward} out"
            self._caption(image, text, start, _WHITE)

    def _paint_track(self, image: Pixels, track: Track, timestamp: float) -> None:
        colour = _PALETTE[(track.id - 1) % len(_PALETTE)]
        box = track.box
        left, top = round(box.x), round(box.y)
        right, bottom = round(box.x + box.width), round(box.y + box.height)

        trail = self._trails[track.id]
        trail.append((timestamp, ((left + right) // 2, bottom)))
        while not 0 <= timestamp - trail[0][0] <= _TRAIL_SECONDS:
            trail.popleft()
        _stroke(image, [[point for _, point in trail]], colour)

        outline = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        seen = track.status == "tracking"
        paths = [outline] if seen else list(_dashes(outline, 4 * _thickness(image)))
        _stroke(image, paths, colour, cv2.LINE_8)
        label = None if track.label == "motion" else track.label
        speed = None if track.speed is None else f"{track.speed:.1f} m/s"
        words = [f"#{track.id}", label, speed if seen else track.status]
        self._caption(image, " ".join(filter(None, words)), (left, top), colour)

    def _caption(self, image: Pixels, text: str, corner: Point, colour: Colour) -> None:
        """Lay out a tag on `corner`, moved as needed to stay in the picture and off the others."""
        text = "".join(letter if letter.isprintable() else " " for letter in text[:_MAX_CAPTION])
        size = _font_size(image)
        width = cv2.getTextSize((0, 0), text, (0, 0), self._font, size)[2] + 2 * (size // 3)
        height, left = size * 3 // 2, max(min(corner[0] - 1, image.shape[1] - width), 0)
        bottoms = (min(max(corner[1] - row * height, height), image.shape[0]) for row in _ROWS)
        places = [Box(left, bottom - height, width, height) for bottom in bottoms]
        free = (one for one in places if not any(one.overlap(box) for box, *_ in self._captions))
        self._captions.append((next(free, places[0]), text, colour))

    def _paint_captions(self, image: Pixels) -> None:
        size = _font_size(image)
        for box, text, colour in self._captions:
            left, top, bottom = round(box.x), round(box.y), round(box.y + box.height)
            cv2.rectangle(image, (left, top), (left + round(box.width), bottom), colour, cv2.FILLED)
            cv2.putText(image, text, (left + size // 3, bottom - size // 3), _INK, self._font, size)
        self._captions.clear()


def annotate(
    pictures: Iterable[Picture], results: Iterable[FrameResult], painter: Painter | None
) -> Iterator[Picture]:
    """The pictures that have results, painted unless `painter` is None.

    No picture is read past the last result, so the good part of a cut video can be shown.
    """
    for result, picture in zip(results, pictures, strict=False):
        yield picture._replace(image=painter.paint(picture.image, result)) if painter else picture


def mark_box(image: Pixels, box: Box, track_id: int, factor: float) -> Pixels:
    """A copy of `image`, which is `factor` times the frame's size, with one track's box on it."""
    marked = image.copy()
    corners = (box.x, box.y), (box.x + box.width, box.y + box.height)
    start, end = ((round(x * factor), round(y * factor)) for x, y in corners)
    cv2.rectangle(marked, start, end, _PALETTE[(track_id - 1) % len(_PALETTE)], _thickness(marked))
    return marked


def _font_size(image: Pixels) -> int:
    return max(12, round(max(image.shape) / 64))


def _thickness(image: Pixels) -> int:
    return max(2, round(max(image.shape) / 640))


def _stroke(
    image: Pixels,
    paths: Sequence[Sequence[Point]],
    colour: Colour,
    kind: int = cv2.LINE_AA,
    extra: int = 0,
) -> None:
    arrays = [np.array(path, np.int32) for path in paths]
    cv2.polylines(image, arrays, False, colour, _thickness(image) + extra, kind)


def _outline(image: Pixels, paths: Sequence[Sequence[Point]]) -> None:
    """Draws paths in white with a dark edge, which shows on any picture."""
    _stroke(image, paths, _INK, extra=1)
    _stroke(image, paths, _WHITE)


def _arrow(start: Point, end: Point, inside: Point, length: int) -> list[list[Point]]:
    """An arrow from the middle of a counting line toward the side that counts as in."""
    first, last, toward = (complex(*point) for point in (start, end, inside))
    if first == last:
        return []
    way = 1j * (last - first) / abs(last - first)
    middle = (first + last) / 2
    way *= math.copysign(length, ((toward - middle) / way).real)
    tip = middle + way
    paths = [middle, tip], [tip - way * (0.3 + 0.25j), tip, tip - way * (0.3 - 0.25j)]
    return [[(round(point.real), round(point.imag)) for point in path] for path in paths]


def _dashes(path: Sequence[Point], length: int) -> Iterator[list[Point]]:
    for start, end in pairwise(path):
        count = 2 * math.ceil(math.dist(start, end) / (2 * length))
        points = [(round(x), round(y)) for x, y in np.linspace(start, end, count)]
        yield from (points[index : index + 2] for index in range(0, count, 2))
