"""Signatures of what boxes show: the embedder's for people, and HOGC for all else."""

import math

import numpy as np

from tracker_core.arrays import Floats, Pixels, Record
from tracker_core.errors import MissingWeightsError
from tracker_core.features.hogc import hogc
from tracker_core.frame import Frame
from tracker_core.geometry import check_box, clip
from tracker_core.networks.embedding import Embedder, load_embedder
from tracker_core.people.visits import EMBEDDING, signed
from tracker_core.tracks.estimate import label_code
from tracker_core.values import Box

PERSON = "person"


def find_embedder() -> Embedder | None:
    """The process's embedder, if its weights are installed."""
    try:
        return load_embedder()
    except MissingWeightsError:
        return None


def kind_of(label: str | None, has_embedder: bool) -> int:
    """The kind of signature that a track with this label gets. Only those of one kind compare."""
    name = (label or "").casefold()
    return EMBEDDING if has_embedder and name == PERSON else label_code(name)


def crop(frame: Frame, box: Box) -> Pixels:
    """The pixels of the frame that `box` touches, not copied."""
    shown = clip(box, frame.width, frame.height)
    rows = slice(int(shown.y), math.ceil(shown.y + shown.height))
    return frame.image[rows, int(shown.x) : math.ceil(shown.x + shown.width)]


def describe(frame: Frame, box: Box, kind: int, embedder: Embedder | None) -> Floats:
    """The unit vector of one view."""
    if embedder and kind == EMBEDDING:
        return embedder.embed(crop(frame, box))
    return hogc(frame, clip(box, frame.width, frame.height))


def signature_of(image: Pixels, box: Box | None = None, label: str = PERSON) -> Record:
    """A visit that holds the signature of `box`, or of the whole BGR image, to search with."""
    frame, embedder = Frame(np.ascontiguousarray(image)), find_embedder()
    if box:
        check_box(box, frame.width, frame.height)
    kind = kind_of(label, embedder is not None)
    return signed(
        describe(frame, box or Box(0, 0, frame.width, frame.height), kind, embedder), kind
    )
