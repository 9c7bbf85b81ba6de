"""Users' images, boxes and settings, as the API takes them."""

import io
import math
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import orjson
import PIL.Image
import simplejpeg
from numpy.typing import ArrayLike, NDArray

from tracker_core import Box, Detection, Object
from tracker_core.interop import read_columns

FilePath = str | os.PathLike[str]
Image = NDArray[Any] | bytes | FilePath

_JPEG_QUALITY = 90


def detections_from_xyxy(
    xyxy: ArrayLike,
    scores: ArrayLike | None = None,
    labels: Iterable[object] | None = None,
) -> list[Detection]:
    """Detections from a detector's (n, 4) corners, with n scores and n labels if it has them."""
    corners = np.asarray(xyxy, dtype=float)
    if corners.size == 0:
        return []
    if corners.ndim != 2 or corners.shape[1] != 4:
        raise ValueError(f"xyxy must have the shape (n, 4), not {corners.shape}")
    count = len(corners)
    confidences = np.ones(count) if scores is None else np.asarray(scores, dtype=float).ravel()
    names = repeat(None, count) if labels is None else map(str, labels)
    return [
        Detection(Box(left, top, right - left, bottom - top), score, name)
        for (left, top, right, bottom), score, name in zip(
            corners.tolist(), confidences.tolist(), names, strict=True
        )
    ]


def detection_values(given: Any) -> list[Detection]:
    """Any detections that `Tracker.update` takes, as `Detection` values."""
    columns = read_columns(given)
    return list(given) if columns is None else detections_from_xyxy(*columns)


def image_bytes(image: Image, lossless: bool) -> bytes:
    """Files and bytes as they are; an array (grey, BGR or BGRA) as JPEG, or losslessly as BMP."""
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if isinstance(image, str | os.PathLike):
        return Path(image).read_bytes()
    if not isinstance(image, np.ndarray):
        raise TypeError(f"An image is an array, bytes or a path, not {type(image).__name__}")
    channels = math.prod(image.shape[2:])
    if image.dtype != np.uint8 or image.ndim < 2 or channels not in (1, 3, 4) or not image.size:
        raise ValueError(
            "An image array is uint8, with the shape (height, width, 3) in BGR order or "
            f"(height, width) for grey; this one is {image.dtype} with the shape {image.shape}"
        )
    height, width = image.shape[:2]
    colours = np.broadcast_to(image.reshape(height, width, channels)[..., :3], (height, width, 3))
    pixels = np.ascontiguousarray(colours)
    if not lossless:
        return bytes(simplejpeg.encode_jpeg(pixels, _JPEG_QUALITY, "BGR", "420"))
    encoded = io.BytesIO()
    PIL.Image.frombuffer("RGB", (width, height), pixels, "raw", "BGR", 0, 1).save(encoded, "BMP")
    return encoded.getvalue()


def object_fields(target: Box | Object) -> dict[str, Any]:
    if isinstance(target, Box):
        return {"box": target}
    if not isinstance(target, Object):
        raise TypeError(f"An object is a Box or an Object, not {type(target).__name__}")
    return given(box=target.box, label=target.label, ref=target.ref, id=target.id)


def timed_objects(
    objects: Sequence[Box | Object] | Mapping[int, Sequence[Box | Object]],
) -> list[dict[str, Any]]:
    by_frame = objects if isinstance(objects, Mapping) else {0: objects}
    return [
        {**object_fields(target), "frame": frame}
        for frame, targets in by_frame.items()
        for target in targets
    ]


def repeatable() -> dict[str, str]:
    """The header under which a request is applied once, however often it is sent."""
    return {"Idempotency-Key": uuid.uuid4().hex}


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def to_json(value: object) -> bytes:
    """Encode dataclasses, NumPy numbers, and the `Zone` and `Line` models."""
    return orjson.dumps(
        value, default=lambda model: model.model_dump(), option=orjson.OPT_SERIALIZE_NUMPY
    )


def json_body(value: object, **headers: str) -> dict[str, Any]:
    return {"content": to_json(value), "headers": {"Content-Type": "application/json", **headers}}


def form_body(pixels: bytes, meta: object, **headers: str) -> dict[str, Any]:
    """A multipart body in one piece: httpx would write many, each of which wakes the server."""
    form = httpx.Request("POST", "", files={"meta": (None, to_json(meta)), "image": pixels})
    headers["Content-Type"] = form.headers["Content-Type"]
    return {"content": form.read(), "headers": headers}
