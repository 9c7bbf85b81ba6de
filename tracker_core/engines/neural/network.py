"""NanoTrack v2: a template and a crop in, scored boxes out."""

from functools import cache
from math import sqrt
from pathlib import Path

import numpy as np

from tracker_core.arrays import Doubles, Floats
from tracker_core.frame import Frame
from tracker_core.networks.runtime import CompiledNetwork, for_pictures, read_graph
from tracker_core.networks.weights import NANOTRACK
from tracker_core.values import Box

_TEMPLATE, _SEARCH, _STRIDE, _CELLS = 127, 255, 16, 16
_DOWN, _ACROSS = (np.indices((_CELLS, _CELLS)).reshape(2, -1) - _CELLS // 2) * _STRIDE
_LEAST_LOGIT = -3.0


class Network:
    def __init__(self, folder: Path) -> None:
        backbone, head = map(read_graph, NANOTRACK.read(folder))
        # The backbone declares one size of crop, but its graph runs at any.
        self._backbones = {
            side: CompiledNetwork(for_pictures(backbone, side, side))
            for side in (_TEMPLATE, _SEARCH)
        }
        self._head = CompiledNetwork(head)

    def embed(self, frame: Frame, box: Box) -> Floats:
        """The template of the object in `box`."""
        return self._features(frame, box, _TEMPLATE)

    def propose(self, frame: Frame, template: Floats, box: Box) -> Doubles:
        """Five rows: x and y of the centre, width, height and score of each box near `box`.

        The best one is always among them.
        """
        crop = self._features(frame, box, _SEARCH)
        classes, distances = self._head.run(template, crop)
        logits = (classes[0, 1] - classes[0, 0]).ravel()
        kept = np.flatnonzero(logits >= min(_LEAST_LOGIT, logits.max()))
        left, top, right, bottom = distances.reshape(4, -1)[:, kept]
        (x, y), zoom = box.centre, _with_context(box) / _TEMPLATE
        return np.array(
            [
                x + zoom * (_ACROSS[kept] + (right - left) / 2),
                y + zoom * (_DOWN[kept] + (bottom - top) / 2),
                zoom * (left + right),
                zoom * (top + bottom),
                (1 + np.tanh(logits[kept] / 2)) / 2,
            ]
        )

    def _features(self, frame: Frame, box: Box, pixels: int) -> Floats:
        side = _with_context(box) * pixels / _TEMPLATE
        crop = frame.patch(Box.around(*box.centre, side, side), pixels, pixels)
        return self._backbones[pixels].run(crop)[0]


load = cache(Network)
"""All sessions of a process share one network."""


def _with_context(box: Box) -> float:
    context = (box.width + box.height) / 2
    return sqrt((box.width + context) * (box.height + context))
