"""A tracker's parts as the state Redis holds them."""

import numpy as np
import orjson

from service.store.compression import compress, decompress

_SCENE_PARTS = "camera/", "detector/"
_BYTE_ARRAY = b'["|u1",'
"""The start of a part that is a line of JSON with this type and a shape, and then the bytes."""
_COLOURS = 3
_FILTERED = b"F"
"""Marks a picture that was filtered. No Zstandard frame starts with it."""


def pack(name: str, part: bytes) -> bytes:
    """Pictures of the scene hardly compress, so their differences are stored, much as in PNG."""
    if not (name.startswith(_SCENE_PARTS) and part.startswith(_BYTE_ARRAY)):
        return compress(part)
    header, _, data = part.partition(b"\n")
    if len(shape := orjson.loads(header)[1]) not in (2, 3):
        return compress(part)
    planes = np.atleast_3d(np.frombuffer(data, np.uint8).reshape(shape)).T.copy()
    planes[..., 1:] = np.diff(planes)
    colours = planes[:_COLOURS]
    colours[:, 1:] = np.diff(colours, axis=1)
    colours[1:] = np.diff(colours, axis=0)
    return _FILTERED + header + b"\n" + compress(planes.tobytes())


def unpack(packed: bytes) -> bytes:
    if not packed.startswith(_FILTERED):
        return decompress(packed)
    header, _, data = packed.removeprefix(_FILTERED).partition(b"\n")
    shape = (*orjson.loads(header)[1], 1)[2::-1]
    planes = np.frombuffer(decompress(data), np.uint8).reshape(shape).copy()
    planes[:_COLOURS] = planes[:_COLOURS].cumsum(0, np.uint8).cumsum(1, np.uint8)
    return header + b"\n" + planes.cumsum(2, np.uint8).T.tobytes()
