"""Signatures of what boxes show: the embedder's for people, and HOGC for all else."""

import math

import numpy as np

from tracker_core.arrays import Floats, Pixels, Record
from tracker_core.errors import MissingWeightsError
from tracker_core.features.hogc import hogc
from tracker_core.frame import Frame
from tracker_core.geometry import check_box, clip
from tracker_core.networks.embedding import Embedder, load_embedder
from tracker_core.networks.weights import PERSON_EMBEDDER
from tracker_core.people.visits import EMBEDDING, signed
from tracker_core.tracks.estimate import label_code
from tracker_core.values import Box

PERSON = "person"
_LOOK_SECONDS = 1.0


def find_embedder() -> Embedder | None:
    """The process's embedder, if its weights are installed."""
    try:
        return load_embedder()
    except MissingWeightsError:
        return None


class EmbedderWatch:
    """A session's access to the embedder, whose weights may come or go while it runs.

    The network is loaded when it is first needed, and then serves for as long as the tracker.
    Until then its files are looked for once in a second of the session's time.
    """

    def __init__(self) -> None:
        self._embedder: Embedder | None = None
        self._is_installed, self._looked_at = False, -math.inf

    def installed(self, now: float) -> bool:
        if self._embedder is None and abs(now - self._looked_at) >= _LOOK_SECONDS:
            self._is_installed, self._looked_at = PERSON_EMBEDDER.installed, now
        return self._is_installed

    def embedder(self, now: float) -> Embedder | None:
        if self._embedder is None and self.installed(now):
            self._embedder = find_embedder()
            self._is_installed = self._embedder is not None
        return self._embedder


def is_person(label: str | None) -> bool:
    return label is not None and label.casefold() == PERSON


def kind_of(label: str | None, has_embedder: bool) -> int:
    """The kind of signature that a track with this label gets. Only those of one kind compare."""
    return EMBEDDING if has_embedder and is_person(label) else label_code((label or "").casefold())


def crop(frame: Frame, box: Box) -> Pixels:
    """The pixels of the frame that `box` touches, not copied."""
    shown = clip(box, frame.width, frame.height)
    rows = slice(int(shown.y), math.ceil(shown.y + shown.height))
    return frame.image[rows, int(shown.x) : math.ceil(shown.x + shown.width)]


def describe(frame: Frame, box: Box, embedder: Embedder | None) -> Floats:
    """The unit vector of one view: its embedding, or its HOGC without an embedder."""
    if embedder:
        return embedder.embed(crop(frame, box))
    return hogc(frame, clip(box, frame.width, frame.height))


def signature_of(image: Pixels, box: Box | None = None, label: str = PERSON) -> Record:
    """A visit that holds the signature of `box`, or of the whole BGR image, to search with."""
    frame = Frame(np.ascontiguousarray(image))
    if box:
        check_box(box, frame.width, frame.height)
    embedder = find_embedder() if is_person(label) else None
    vector = describe(frame, box or Box(0, 0, frame.width, frame.height), embedder)
    return signed(vector, kind_of(label, embedder is not None))
