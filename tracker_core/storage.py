"""The stored form of a session: named parts of JSON or raw arrays, and never pickle.

| Part | Holds |
|---|---|
| `format` | The version, in decimal |
| `settings`, `ledger`, `tallies` | JSON |
| `arrays` | The names of the remaining parts, as JSON |
| `tracks/NAME`, `models/KEY/NAME`, `looks/KEY/NAME`, `camera/NAME`, `background/NAME` | An array |

An array is a line with its type and shape, then its bytes.
"""

import struct
import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import TypeAdapter

from tracker_core.arrays import Arrays
from tracker_core.engines.registry import restore_model, save_model
from tracker_core.errors import StateError
from tracker_core.settings import Settings
from tracker_core.state import Ledger, State, Tallies

FORMAT_VERSION = 1

_MAGIC = b"KEEPSIGHT"
_LENGTHS = struct.Struct("<HI")
_CHECKSUM_BYTES = 4
_LEDGER = TypeAdapter(Ledger)
_TALLIES = TypeAdapter(Tallies)


def to_parts(settings: bytes, state: State) -> dict[str, bytes]:
    """A part keeps its bytes for as long as what it holds is unchanged. `settings` is JSON."""
    arrays = {
        f"{group}/{name}": _header(array.dtype, array.shape) + array.tobytes()
        for group, members in _groups(state)
        for name, array in members.items()
        if name[0] != "_"
    }
    return {
        "format": b"%d" % FORMAT_VERSION,
        "settings": settings,
        "ledger": orjson.dumps(state.ledger),
        "tallies": orjson.dumps(state.tallies),
        "arrays": orjson.dumps(sorted(arrays)),
        **arrays,
    }


def from_parts(parts: Mapping[str, bytes]) -> tuple[Settings, State]:
    """The inverse of `to_parts`."""
    try:
        version = int(parts["format"])
        if version <= FORMAT_VERSION:
            return Settings.model_validate_json(parts["settings"]), _read_state(parts)
    except (LookupError, TypeError, ValueError) as error:
        raise StateError(f"The saved state is damaged or incomplete: {error!r}") from error
    raise StateError(
        f"The saved state has format {version}, and this release reads up to {FORMAT_VERSION}: "
        "upgrade Keepsight."
    )


def join(parts: Mapping[str, bytes]) -> bytes:
    """All parts as one string of bytes, under a checksum."""
    pieces = [_MAGIC]
    for name, part in sorted(parts.items()):
        encoded = name.encode()
        pieces += _LENGTHS.pack(len(encoded), len(part)), encoded, part
    body = b"".join(pieces)
    return body + _checksum(body)


def split(data: bytes) -> dict[str, bytes]:
    """The inverse of `join`."""
    body = bytes(data[:-_CHECKSUM_BYTES])
    if not body.startswith(_MAGIC):
        raise StateError("These bytes are not a tracker's saved state.")
    if _checksum(body) != data[-_CHECKSUM_BYTES:]:
        raise StateError("The saved state is damaged or cut short: its checksum is wrong.")
    parts, end = {}, len(_MAGIC)
    while end + _LENGTHS.size <= len(body):
        name_length, length = _LENGTHS.unpack_from(body, end)
        start = end + _LENGTHS.size + name_length
        end = start + length
        parts[body[start - name_length : start].decode(errors="replace")] = body[start:end]
    return parts


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES, "little")


def _groups(state: State) -> Iterator[tuple[str, Arrays]]:
    yield from ((f"models/{key}", save_model(model)) for key, model in state.models.items())
    yield from ((f"looks/{key}", arrays) for key, arrays in state.looks.items())
    yield "tracks", {"table": state.table, "habits": state.habits}
    yield "camera", state.camera
    yield "background", state.background


def _read_state(parts: Mapping[str, bytes]) -> State:
    state = State(_LEDGER.validate_json(parts["ledger"]), _TALLIES.validate_json(parts["tallies"]))
    of_tracks = {"models": state.models, "looks": state.looks}
    of_scene = {"tracks": {}, "camera": state.camera, "background": state.background}
    for path in orjson.loads(parts["arrays"]):
        group, name = path.split("/", 1)
        if group in of_tracks:
            key, name = name.split("/", 1)
            arrays = of_tracks[group].setdefault(int(key), {})
        else:
            arrays = of_scene[group]
        arrays[name] = _read_array(parts[path])
    for record in state.ledger.records:
        if record.engine:
            engine, options = orjson.loads(record.engine)
            state.models[record.key] = restore_model(engine, options, state.models[record.key])
    state.table, state.habits = of_scene["tracks"]["table"], of_scene["tracks"]["habits"]
    return state


@lru_cache(maxsize=1024)
def _header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    return orjson.dumps([dtype.str, shape]) + b"\n"


def _read_array(part: bytes) -> NDArray[Any]:
    start = part.index(b"\n") + 1
    dtype, shape = orjson.loads(part[:start])
    # The copy is aligned and writable; vectorised sums can differ on arrays that are not aligned.
    return np.frombuffer(part, dtype, offset=start).reshape(shape).copy()
