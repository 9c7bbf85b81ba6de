"""Ground-truth files of one object: a rectangle, a polygon or a mask on each line."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from service.formats.columns import BOX_NAMES, box_columns, named_columns
from service.formats.rows import Row, Table

Boxes = NDArray[np.float64]
"""(frames, 4): x, y, width and height; NaN where the object is absent."""

_ABSENT = [math.nan] * 4
_LARGEST = 1e7


def read_truth(data: bytes) -> Boxes:
    """The boxes in frame order. Raises `MediaError`, which names the line."""
    table = Table(data, box_columns)
    rows, header = list(table), table.header
    if rows and header is not None and not _names_corners(header):
        boxes = _by_name(rows, header)
    else:
        boxes = [_checked(row, _unnamed(row)) for row in rows]
    return np.array(boxes, np.float64).reshape(-1, 4)


def _names_corners(header: Row) -> bool:
    """Whether a header is that of a polygon: four corners, and nothing else."""
    return len(header.cells) == 8 and named_columns(header).keys().isdisjoint({"width", "frame"})


def _by_name(rows: list[Row], header: Row) -> list[list[float]]:
    """The boxes under a header, sorted by frame if a column numbers the frames."""
    if (box := box_columns(header)) is None:
        raise header.error(f"the header must name the box's columns: {BOX_NAMES}")
    for row in rows:
        if len(row.cells) > len(header.cells):
            raise row.error(f"found {len(row.cells)} values under {len(header.cells)} names")
    if (frame := named_columns(header).get("frame")) is not None:
        rows = sorted(rows, key=lambda row: row.number(frame))
        first = rows[0].number(frame)
        for offset, row in enumerate(rows):
            if row.number(frame) != first + offset:
                raise row.error(f"expected frame {first + offset:g}: give each frame one line")
    return [_checked(row, box.read(row)) for row in rows]


def _unnamed(row: Row) -> list[float]:
    if row.cells[0].startswith("m"):  # A VOT mask starts with its bounding box.
        return replace(row, cells=[row.cells[0][1:], *row.cells[1:4]]).numbers()
    values = row.numbers()
    return _axis_aligned(_finite(row, values)) if len(values) == 8 else values


def _axis_aligned(corners: list[float]) -> list[float]:
    """A rotated box as an axis-aligned one of about its area, as the GOT-10k toolkit does."""
    xs, ys = corners[::2], corners[1::2]
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    if not width * height > 0:
        return _ABSENT
    area = math.dist(corners[:2], corners[2:4]) * math.dist(corners[2:4], corners[4:6])
    shrink = math.sqrt(area / (width * height))
    width, height = shrink * width + 1, shrink * height + 1
    return [sum(xs) / 4 - width / 2, sum(ys) / 4 - height / 2, width, height]


def _checked(row: Row, box: list[float]) -> list[float]:
    if len(box) != 4:
        raise row.error(f"expected x,y,width,height or four corners, found {len(box)} values")
    if math.isnan(_finite(row, box)[0]) or 0 in box[2:] or box == [-1] * 4:
        return _ABSENT
    if min(box[2:]) < 0:
        raise row.error("a box needs a positive width and height")
    return box


def _finite(row: Row, values: list[float]) -> list[float]:
    if not all(abs(value) < _LARGEST for value in values) and not all(map(math.isnan, values)):
        raise row.error("expected numbers of pixels, or NaN in every column for an absent object")
    return values
