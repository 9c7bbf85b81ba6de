"""The person embedder: a crop in, an appearance signature out."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from tracker_core.arrays import Floats, Pixels
from tracker_core.networks.runtime import CompiledNetwork, for_pictures, read_graph
from tracker_core.networks.weights import PERSON_EMBEDDER, require_weights

_IMAGENET_MEAN = 123.675, 116.28, 103.53
_IMAGENET_DEVIATION = 58.395, 57.12, 57.375


class Embedder:
    """Intel's OSNet for person re-identification. All threads of a process may share one."""

    input_size = 128, 256
    """The width and height to which a crop is stretched."""

    def __init__(self, folder: Path) -> None:
        graph = read_graph(*PERSON_EMBEDDER.read(folder))
        self._network = CompiledNetwork(
            for_pictures(
                graph, *self.input_size, rgb=True, mean=_IMAGENET_MEAN, scale=_IMAGENET_DEVIATION
            )
        )

    def embed(self, crop: Pixels) -> Floats:
        """The (256,) unit vector of a BGR crop of one person, of any size. Compare by cosine."""
        shrinks = len(crop) > self.input_size[1]
        method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        vector = self._network.run(cv2.resize(crop, self.input_size, interpolation=method))[0][0]
        unit: Floats = vector / np.linalg.norm(vector)
        return unit


def load_embedder() -> Embedder:
    """The process's embedder. Raises `MissingWeightsError`, which gives the cure."""
    return _embedder(require_weights(PERSON_EMBEDDER.name))


_embedder = cache(Embedder)
