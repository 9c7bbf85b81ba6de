"""Checks of what a caller hands in. They run before anything changes."""

from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from tracker_core.arrays import Pixels, Records
from tracker_core.detectors.protocol import DETECTION, Detections
from tracker_core.errors import InvalidBoxError, InvalidInputError
from tracker_core.frame import Frame
from tracker_core.geometry import check_box, clip, scale
from tracker_core.interop import AnyDetections, Columns, read_columns
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.estimate import label_code
from tracker_core.values import Box, Object, Size

_LONGEST_SIDE = 32_766  # OpenCV's warps index pixels with 16 bits.
_LARGEST_FRAME_NUMBER = 2**53
_LARGEST_TIMESTAMP = 1e15


def read_image(image: Pixels) -> Frame:
    """A frame from BGR, BGRA or grey bytes."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        kind = getattr(image, "dtype", type(image).__name__)
        raise InvalidInputError(f"The image must be a NumPy array of uint8, not {kind}.")
    if image.ndim < 2 or image.shape[2:] not in ((3,), (), (1,), (4,)):
        raise InvalidInputError(
            f"The image must have the shape (height, width, 3), in BGR order, not {image.shape}."
        )
    read_size((image.shape[1], image.shape[0]))
    if image.shape[2:] != (3,):
        colours = np.atleast_3d(image)[..., :3]
        image = np.broadcast_to(colours, (*image.shape[:2], 3))
    return Frame(np.ascontiguousarray(image))


def read_size(size: Size) -> Size:
    """(width, height) as plain integers."""
    width, height = size
    if not (1 <= width <= _LONGEST_SIDE and 1 <= height <= _LONGEST_SIDE):
        raise InvalidInputError(
            f"A frame's width and height must be from 1 to {_LONGEST_SIDE}, not {width}×{height}."
        )
    return int(width), int(height)


def read_frame_number(frame: int | None, last_frame: int | None) -> int:
    """The number given, or else the next one."""
    lowest = 0 if last_frame is None else last_frame + 1
    if frame is None:
        return lowest
    if not isinstance(frame, Integral) or not lowest <= frame <= _LARGEST_FRAME_NUMBER:
        raise InvalidInputError(
            f"Frame numbers are integers that grow: this one must be from {lowest} to "
            f"{_LARGEST_FRAME_NUMBER}, not {frame}."
        )
    return int(frame)


def read_detections_frame(earlier: int, frame: int) -> int:
    """The number of the frame that the detections which come with `frame` were made on."""
    if not isinstance(earlier, Integral) or not 0 <= earlier <= frame:
        raise InvalidInputError(
            f"detections_frame is the number of the frame that the detector was given: "
            f"it must be from 0 to this frame's, {frame}, not {earlier}."
        )
    return int(earlier)


def read_timestamp(timestamp: float) -> float:
    """Seconds as a plain float."""
    if not abs(timestamp) <= _LARGEST_TIMESTAMP:
        raise InvalidInputError(
            f"The timestamp must be in seconds, within ±{_LARGEST_TIMESTAMP:g}, not {timestamp}."
        )
    return float(timestamp)


def read_text(text: str | None, name: str) -> str | None:
    """A label or a reference, which must be able to go into saved state."""
    if text is None:
        return None
    try:
        return str.encode(text).decode()
    except TypeError, UnicodeEncodeError:
        raise InvalidInputError(f"A {name} must be Unicode text, not {text!r}.") from None


def read_object(given: Box | Object, drawn_on: Size, size: Size) -> Object:
    """An object whose box was given for a picture of size `drawn_on`, in the frame's pixels."""
    if not isinstance(given, Object):
        given = Object(given)
    box = _plain(given.box)
    check_box(box, *drawn_on)
    box = clip(scale(box, size[0] / drawn_on[0], size[1] / drawn_on[1]), *size)
    return Object(box, read_text(given.label, "label"), read_text(given.ref, "ref"), given.id)


def read_detections(given: AnyDetections, drawn_on: Size, size: Size) -> Detections:
    """Detections in the frame's pixels. Those with nothing in view are left out."""
    columns = read_columns(given)
    boxes, labels = _from_values(given) if columns is None else _from_columns(columns)
    kept, bad = _centre_in_view(boxes, size[0] / drawn_on[0], size[1] / drawn_on[1], *size)
    if bad >= 0:
        if not 0 <= (score := boxes[bad]["score"]) <= 1:
            raise InvalidInputError(
                f"Detection {bad} has the score {score:g}: scores must be from 0 to 1."
            )
        check_box(Box(*boxes[bad].item()[:4]), *drawn_on)
    return Detections(boxes[:kept], labels)


def _from_values(given: Any) -> tuple[Records, list[str | None]]:
    numbers: list[float] = []
    labels: list[str | None] = []
    try:
        for detection in given:
            box, label = detection.box, detection.label
            code = 0 if label is None else _checked_code(label)
            numbers += box.x, box.y, box.width, box.height, code, detection.score, len(labels)
            labels.append(label)
        return np.array(numbers, np.float64).view(DETECTION), labels
    except InvalidInputError:
        raise
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(
            f"Expected detections as Detection(Box(x, y, width, height), score, label): {error}."
        ) from None


def _from_columns(columns: Columns) -> tuple[Records, list[str | None]]:
    corners, scores, names = columns
    labels: list[str | None] = [None] * len(scores) if names is None else [*names]
    numbers = np.empty((len(scores), 7))
    with np.errstate(invalid="ignore", over="ignore"):  # What is not finite is refused later.
        numbers[:, :2], numbers[:, 2:4] = corners[:, :2], corners[:, 2:] - corners[:, :2]
    numbers[:, 4] = 0 if names is None else [*map(_checked_code, names)]
    numbers[:, 5], numbers[:, 6] = scores, np.arange(len(scores))
    return numbers.ravel().view(DETECTION), labels


@lru_cache(maxsize=1024)
def _checked_code(label: str) -> int:
    return label_code(str(read_text(label, "label")))


@kernel
def _centre_in_view(
    boxes: Records, across: float, down: float, width: int, height: int
) -> tuple[int, int]:
    """Scale and clip boxes, and move those in view to the front, given by their centres.

    Returns how many they are, and the first box that must be refused, or -1.
    """
    kept = 0
    for index in range(len(boxes)):
        box = boxes[index]
        x, y, wide, high = box["x"], box["y"], box["width"], box["height"]
        finite = np.isfinite(x) and np.isfinite(y) and np.isfinite(wide) and np.isfinite(high)
        fractions = min(wide, high) > 0 and max(wide, high, abs(x), abs(y)) <= 1
        if not (finite and 0 <= box["score"] <= 1) or min(wide, high) < 0 or fractions:
            return kept, index
        left, right = max(x * across, 0), min((x + wide) * across, width)
        top, bottom = max(y * down, 0), min((y + high) * down, height)
        if right - left >= 1 and bottom - top >= 1:
            box["x"], box["y"] = (left + right) / 2, (top + bottom) / 2
            box["width"], box["height"] = right - left, bottom - top
            boxes[kept] = box
            kept += 1
    return kept, -1


def _plain(box: Box) -> Box:
    """The box in Python floats, which are saved and restored exactly."""
    try:
        return Box(float(box.x), float(box.y), float(box.width), float(box.height))
    except AttributeError, TypeError, ValueError, OverflowError:
        raise InvalidBoxError(f"Expected Box(x, y, width, height), not {box!r}.") from None
