"""MOTChallenge detection files: `frame,id,x,y,width,height,score`, with frames from 1."""

import math
import re
from collections import defaultdict

from service.media.errors import MediaError
from service.media.rows import Row, read_rows
from tracker_core import Box, Detection

_POSITIONS = {"frame": 0, "x": 2, "y": 3, "width": 4, "height": 5, "score": 6}
_NAMES = {
    "frame": "frame(id|no|num|number|idx|index)?",
    "x": "(bb|box|bbox)?(x|left|x1|xmin)",
    "y": "(bb|box|bbox)?(y|top|y1|ymin)",
    "width": "(bb|box|bbox)?(w|width)",
    "height": "(bb|box|bbox)?(h|height)",
    "score": "score|conf|confidence",
    "label": "label",
}
_OPTIONAL = ("score", "label")


def read_detections(data: bytes) -> dict[int, list[Detection]]:
    """The detections of each frame that has any, with frames counted from 0."""
    found: dict[int, list[Detection]] = defaultdict(list)
    columns = None
    try:
        for row in read_rows(data):
            columns = columns or _columns(row)
            found[_frame(row, columns)].append(_detection(row, columns))
    except MediaError as error:
        raise MediaError("invalid_detections", f"Detections file: {error}") from None
    boxes = [detection.box for detections in found.values() for detection in detections]
    if boxes and all(max(box.x, box.y, box.width, box.height) <= 1 for box in boxes):
        raise MediaError(
            "invalid_detections",
            "Detections file: the boxes look like fractions of the frame. Give them in pixels.",
        )
    return dict(sorted(found.items()))


def _columns(first: Row) -> dict[str, int]:
    """Where each value stands: by the header's names, or else in MOTChallenge's order."""
    header = first.header
    if header is None or (header.cells[0].startswith("#") and not _named(header)):
        return {
            name: column
            for name, column in _POSITIONS.items()
            if name not in _OPTIONAL or column < len(first.cells)
        }
    columns = _named(header)
    if columns is None:
        raise header.error(
            "the header must name the columns frame, x, y, width and height. Rename them, or "
            "remove the header if they are in the order frame,id,x,y,width,height,score"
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
        elif name not in _OPTIONAL:
            return None
    return columns


def _frame(row: Row, columns: dict[str, int]) -> int:
    frame = row.number(columns["frame"])
    if not frame.is_integer() or frame < 1:
        raise row.error(f"the frame is {frame:g}, but frames are whole numbers that count from 1")
    return int(frame) - 1


def _detection(row: Row, columns: dict[str, int]) -> Detection:
    values = [row.number(columns[name]) for name in ("x", "y", "width", "height")]
    if not all(map(math.isfinite, values)) or min(values[2:]) < 0:
        raise row.error("the box must be finite, and its width and height not negative")
    score = row.number(columns["score"]) if "score" in columns else 1.0
    if not 0 <= score <= 1:
        raise row.error(f"the score {score:g} is outside 0..1. Map the scores to that range")
    column = columns.get("label", len(row.cells))
    label = row.cells[column] if column < len(row.cells) else ""
    if "\ufffd" in label:
        raise row.error("the label is not UTF-8 text. Save the file in UTF-8")
    return Detection(Box(*values), score, label or None)
