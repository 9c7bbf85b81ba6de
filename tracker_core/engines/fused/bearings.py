"""Where the object was last seen for sure, and where to look for it next."""

from dataclasses import dataclass
from math import ceil, hypot, sqrt

import numpy as np

from tracker_core.arrays import Arrays
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.shape import Fit
from tracker_core.engines.protocol import Prediction
from tracker_core.frame import Frame
from tracker_core.values import Box

_SCALES = 1.0, 0.7, 1.4
_QUICK, _SLOW, _HEALING = 0.3, 0.04, 0.997
_RISING, _SINKING = 0.15, 0.07
_FAIR_QUALITY = 0.85
_GONE_AFTER = 4.0
"""Seconds after which a poor likeness is more likely another object than the missed one."""


@dataclass(slots=True)
class Bearings:
    """Kept in the array `bearings`. No length is in pixels, so the frame's size may change."""

    age: float = 0
    """Frames learnt from."""
    stir: float = 0.0
    """How many places the object has lately been from where it was expected."""
    quality: float = 0.8
    """Of the latest sightings."""
    first_likeness: float = 0.8
    strain: float = 0.0
    """Of the sightings of the last second or so."""
    scars: float = 0.0
    """Grows with each poor sighting and each miss, any of which may have been a mix-up."""
    impostor: float = 0.0
    """The best quality that something else has lately had."""
    clutter: float = 1.0
    """The quality that the best places have had while the object was missing."""
    probation: float = 0.0
    regained: float = 0.0
    """The seconds for which a doubtful find is still on trial, and the quality that it had."""
    searches: float = 0
    """Frames since it was last seen for sure in which it was searched for."""
    right: float = 0.0
    down: float = 0.0
    wider: float = 1.0
    taller: float = 1.0
    """The last sure sighting, in sides of the latest sighting, and relative to it."""
    home_x: float = 0.0
    home_y: float = 0.0
    """The same, in shares of the frame: an anchor that a cut or a blackout cannot drag."""

    @classmethod
    def of(cls, model: Arrays) -> "Bearings":
        return cls(*model["bearings"].tolist())

    def save(self, model: Arrays) -> None:
        model["bearings"] = np.array([getattr(self, name) for name in self.__slots__], np.float64)

    def note(self, quality: float, fit: Fit) -> None:
        """Take in a sighting."""
        self.age, self.clutter = self.age + 1, quality
        self.quality += _QUICK * (quality - self.quality)
        self.first_likeness += _SLOW * (fit.first_likeness - self.first_likeness)
        self.strain += _SLOW * (fit.strain - self.strain)
        self.scars = _HEALING * self.scars + max(_FAIR_QUALITY - quality, 0.0) * 2

    def note_move(self, places: float) -> None:
        self.stir += _QUICK * (places - self.stir)

    def note_search(self, followed: bool) -> None:
        self.searches += 1
        self.scars += 0.0 if followed else _QUICK

    def note_miss(self, quality: float) -> None:
        """`quality` is that of the best place in a frame in which the object was not found."""
        self.clutter += (_RISING if quality > self.clutter else _SINKING) * (quality - self.clutter)

    def put_on_trial(self, options: FusedOptions, quality: float) -> None:
        """The object has been found again, but a poor find may be of something else."""
        self.regained = quality
        self.probation = options.probation if quality < options.probation_below else 0.0

    def to_keep(self, options: FusedOptions, unseen: float) -> float:
        """The quality that the followed place needs, after `unseen` seconds without the object."""
        needed = max(options.lost_below, self.quality * (1 - options.shock))
        return needed + min(unseen / options.grace, 1.0) * (
            self.to_regain(options, unseen) - needed
        )

    def to_regain(self, options: FusedOptions, unseen: float) -> float:
        """The quality that a new place needs: less for a missed object that nothing resembles."""
        if not 0 < unseen < _GONE_AFTER:
            return options.regain_above
        clear = max(self.clutter + options.clutter_margin, self.impostor + options.impostor_margin)
        return min(max(clear, options.least_regain), options.regain_above)

    def anchor(self, last: Box) -> Box:
        """The last sure sighting, moved by the camera's motion since."""
        x, y = last.centre
        return Box.around(
            x + self.right * last.width,
            y + self.down * last.height,
            last.width * self.wider,
            last.height * self.taller,
        )

    def settle(self, frame: Frame, box: Box) -> None:
        """The object is surely at `box`."""
        self.right, self.down, self.wider, self.taller, self.searches = 0.0, 0.0, 1.0, 1.0, 0
        self.home_x, self.home_y = box.centre[0] / frame.width, box.centre[1] / frame.height

    def stray(self, anchor: Box, box: Box) -> None:
        """The latest sighting is `box`, but it may be of something else."""
        self.right = (anchor.centre[0] - box.centre[0]) / box.width
        self.down = (anchor.centre[1] - box.centre[1]) / box.height
        self.wider, self.taller = anchor.width / box.width, anchor.height / box.height

    def spread(self, options: FusedOptions) -> float:
        """How many places the object is likely to be from where it is expected."""
        return options.spread + options.stir_spread * self.stir

    def is_calm(self, options: FusedOptions) -> bool:
        """Whether the object has lately been clear to see, and about where it was expected."""
        return self.stir < options.calm_stir and self.quality > options.calm_quality

    def expected(self, frame: Frame, prediction: Prediction, momentum: float) -> Box:
        """Where to follow the object. A missed one has the size at which it was last sure."""
        size = self.anchor(prediction.last) if prediction.unseen else prediction.last
        (x, y), (next_x, next_y) = prediction.last.centre, prediction.box.centre
        share = 1.0 if prediction.unseen else momentum
        return _inside(frame, x + share * (next_x - x), y + share * (next_y - y), size)

    def haunts(self, frame: Frame, prediction: Prediction) -> list[Box]:
        """The likeliest places of a missing object, at the size at which it was last sure."""
        anchor = self.anchor(prediction.last)
        home = self.home_x * frame.width, self.home_y * frame.height
        centres = anchor.centre, prediction.box.centre, home
        return [_inside(frame, x, y, anchor) for x, y in centres]


def distance(box: Box, haunts: list[Box]) -> float:
    """From `box` to the nearest of `haunts`, in sizes of the object."""
    (x, y), size = box.centre, sqrt(haunts[0].width * haunts[0].height)
    return min(hypot(x - haunt.centre[0], y - haunt.centre[1]) for haunt in haunts) / size


def tile(frame: Frame, anchor: Box, reach: tuple[float, float], turn: int) -> Box:
    """The middle of the tile whose `turn` it is, in a sweep of the frame at several scales.

    A tile covers `reach` pixels across and down, at the anchor's scale.
    """
    grids = [
        (ceil(frame.width / (scale * reach[0])), ceil(frame.height / (scale * reach[1])))
        for scale in _SCALES
    ]
    turn %= sum(columns * rows for columns, rows in grids)
    level = 0
    while turn >= grids[level][0] * grids[level][1]:
        turn -= grids[level][0] * grids[level][1]
        level += 1
    (columns, rows), scale = grids[level], _SCALES[level]
    row, column = divmod(turn, columns)
    x, y = (column + 0.5) * frame.width / columns, (row + 0.5) * frame.height / rows
    return Box.around(x, y, anchor.width * scale, anchor.height * scale)


def _inside(frame: Frame, x: float, y: float, size: Box) -> Box:
    x, y = min(max(x, 0.0), frame.width), min(max(y, 0.0), frame.height)
    return Box.around(x, y, size.width, size.height)
