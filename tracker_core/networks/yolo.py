"""YOLO-family networks: each maker's preprocessing and output layout, and telling them apart."""

from math import ceil

import cv2
import numpy as np

from tracker_core.arrays import Doubles, Floats, Pixels
from tracker_core.errors import InvalidInputError
from tracker_core.networks.catalogue import Layout
from tracker_core.networks.limits import LEAST_SCORE, MOST_CANDIDATES, MOST_DETECTIONS
from tracker_core.networks.runtime import CompiledNetwork, Graph, for_pictures

_SUPPRESSION_OVERLAP = 0.45
_PYRAMIDS = (8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32)
"""The strides of a head's levels: the usual ones, and those of P6, P2 and tiny models."""
_ANCHORS_A_CELL = 3
_LARGEST_FRACTION = 2.0
"""Boxes with no larger coordinate are in fractions of the picture."""
_NEAR_ITS_CELL = 0.15
"""A mean distance, in picture widths. Offsets that ignore their cell's place have 0.25 or more."""
_IN_FRACTIONS = "its boxes are in fractions of the picture, and not in pixels"


class YoloNetwork:
    """A `DetectionNetwork` of one fixed input size, which it expects letterboxed."""

    def __init__(
        self, graph: Graph, layout: Layout, labels: tuple[str, ...], size: tuple[int, int]
    ) -> None:
        self.labels = labels
        self.input_size: tuple[int, int] | None = size
        self._layout = layout
        self._network = compile_yolo(graph, layout, size)
        self._grid = _grid(size, self._run(probe(size)).shape[1]) if layout == "yolox" else None

    def detect(self, image: Pixels) -> Doubles:
        output = self._run(image)
        if self._layout == "end-to-end":
            rows = output[0]
        elif self._layout == "yolov7-nms":  # Picture, corners, class and score.
            rows = output[:, [1, 2, 3, 4, 6, 5]]
        else:
            return _suppress(_best_first(self._candidates(output[0]))[:MOST_CANDIDATES])
        # A network that picks its own best boxes can name a class that no probe brought out.
        return _best_first(rows[rows[:, 5] < len(self.labels)])[:MOST_DETECTIONS]

    def _run(self, image: Pixels) -> Floats:
        return self._network.run(image)[0]

    def _candidates(self, output: Floats) -> Floats:
        """Rows of corners, score and class, for the best class of each anchor that scores."""
        if self._layout == "yolov8":
            kept = np.flatnonzero(output[4:].max(0) >= LEAST_SCORE)
            boxes, scores = output[:4, kept].T, output[4:, kept].T
        else:
            kept = np.flatnonzero(output[:, 4] >= LEAST_SCORE)
            boxes, objectness, scores = np.split(output[kept], [4, 5], axis=1)
            # YOLOv5 and YOLOv7 leave the class score of a one-class model untrained.
            untrained = self._layout == "yolov5" and len(self.labels) == 1
            scores = objectness if untrained else objectness * scores
        centres, sides = boxes[:, :2], boxes[:, 2:]
        if self._grid is not None:
            cells, strides = self._grid[kept, :2], self._grid[kept, 2:]
            with np.errstate(over="ignore"):
                centres, sides = (centres + cells) * strides, np.exp(sides) * strides
        return np.column_stack(
            [centres - sides / 2, centres + sides / 2, scores.max(1), scores.argmax(1)]
        )


def compile_yolo(graph: Graph, layout: Layout, size: tuple[int, int]) -> CompiledNetwork:
    """YOLOX takes BGR from 0 to 255. All the others take RGB from 0 to 1."""
    if layout.startswith("yolox"):
        return CompiledNetwork(for_pictures(graph, *size))
    return CompiledNetwork(for_pictures(graph, *size, rgb=True, scale=(255, 255, 255)))


def probe(size: tuple[int, int]) -> Pixels:
    """A plain picture, in the grey with which these networks' pictures are padded."""
    return np.full((size[1], size[0], 3), 114, np.uint8)


def recognise(output: Floats, size: tuple[int, int], classes: int) -> Layout:
    """The layout of a network, from its output for `probe`. Raises `InvalidInputError`."""
    shape, cells = output.shape, [_count_cells(size, pyramid) for pyramid in _PYRAMIDS]
    if not np.isfinite(output).all():
        raise InvalidInputError("its output for a plain picture is not finite")
    if output.ndim == 2 and shape[1] == 7:
        return "yolov7-nms"
    if output.ndim == 3 and shape[0] == 1:
        # One class's anchors are rows of six too, but end in a score and not in the index 0.
        if shape[2] == 6 and (classes > 1 or not output[0, :, 5].any()):
            _check_detections(output[0], classes)
            return "end-to-end"
        if shape[2] in cells and shape[1] not in cells:
            _check_anchors(output[0].T, 4, classes)
            _check_pixels(output[0, :4])
            return "yolov8"
        if shape[1] in cells:
            _check_anchors(output[0], 5, classes)
            if (output[0, :, 4] == 1).all():
                raise InvalidInputError("it has no objectness, so it may be YOLOv6")
            if output[0, :, 0].max() > size[0] / 2:
                return "yolox-decoded"
            # Raw sides are logarithms, so they too would pass for fractions. But only centres in
            # fractions sweep the picture as the cells do.
            columns, _, strides = _grid(size, shape[1]).T
            if np.abs(output[0, :, 0] - columns * strides / size[0]).mean() < _NEAR_ITS_CELL:
                raise InvalidInputError(_IN_FRACTIONS)
            return "yolox"
        if shape[1] / _ANCHORS_A_CELL in cells:
            _check_anchors(output[0], 5, classes)
            _check_pixels(output[0, :, :4])
            return "yolov5"
    raise InvalidInputError(
        f"its output has the shape {list(shape)}, which is none of the layouts of YOLOv5, YOLOv7 "
        "(exported with --grid), YOLOv8 to YOLO26, or YOLOX"
    )


def _check_anchors(rows: Floats, leading: int, classes: int) -> None:
    """Each row must be `leading` numbers, of which four are a box, and then the class scores."""
    if rows.shape[1] - leading != classes:
        raise InvalidInputError(
            f"it scores {rows.shape[1] - leading} classes, but has {classes} class names. "
            "Masks and keypoints are not supported"
        )
    if rows[:, 4:].min() < 0 or rows[:, 4:].max() > 1:
        raise InvalidInputError("its scores are not between 0 and 1")


def _check_detections(rows: Floats, classes: int) -> None:
    """Each row must be corners, a score and a class index. Rows of zeros are padding."""
    if rows.any():
        _check_pixels(rows[:, :4])
    if ((rows[:, 4] < 0) | (rows[:, 4] > 1) | (rows[:, 5] % 1 != 0) | (rows[:, 5] < 0)).any():
        raise InvalidInputError("its rows of six are not corners, a score and a class")
    if (highest := int(rows[:, 5].max(initial=0))) >= classes:
        raise InvalidInputError(f"it gives class {highest}, but has {classes} class names")


def _check_pixels(boxes: Floats) -> None:
    if boxes.max() <= _LARGEST_FRACTION:
        raise InvalidInputError(_IN_FRACTIONS)


def _count_cells(size: tuple[int, int], pyramid: tuple[int, ...]) -> int:
    return sum(ceil(size[0] / stride) * ceil(size[1] / stride) for stride in pyramid)


def _grid(size: tuple[int, int], cells: int) -> Floats:
    """The column, row and stride of each cell, level by level and then row by row."""
    pyramid = next(strides for strides in _PYRAMIDS if _count_cells(size, strides) == cells)
    return np.array(
        [
            (column, row, stride)
            for stride in pyramid
            for row, column in np.ndindex(ceil(size[1] / stride), ceil(size[0] / stride))
        ],
        np.float32,
    )


def _best_first(rows: Floats) -> Doubles:
    """The rows that score and are real boxes."""
    rows = rows[np.isfinite(rows).all(1)]
    rows = rows[(rows[:, 4] >= LEAST_SCORE) & (rows[:, 2:4] > rows[:, :2]).all(1)]
    ordered: Doubles = rows[np.argsort(-rows[:, 4], kind="stable")].astype(np.float64)
    return ordered


def _suppress(rows: Doubles) -> Doubles:
    """Non-maximum suppression within each class, of rows that come best first."""
    boxes = np.column_stack([rows[:, :2], rows[:, 2:4] - rows[:, :2]])
    classes = rows[:, 5].astype(int).tolist()
    kept = cv2.dnn.NMSBoxesBatched(
        boxes.tolist(), rows[:, 4].tolist(), classes, 0, _SUPPRESSION_OVERLAP
    )
    return rows.take(np.array(kept, int)[:MOST_DETECTIONS], 0)
