"""An object's sample set (Han et al., section 3.1), kept as bytes in its model."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Arrays, Floats, Integers, Pixels
from tracker_core.engines.adasr.options import SampleOptions
from tracker_core.features.hogc import CELL, SIDE, Window, grid
from tracker_core.frame import Frame
from tracker_core.values import Box

_STEP = 4 // CELL
_SCALES = 0.8, 0.9, 1.0, 1.1, 1.2


def draw_samples(frame: Frame, box: Box, options: SampleOptions) -> Arrays:
    """The samples around `box`, and which of them show the object. Slot 0 is the box itself."""
    cells, on_object = _layout(options.samples, options.object_share)
    features = Window(frame, box, SIDE, options).features(cells)
    samples = _pack(features)
    return {"samples": samples, "on_object": on_object.copy(), "_atoms": _unpack(samples)}


def atoms(model: Arrays) -> Floats:
    """The samples as (count, LENGTH) unit vectors."""
    if "_atoms" not in model:
        model["_atoms"] = _unpack(model["samples"])
    return model["_atoms"]


def put_sample(model: Arrays, slot: int, feature: Floats, on_object: bool) -> None:
    """Replace one sample. Codes that used the old one must be computed again."""
    model["samples"][slot] = _pack(feature[None])[0]
    model["on_object"][slot] = on_object
    model.pop("_atoms", None)


def random_slot(model: Arrays, draw: int) -> int:
    """The slot that replacement number `draw` takes; never that of the first box."""
    return _slot(draw, len(model["samples"]))


@lru_cache(maxsize=4096)  # Seeding a generator costs as much as coding a feature.
def _slot(draw: int, count: int) -> int:
    return int(np.random.default_rng(draw).integers(1, count))


@cache
def _layout(count: int, object_share: float) -> tuple[Integers, NDArray[np.bool_]]:
    """A fixed random choice from the paper's grid: the object, samples on it, then the others."""
    cells = np.concatenate([grid(SIDE, _STEP, round(scale * SIDE)) for scale in _SCALES])
    cells = np.random.default_rng(0).permutation(cells)
    own = Box(0, 0, SIDE, SIDE)
    overlaps = np.array([own.overlap(Box(*cell)) for cell in cells.tolist()])
    order = np.argsort(overlaps < 1, kind="stable")
    near = order[overlaps[order] > 0.5][: max(round(count * object_share), 1)]
    chosen = np.concatenate([near, order[overlaps[order] <= 0.5]])[:count]
    return cells[chosen], overlaps[chosen] > 0.5


def _pack(features: Floats) -> Pixels:
    packed: Pixels = np.rint(features * (255 / features.max(1, keepdims=True))).astype(np.uint8)
    return packed


def _unpack(samples: Pixels) -> Floats:
    values = samples.astype(np.float32)
    values /= np.sqrt(np.square(values).sum(1, keepdims=True))
    return values
