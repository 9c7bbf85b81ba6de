"""What the tracker asks of an engine. The track owns motion; the engine owns appearance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from tracker_core.arrays import Arrays
from tracker_core.frame import Frame
from tracker_core.values import Box


@dataclass(frozen=True, slots=True)
class Prediction:
    """Where a track should be in this frame. Boxes are not clipped to the frame."""

    box: Box
    """The last sighting, moved by the camera's motion and by the track's velocity."""
    last: Box
    """The last sighting, moved by the camera's motion alone."""
    unseen: float = 0.0
    """Seconds for which the track had been missed by the previous frame; 0 if found there."""
    interval: float = 0.04
    """Seconds since the previous frame."""
    others: Sequence[Box] = ()
    """Where the other tracks that are in view should be."""
    global_search: bool = True
    """Whether a missed target may be looked for beyond the neighbourhood of `box`."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """An engine's best box for a track, and what it thinks of it."""

    box: Box
    found: bool
    match: float
    """How like the object `box` looks, from 0 to 1."""
    confidence: float
    """The chance that `box` is on the right object, given the track's past too."""
    visibility: float
    jumped: bool = False
    """Whether it was found by a search elsewhere, so that the move says nothing of its velocity."""


class StoredModel(Protocol):
    """All that an engine knows of one track. It is `NameModel` in `engines/name/model.py`."""

    def save(self) -> Arrays:
        """The model's arrays by their stored names."""

    @classmethod
    def restore(cls, arrays: Arrays, options: Any) -> Self:
        """The inverse of `save`. Raises `ValueError` if an array is missing or unknown."""


class Engine[Model: StoredModel = Any](Protocol):
    """An engine holds options only: all that it knows of a track is in that track's `model`."""

    def start(self, frame: Frame, box: Box) -> Model:
        """The model of the object in `box`."""

    def locate(self, frame: Frame, model: Model, prediction: Prediction) -> Sighting:
        """Look for the object. Leaves `model` as it is."""

    def record_search(self, frame: Frame, model: Model, sighting: Sighting) -> None:
        """Note in `model` what `locate` has just covered and found, whoever gets the object."""

    def learn(self, frame: Frame, model: Model, sighting: Sighting) -> None:
        """Update `model` from a sighting that the tracker accepted."""
