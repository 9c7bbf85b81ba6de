"""Values, records and arrays as bytes, under their stored names. Readers raise `ValueError`."""

from functools import cache, lru_cache
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import orjson
from numpy.typing import NDArray

from tracker_core.arrays import Record, Records
from tracker_core.storage.names import COLUMNS, FIELDS
from tracker_core.stored import check_names

_GETTERS = {kind: attrgetter(*names.values()) for kind, names in FIELDS.items()}
_hints = cache(get_type_hints)


def write_json(value: object) -> bytes:
    """JSON in which dataclasses and records are objects with their stored names."""
    return orjson.dumps(value, _by_stored_names, orjson.OPT_PASSTHROUGH_DATACLASS)


def read_value(kind: Any, plain: Any) -> Any:
    """The value of type `kind` that parsed JSON stands for."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (UnionType, Union):
        if plain is None and NoneType in arguments:
            return None
        return read_value(type(plain) if type(plain) in arguments else arguments[0], plain)
    if origin is list:
        return [read_value(arguments[0], item) for item in plain]
    if origin is tuple:
        return tuple(read_value(*pair) for pair in zip(arguments, plain, strict=True))
    if origin is dict:
        return {key: read_value(arguments[1], item) for key, item in dict(plain).items()}
    if kind in FIELDS:
        names, hints = FIELDS[kind], _hints(kind)
        check_names(kind.__name__, set(plain), set(names))
        return kind(
            **{field: read_value(hints[field], plain[name]) for name, field in names.items()}
        )
    if plain in arguments if origin is Literal else isinstance(plain, int | kind):
        return plain
    raise ValueError(f"{plain!r} is no {kind}")


def read_record(kind: np.dtype[np.void], plain: dict[str, float]) -> Record:
    """The record that a parsed JSON object stands for."""
    check_names("A record", set(plain), set(COLUMNS[kind]))
    record: Record = np.zeros(1, kind)[0]
    for name, field in COLUMNS[kind].items():
        record[field] = plain[name]
    return record


@cache
def write_columns(kind: np.dtype[np.void]) -> bytes:
    """The stored name and the type of each field of raw records, in order, as JSON."""
    names = {field: name for name, field in COLUMNS[kind].items()}
    return orjson.dumps([(names[field], kind[field].str) for field in kind.names or ()])


def read_records(kind: np.dtype[np.void], columns: bytes, raw: bytes) -> Records:
    """Raw records, whose fields `columns` describes, as records of this `kind`."""
    stored = np.frombuffer(raw, [tuple(column) for column in orjson.loads(columns)])
    check_names("A record", set(stored.dtype.names or ()), set(COLUMNS[kind]))
    records = np.zeros(len(stored), kind)
    for name, field in COLUMNS[kind].items():
        records[field] = stored[name]
    return records


def write_array(array: NDArray[Any]) -> bytes:
    return _header(array.dtype, array.shape) + array.tobytes()


def read_array(part: bytes) -> NDArray[Any]:
    start = part.index(b"\n") + 1
    dtype, shape = orjson.loads(part[:start])
    # The copy is aligned and writable; vectorised sums can differ on arrays that are not aligned.
    return np.frombuffer(part, dtype, offset=start).reshape(shape).copy()


def _by_stored_names(value: Any) -> dict[str, Any]:
    if (kind := type(value)) is np.void:
        return {name: float(value[field]) for name, field in COLUMNS[value.dtype].items()}
    return dict(zip(FIELDS[kind], _GETTERS[kind](value), strict=True))


@lru_cache(maxsize=1024)
def _header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    return orjson.dumps([dtype.str, shape]) + b"\n"
