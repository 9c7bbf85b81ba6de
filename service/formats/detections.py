"""MOTChallenge detection files: `frame,id,x,y,width,height,score`, with frames from 1."""

from __future__ import annotations

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from service.formats.rows import Row, read_rows
from service.media.errors import MediaError
from tracker_core import Box, Detection

_ORDER = "frame,id,x,y,width,height,score"
_POSITIONS = {"frame": 0, "x": 2, "y": 3, "width": 4, "height": 5, "score": 6}
_NAMES = {
    "frame": "frame(id|no|num|number|idx|index)?",
    "x": "(bb|box|bbox)?(x|left|x1|xmin)",
    "y": "(bb|box|bbox)?(y|top|y1|ymin)",
    "width": "(bb|box|bbox)?(w|width)",
    "height": "(bb|box|bbox)?(h|height)",
    "right": "(bb|box|bbox)?(right|x2|xmax)",
    "bottom": "(bb|box|bbox)?(bottom|y2|ymax)",
    "score": "score|conf|confidence",
    "label": "label",
}
_SIZED = ("x", "y", "width", "height")
_CORNERED = ("x", "y", "right", "bottom")


class _Detections(Mapping[int, list[Detection]]):
    """Detections by frame, packed in arrays: a million rows as objects take six times more."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._values: dict[int, array[float]] = defaultdict(lambda: array("d"))
        """x, y, width, height, score and the label's place in `_labels`, row after row."""
        labels: dict[str | None, int] = {}
        columns = None
        in_pixels = False
        for row in rows:
            columns = columns or _columns(row)
            frame, box = _frame(row, columns), _box(row, columns)
            label = labels.setdefault(_label(row, columns), len(labels))
            self._values[frame].extend((*box, _score(row, columns), label))
            in_pixels = in_pixels or min(box[2:]) > 1
        if columns and not in_pixels:
            raise row.error(
                "no box is over a pixel wide and high. Give pixels, not fractions of the frame, "
                f"in the order {_ORDER} or under a header"
            )
        self._values = dict(sorted(self._values.items()))
        self._labels = list(labels)

    def __getitem__(self, frame: int) -> list[Detection]:
        values = iter(self._values[frame])
        return [
            Detection(Box(x, y, width, height), score, self._labels[int(label)])
            for x, y, width, height, score, label in zip(*[values] * 6, strict=True)
        ]

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def read_detections(data: bytes) -> Mapping[int, list[Detection]]:
    """The detections of each frame that has any, in order, with frames counted from 0."""
    try:
        return _Detections(read_rows(data))
    except MediaError as error:
        raise MediaError("invalid_detections", f"Detections file: {error}") from None


def _columns(first: Row) -> dict[str, int]:
    """Where each value stands: by the header's names, or else in MOTChallenge's order."""
    header = first.header
    if header is None or (header.cells[0].startswith("#") and not _named(header)):
        return {
            name: column
            for name, column in _POSITIONS.items()
            if name != "score" or column < len(first.cells)
        }
    columns = _named(header)
    if columns is None:
        raise header.error(
            "the header must name the columns frame, x, y, width and height, or frame, x1, y1, x2 "
            f"and y2. Rename them, or remove the header if they are in the order {_ORDER}"
        )
    return columns


def _named(header: Row) -> dict[str, int] | None:
    cells = [re.sub("[^a-z0-9]", "", cell.lower()) for cell in header.cells]
    columns = {}
    for name, pattern in _NAMES.items():
        matches = [index for index, cell in enumerate(cells) if re.fullmatch(pattern, cell)]
        if matches:
            # MOTChallenge's own header has both `bb_left` and a world coordinate `x`.
            columns[name] = max(matches, key=lambda index: len(cells[index]))
    whole = any(columns.keys() >= {"frame", *box} for box in (_SIZED, _CORNERED))
    return columns if whole else None


def _frame(row: Row, columns: dict[str, int]) -> int:
    frame = row.number(columns["frame"])
    if not frame.is_integer() or frame < 1:
        raise row.error(f"the frame is {frame:g}, but frames are whole numbers that count from 1")
    return int(frame) - 1


def _box(row: Row, columns: dict[str, int]) -> list[float]:
    sized = "width" in columns and "height" in columns
    values = [row.number(columns[name]) for name in (_SIZED if sized else _CORNERED)]
    if not sized:
        values[2:] = values[2] - values[0], values[3] - values[1]
    if not math.isfinite(sum(values)) or values[2] < 0 or values[3] < 0:
        raise row.error("the box must be finite, and its width and height not negative")
    return values


def _score(row: Row, columns: dict[str, int]) -> float:
    score = row.number(columns["score"]) if "score" in columns else 1.0
    if not 0 <= score <= 1:
        raise row.error(f"the score {score:g} is outside 0..1. Map the scores to that range")
    return score


def _label(row: Row, columns: dict[str, int]) -> str | None:
    column = columns.get("label", len(row.cells))
    label = row.cells[column] if column < len(row.cells) else ""
    if "\ufffd" in label:
        raise row.error("the label is not UTF-8 text. Save the file in UTF-8")
    return label or None
