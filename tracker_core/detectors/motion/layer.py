"""A layer: a blob of foreground that is followed from frame to frame by its template."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, hypot, sqrt

import cv2
import numpy as np

from tracker_core.arrays import Doubles, Pixels
from tracker_core.detectors.motion import template
from tracker_core.detectors.motion.edges import window
from tracker_core.detectors.motion.foreground import Foreground
from tracker_core.detectors.motion.matching import Match
from tracker_core.detectors.motion.options import LAYERS

_STORED = (
    "path",
    "split_off",
    "frames",
    "hits",
    "age",
    "unseen",
    "still",
    "stale",
    "confirmed",
    "arrived",
)
"""The scalar fields, in the order in which they follow the arrays in a stored row."""


@dataclass(slots=True, eq=False)
class Layer:
    """Lengths are in pixels of the background, and times in seconds."""

    template: template.Template
    edges: Doubles
    """Left, top, right and bottom."""
    velocity: Doubles = field(default_factory=lambda: np.zeros(2))
    travel: Doubles = field(default_factory=lambda: np.zeros(2))
    """How far its template has moved. A blob that only grows or flickers has not."""
    path: float = 0.0
    """The length of the way that its template has come."""
    frames: int = 0
    hits: int = 0
    """In how many frames in a row its template has been found."""
    age: float = 0.0
    unseen: float = 0.0
    still: float = 0.0
    """How long its template has not moved."""
    stale: float = 0.0
    """The pixels moved plus the seconds passed since its template was refreshed."""
    split_off: bool = False
    """Whether it started as a part of a confirmed layer."""
    confirmed: bool = False
    """Whether it has proved to be an object."""
    arrived: bool = False
    """Whether it has come so far that it stays an object however long it stops."""

    @property
    def size(self) -> float:
        """The root of its box's area."""
        left, top, right, bottom = self.edges.tolist()
        return sqrt((right - left) * (bottom - top))

    @property
    def distance(self) -> float:
        """How far it is from where it started."""
        return hypot(*self.travel.tolist())

    @property
    def parked(self) -> bool:
        """Whether it has arrived and stands still."""
        return self.arrived and self.still > LAYERS.parked_after

    @property
    def hold(self) -> float:
        """How long a pixel under it may show one colour, and still be the object's."""
        (width, height), (across, down) = self.edges[2:] - self.edges[:2], abs(self.velocity) + 1e-3
        crossing = LAYERS.crossing * float(min(width / across, height / down))
        if self.confirmed:
            return crossing if self.arrived or self.still < LAYERS.settle_after else 0.0
        return crossing if self.hits and crossing < LAYERS.tentative_hold else 0.0

    def follow(self, seen: Foreground, claimed: Pixels, interval: float) -> None:
        """Move to where the template fits best, leaving out the pixels that are `claimed`."""
        speed = LAYERS.swerve if self.frames else LAYERS.fastest
        reach = LAYERS.least_reach + self.size * min(speed * interval, LAYERS.most_reach)
        right, down = (self.velocity * interval).tolist()
        x, y, gain = template.search(
            seen.image,
            seen.contrast,
            claimed,
            self.template,
            (right, down),
            reach,
            LAYERS.cap,
            LAYERS.motion_prior,
        )
        self.frames += 1
        self.age += interval
        self.hits = self.hits + 1 if gain >= LAYERS.least_gain else 0
        if gain > 0:
            rate = max(1 - exp(-interval / LAYERS.velocity_time), 1 / self.frames)
            self.velocity += rate * (x - right) / interval, rate * (y - down) / interval
            self.travel += x, y
            self.path += hypot(x, y)
        else:
            x, y = round(right), round(down)
        self.still = 0.0 if x or y else self.still + interval
        self.stale += interval + hypot(x, y)
        self.shift(x, y)

    def shift(self, x: int, y: int) -> None:
        """Move the box and the template by whole pixels."""
        if x or y:
            self.edges = np.add(self.edges, (x, y, x, y))
            self.template[:, 0] += x
            self.template[:, 1] += y

    def resize(self, match: Match, interval: float) -> None:
        """Move the edges toward the blob's. One that is far off may be another object's."""
        if not self.confirmed or (self.age < LAYERS.young and not match.shared):
            self.edges = match.edges.copy()
        elif not self.parked:
            errors = (match.edges - self.edges).reshape(2, 2)
            odd = errors / (LAYERS.odd_edge * (self.edges[2:] - self.edges[:2]))
            rate = (1 - exp(-interval / LAYERS.size_time)) * (
                LAYERS.shared_rate if match.shared else 1
            )
            edges = self.edges + (rate * errors / (1 + odd * odd)).ravel()
            edges[2:] = np.maximum(edges[2:], edges[:2] + 1)
            self.edges = edges

    def refresh(self, seen: Foreground, claimed: Pixels, shared: bool) -> None:
        """Replace some of the template's pixels, if it is due."""
        if self.stale < LAYERS.refresh_after:
            return
        self.stale = 0.0
        if len(samples := sample(seen, claimed, self.edges, self.arrived)):
            every = LAYERS.shared_refresh_every if shared else LAYERS.refresh_every
            due = slice(self.frames % every, None, every)
            self.template[due] = samples[due]

    def claim(self, claimed: Pixels) -> None:
        """Mark the ellipse in its box as hiding whatever is behind it."""
        left, top, right, bottom = self.edges.tolist()
        centre = round((left + right) / 2), round((top + bottom) / 2)
        radii = int((right - left) / 2), int((bottom - top) / 2)
        cv2.ellipse(claimed, centre, radii, 0, 0, 360, (1,), cv2.FILLED)


def has_arrived(distance: float, size: float) -> bool:
    """Whether something of this size has come so far that it cannot be anything that sways."""
    return distance >= max(LAYERS.arrived * size, LAYERS.least_arrival)


def sample(
    seen: Foreground, claimed: Pixels, edges: Doubles, arrived: bool = False
) -> template.Template:
    """A template of the foreground within `edges`. It is empty if all of that is `claimed`.

    A ghost would hold the template back, so steady pixels are left out if there are others. Not so
    for an object that has `arrived`: when it stops, its own pixels are the steady ones.
    """
    rows, columns = window(edges, claimed)
    bounds = columns.start, rows.start, columns.stop, rows.stop
    hidden = claimed if arrived else claimed | seen.steady
    fresh = template.sample(seen.image, seen.mask, hidden, bounds, LAYERS.samples)
    if len(fresh):
        return fresh
    return template.sample(seen.image, seen.mask, claimed, bounds, LAYERS.samples)


def pack(layers: Sequence[Layer]) -> tuple[Doubles, template.Template]:
    """A row of numbers for each layer, and their templates."""
    rows = [
        np.hstack([one.edges, one.velocity, one.travel, [getattr(one, name) for name in _STORED]])
        for one in layers
    ]
    templates = np.array([one.template for one in layers], np.int16)
    return np.array(rows), templates


def unpack(rows: Doubles, templates: template.Template) -> list[Layer]:
    """The inverse of `pack`."""
    layers = []
    for row, samples in zip(rows, templates, strict=True):
        layer = Layer(samples.copy(), row[:4].copy(), row[4:6].copy(), row[6:8].copy())
        for name, value in zip(_STORED, row[8:].tolist(), strict=True):
            setattr(layer, name, type(getattr(layer, name))(value))
        layers.append(layer)
    return layers
