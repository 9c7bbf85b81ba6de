"""What association asks of an appearance model, be it HOGC or an embedder."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from tracker_core.arrays import Arrays, Doubles, Floats
from tracker_core.frame import Frame
from tracker_core.values import Box


class Appearance(Protocol):
    """The appearance galleries of one session's tracks, each under its track's key."""

    @property
    def most_affinity(self) -> float:
        """The most that `rescore` can add to a pair's affinity."""

    def describe(self, frame: Frame, box: Box) -> Floats:
        """The feature of what is in `box`, as a unit vector."""

    def knows(self, key: int) -> bool:
        """Whether the track has a gallery."""

    def learn(self, key: int, frame: Frame, box: Box, feature: Floats) -> None:
        """Add a view to the track's gallery, which its first view starts.

        `feature` is what `describe` gives for `box`.
        """

    def forget(self, key: int) -> None:
        """Drop the track's gallery, if it has one."""

    def distance(self, key: int, feature: Floats) -> float:
        """The cosine distance from `feature` to what a known track is expected to look like."""

    def rescore(self, keys: Sequence[int], features: Floats, affinity: Doubles) -> Doubles:
        """The (tracks, boxes) `affinity` by motion, in log-odds, with appearance taken in.

        `features` is (boxes, length). The rows of tracks that have no gallery stay as they are.
        """

    def save(self) -> dict[int, Arrays]:
        """Each gallery's arrays, by their stored names."""

    def restore(self, saved: Mapping[int, Arrays]) -> None:
        """The inverse of `save`, for any subset of its keys. Raises `ValueError`."""
