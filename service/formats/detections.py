"""Detections files: MOTChallenge's `frame,id,x,y,width,height,score`, or a table with a header."""

import math
import re
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from service.formats.columns import BOX_NAMES, BoxColumns, box_columns, named_columns, plain_names
from service.formats.rows import Row, Table
from service.formats.scores import as_shares, stray_score
from service.formats.text import WINDOWS_1252
from service.media.errors import MediaError
from tracker_core import Box, Caution, Detection

_ORDER = "frame,id,x,y,width,height,score"
_CLASS_NUMBER = re.compile(r"(-?[0-9]+)(\.0*)?")
_LAST_FRAME = 2**53
_BORDER_PIXELS = 1.0
"""How far from the picture's border a box that was clipped to it may end, through rounding."""
_LEAST_CLIPPED = 3
"""How many boxes must end on the border to show that they are given by their centres."""


class Detections(Mapping[int, list[Detection]]):
    """A file's detections by frame, from 0, in arrays: objects would take six times the memory."""

    def __init__(self, table: Table, size: tuple[int, int] | None) -> None:
        self.warnings: list[Caution] = []
        """What had to be assumed in order to read the file."""
        columns, rows, self.labels = _read_rows(table)
        frames, lines = rows[:, 0].astype(np.int64), rows[:, 7]
        if columns:
            self._check_text(table)
            frames -= self._first_frame_number(columns, frames)
            rows[:, 5] = self._scores(rows[:, 5], lines)
            if (
                columns.box.layout == "point"
                and size
                and self._centred(columns, rows[:, 1:5], size)
            ):
                rows[:, 1:3] -= rows[:, 3:5] / 2
        order = np.argsort(frames, kind="stable")
        self._rows = rows[order, 1:7]
        numbers, starts = np.unique(frames[order], return_index=True)
        ends = [*starts[1:].tolist(), len(rows)]
        self._spans = dict(
            zip(numbers.tolist(), map(slice, starts.tolist(), ends, strict=False), strict=False)
        )

    @property
    def boxes(self) -> NDArray[np.float64]:
        """Every box, as (count, 4): x, y, width and height."""
        return self._rows[:, :4]

    def __getitem__(self, frame: int) -> list[Detection]:
        return [
            Detection(Box(x, y, width, height), score, self.labels[int(label)])
            for x, y, width, height, score, label in self._rows[self._spans[frame]].tolist()
        ]

    def __iter__(self) -> Iterator[int]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)

    def _assume(self, code: str, detail: str) -> None:
        self.warnings.append(Caution(code, f"Detections file: {detail}"))

    def _check_text(self, table: Table) -> None:
        if table.units:
            line = table.units.line
            detail = f"Line {line} was skipped as a row of units. Boxes were read as pixels."
            self._assume("detections_units", detail)
        accented = next((label for label in self.labels if label and not label.isascii()), None)
        if accented and table.encoding == WINDOWS_1252:
            self._assume(
                "detections_encoding",
                f"It was read as Windows-1252, which gives the label {accented[:40]!r}. "
                "If that is wrong, save the file in UTF-8.",
            )

    def _first_frame_number(self, columns: _Columns, frames: NDArray[np.int64]) -> int:
        """The file's number for the clip's first frame: 0 or 1."""
        if frames.min() == 0 or {"trackid", "status", "visibility"} <= columns.names:  # Our CSV.
            return 0
        if not columns.indexes_frames:
            return 1
        self._assume(
            "detections_first_frame",
            "Its frame index was taken to count from 0. If it counts from 1, name it frame.",
        )
        return 0

    def _scores(
        self, scores: NDArray[np.float64], lines: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        if (place := stray_score(scores)) is not None:
            raise Row(int(lines[place]), []).error(
                f"the score {scores[place]:g} is outside 0..1, unlike the others. Correct it"
            )
        shares, mapping = as_shares(scores)
        if mapping:
            self._assume("detections_scores", f"{mapping} To choose, give scores from 0 to 1.")
        return shares

    def _centred(
        self, columns: _Columns, boxes: NDArray[np.float64], size: tuple[int, int]
    ) -> bool:
        """Whether a bare x and y are each box's centre, and not its top left corner.

        Roboflow's columns mean the centre. Beyond that, detectors clip their boxes to the picture,
        so the wrong reading leaves boxes over its border.
        """
        if {"detectionid", "confidence", "class"} <= columns.names:
            return True
        points, sides = boxes[:, :2], boxes[:, 2:]
        as_corners, as_centres = (
            np.maximum(-start, start + sides - size).max(axis=1)
            for start in (points, points - sides / 2)
        )
        corners_over, centres_over = (
            (as_corners > _BORDER_PIXELS).sum(),
            (as_centres > _BORDER_PIXELS).sum(),
        )
        if {"confidence", "class"} <= columns.names:
            centred = centres_over <= corners_over
        else:
            clipped = (np.abs(as_centres) <= _BORDER_PIXELS).sum()
            centred = centres_over == 0 < corners_over and clipped >= _LEAST_CLIPPED
        if centred:
            self._assume(
                "detections_centred",
                "Its x and y were taken as each box's centre, as Roboflow writes them. "
                "If they are the top left corner, name them left and top.",
            )
        return bool(centred)


def read_detections(data: bytes, size: tuple[int, int] | None = None) -> Detections:
    """The detections of each frame that has any, in order, with frames counted from 0.

    Without `size`, the width and height of the clip, a bare x and y are always a top left corner.
    """
    try:
        return Detections(Table(data, box_columns), size)
    except MediaError as error:
        raise MediaError("invalid_detections", f"Detections file: {error}") from None


@dataclass(frozen=True)
class _Columns:
    """Where each value stands in a row."""

    frame: int
    box: BoxColumns
    score: int | None
    label: int | None = None
    names: frozenset[str] = frozenset()
    indexes_frames: bool = False
    """Whether the frame column is called an index, as those that count from 0 are."""


def _read_rows(table: Table) -> tuple[_Columns | None, NDArray[np.float64], list[str | None]]:
    """The columns; each row's frame, box, score, place among the labels and line; the labels."""
    rows = iter(table)
    if (first := next(rows, None)) is None:
        return None, np.empty((0, 8)), []
    columns = _columns(table.header, first)
    values = array("d")
    labels: dict[str | None, int] = {}
    for row in chain([first], rows):
        frame, box = _frame(row, columns), _box(row, columns)
        label = labels.setdefault(_label(row, columns), len(labels))
        values.extend((frame, *box, _score(row, columns), label, row.line))
    numbers = np.frombuffer(values).reshape(-1, 8)
    if numbers[:, 3:5].min(axis=1).max() <= 1:
        raise first.error(
            "no box is over a pixel wide and high. Give pixels, not fractions of the frame, "
            f"in the order {_ORDER} or under a header"
        )
    return columns, numbers, list(labels)


def _columns(header: Row | None, first: Row) -> _Columns:
    """The columns by the header's names, or else in MOTChallenge's order."""
    box = box_columns(header) if header else None
    if header is None or (box is None and header.cells[0].startswith("#")):
        if len(first.cells) in (5, 6) and all(0 <= value <= 1 for value in first.numbers()[1:5]):
            raise first.error(
                "these look like YOLO labels, which have no frame column and give boxes in "
                "fractions of the picture. Write one table with frame numbers and pixels, under "
                "the header frame,x_center,y_center,width,height,score,label"
            )
        return _Columns(0, BoxColumns("corner", (2, 3, 4, 5)), 6 if len(first.cells) > 6 else None)
    if box is None:
        raise header.error(
            f"the header must name the box's columns: {BOX_NAMES}. "
            f"Rename them, or remove the header if the columns are {_ORDER}"
        )
    places, names = named_columns(header), plain_names(header)
    if "frame" not in places:
        raise header.error("the header has no column named frame. Add each row's frame number")
    indexed = names[places["frame"]].endswith(("idx", "index"))
    score, label = places.get("score"), places.get("label")
    return _Columns(places["frame"], box, score, label, frozenset(names), indexed)


def _frame(row: Row, columns: _Columns) -> float:
    frame = row.number(columns.frame)
    if not frame.is_integer() or not 0 <= frame < _LAST_FRAME:
        raise row.error(f"the frame is {frame:g}, but frames are whole numbers from 0 or 1")
    return frame


def _box(row: Row, columns: _Columns) -> list[float]:
    box = columns.box.read(row)
    if not math.isfinite(sum(box)) or box[2] < 0 or box[3] < 0:
        raise row.error("the box must be finite, and its width and height not negative")
    return box


def _score(row: Row, columns: _Columns) -> float:
    # supervision leaves the cell empty for a detector that gives no score.
    if columns.score is None or (columns.names and not row.text(columns.score)):
        return 1.0
    score = row.share(columns.score)
    if not math.isfinite(score):
        raise row.error(f"the score {score:g} is not a finite number")
    return score


def _label(row: Row, columns: _Columns) -> str | None:
    label = "" if columns.label is None else row.text(columns.label)
    if "\ufffd" in label:
        raise row.error("the label's encoding is unknown. Save the file in UTF-8")
    if "." in label and (
        number := _CLASS_NUMBER.fullmatch(label)
    ):  # A class id from a float array.
        label = number[1]
    return label or None
