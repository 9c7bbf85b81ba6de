"""Detection networks by name: a picture in, scored boxes out."""

import threading
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from tracker_core.arrays import Doubles, Pixels
from tracker_core.networks.added import load_added
from tracker_core.networks.limits import LEAST_SCORE, MOST_CANDIDATES, MOST_DETECTIONS
from tracker_core.networks.runtime import CompiledNetwork, for_pictures, read_graph
from tracker_core.networks.weights import PEOPLE_VEHICLES, require_weights

_BYTES_A_SIZE, _BYTES_A_PIXEL = 14 << 20, 120
"""The memory that the graph holds once it is compiled for one input size, as measured."""
_MOST_BYTES = 1 << 30
"""Past this, the least recently used sizes are dropped. Compiling one again takes about 0.16 s."""


class DetectionNetwork(Protocol):
    """A detector that all sessions and threads of a process share. Its results are repeatable."""

    labels: tuple[str, ...]
    """Class names, by class index."""
    input_size: tuple[int, int] | None
    """The width and height of its input, or `None` if each may be any multiple of 32.

    A picture is brought to a fixed size by letterboxing: scaled evenly, and padded with 114.
    """

    def detect(self, image: Pixels) -> Doubles:
        """The objects in a (height, width, 3) BGR picture that already has the input size.

        Returns (n, 6) rows of left, top, right and bottom in the picture's pixels, score and class
        index, best first, after non-maximum suppression within each class. A box may reach beyond
        the picture.
        """
        ...


def load_detector(name: str) -> DetectionNetwork:
    """The detector of this name. Raises `MissingWeightsError`, which gives the cure."""
    if name != PEOPLE_VEHICLES.name:
        return load_added(name)
    return _people_vehicles(require_weights(name))


class _PeopleVehicles:
    """Intel's SSD on MobileNetV2, in int8. It is fully convolutional, so it runs at any size.

    Each size is compiled apart. One graph of dynamic shape would take a millisecond more whenever
    the size changes, which is more than a small picture takes in all.
    """

    labels = PEOPLE_VEHICLES.labels
    input_size: tuple[int, int] | None = None

    def __init__(self, folder: Path) -> None:
        self._graph = read_graph(*PEOPLE_VEHICLES.read(folder))
        suppression = self._graph.get_results()[0].input_value(0).get_node()
        suppression.set_attribute("confidence_threshold", LEAST_SCORE)
        suppression.set_attribute("top_k", MOST_CANDIDATES)
        suppression.set_attribute("keep_top_k", [MOST_DETECTIONS])
        self._by_size: dict[tuple[int, int], CompiledNetwork] = {}  # Least recently used first.
        self._lock = threading.Lock()

    def detect(self, image: Pixels) -> Doubles:
        height, width = image.shape[:2]
        # Each row is picture, class, score and corners in fractions. Picture -1 ends the list, and
        # rows after it are left over from earlier runs.
        rows = self._compiled(width, height).run(image)[0][0, 0]
        ends = np.flatnonzero(rows[:, 0] < 0)
        rows = rows[: ends[0]] if len(ends) else rows
        rows = rows[np.argsort(-rows[:, 2], kind="stable")]
        found: Doubles = rows[:, [3, 4, 5, 6, 2, 1]].astype(np.float64)
        found[:, :4] *= width, height, width, height
        return found

    def _compiled(self, width: int, height: int) -> CompiledNetwork:
        with self._lock:
            network = self._by_size.pop((width, height), None)
            if network is None:
                while self._by_size and _memory([*self._by_size, (width, height)]) > _MOST_BYTES:
                    del self._by_size[next(iter(self._by_size))]
                network = CompiledNetwork(for_pictures(self._graph, width, height))
            self._by_size[width, height] = network
        return network


def _memory(sizes: list[tuple[int, int]]) -> int:
    return sum(_BYTES_A_SIZE + _BYTES_A_PIXEL * width * height for width, height in sizes)


_people_vehicles = cache(_PeopleVehicles)
