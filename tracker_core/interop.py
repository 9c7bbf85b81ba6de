"""Other libraries' detections, read by their shape so that none of those libraries is imported."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Doubles
from tracker_core.errors import InvalidInputError
from tracker_core.values import Detection


class HasCorners(Protocol):
    """supervision's `Detections`, or the `boxes` of an Ultralytics result."""

    @property
    def xyxy(self) -> Any: ...


type AnyDetections = Iterable[Detection] | NDArray[Any] | Sequence[Sequence[float]] | HasCorners
"""`Detection` values; rows of corners, score and perhaps a class; or another library's object."""


class Columns(NamedTuple):
    """Detections as (n, 4) corners, n scores, and n labels if they have any."""

    corners: Doubles
    scores: Doubles
    labels: list[str] | None


def read_columns(given: Any) -> Columns | None:
    """The columns of an array or of another library's object; `None` for `Detection` values."""
    if hasattr(given, "tracker_id") and hasattr(given, "xyxy"):
        return _from_supervision(given)
    if hasattr(given, "xyxy"):
        return Columns(_numbers(given.xyxy), _numbers(given.conf), _labels(given.cls))
    if isinstance(given, list | tuple):
        if not given or isinstance(given[0], Detection):
            return None
    elif not hasattr(given, "__array__") or getattr(given, "dtype", None) == np.object_:
        return None
    rows = _numbers(given)
    if rows.size == 0:
        return Columns(np.empty((0, 4)), np.empty(0), None)
    if rows.ndim != 2 or rows.shape[1] not in (5, 6):
        raise InvalidInputError(
            "An array of detections has a row of left, top, right, bottom, score and perhaps class "
            f"for each, so the shape (n, 5) or (n, 6), and not {rows.shape}."
        )
    return Columns(rows[:, :4], rows[:, 4], _labels(rows[:, 5]) if rows.shape[1] == 6 else None)


def _from_supervision(given: Any) -> Columns:
    corners, names = _numbers(given.xyxy), given.data.get("class_name")
    scores = np.ones(len(corners)) if given.confidence is None else _numbers(given.confidence)
    if names is not None:
        return Columns(corners, scores, [str(name) for name in names])
    return Columns(corners, scores, None if given.class_id is None else _labels(given.class_id))


def _labels(classes: Any) -> list[str]:
    indices = _numbers(classes).tolist()
    if not all(map(float.is_integer, indices)):
        raise InvalidInputError(
            "A detection's class must be a whole number. In a row it comes last, after the score."
        )
    return [str(int(index)) for index in indices]


def _numbers(values: Any) -> Doubles:
    if hasattr(values, "cpu"):  # A tensor, which may be on a GPU.
        values = values.detach().cpu().numpy()
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(
            "Expected detections as Detection(Box(x, y, width, height), score, label), "
            f"or as rows of numbers: {error}."
        ) from None
