"""The map from a model's fields to the names under which its arrays are stored.

A stored name is part of the saved format, and a field's name is not, so a field may be renamed
freely. A field that is declared in any other way is a cache: it is not saved, so its owner
must be able to derive it again, bit for bit, from the others.
"""

from dataclasses import field, fields
from functools import cache
from typing import Any, NamedTuple, cast

from tracker_core.arrays import Arrays


class _Entry(NamedTuple):
    name: str = ""
    kind: type | None = None
    optional: bool = False
    numbered: bool = False


def stored_as(name: str, optional: bool = False) -> Any:
    """A dataclass field that holds an array, saved as `name`. An `optional` may be None."""
    return field(metadata={"stored": _Entry(name, optional=optional)})


def stored_each(prefix: str) -> Any:
    """A dataclass field that holds a list of arrays, each saved as `prefix` and its index."""
    return field(metadata={"stored": _Entry(prefix, numbered=True)})


def nested(kind: type, optional: bool = False) -> Any:
    """A dataclass field that holds a model, saved beside its owner. An `optional` may be None."""
    return field(metadata={"stored": _Entry(kind=kind, optional=optional)})


def to_arrays(model: Any) -> Arrays:
    """The arrays of a model by their stored names. They are not copied."""
    arrays: Arrays = {}
    for attribute, entry in _entries(model.__class__):
        value = getattr(model, attribute)
        if value is None:
            continue
        if entry.kind:
            arrays |= to_arrays(value)
        elif entry.numbered:
            arrays |= {f"{entry.name}{index}": array for index, array in enumerate(value)}
        else:
            arrays[entry.name] = value
    return arrays


def from_arrays[Model](kind: type[Model], arrays: Arrays) -> Model:
    """The inverse of `to_arrays`. Raises `ValueError` if a name is missing or unknown."""
    check_names(kind.__name__, set(arrays), _expected_names(kind, arrays))
    return cast(Model, _build(kind, arrays))


def check_names(owner: str, found: set[str], expected: set[str]) -> None:
    """Raise `ValueError` unless the stored names that were `found` are just those `expected`."""
    if found != expected:
        missing, unknown = sorted(expected - found), sorted(found - expected)
        raise ValueError(f"{owner} lacks {missing} and has the unknown names {unknown}")


def _build(kind: Any, arrays: Arrays) -> Any:
    values: dict[str, Any] = {}
    for attribute, entry in _entries(kind):
        names = _names(entry, arrays)
        if not names:
            values[attribute] = None
        elif entry.kind:
            values[attribute] = _build(entry.kind, arrays)
        else:
            found = [arrays[name] for name in names]
            values[attribute] = found if entry.numbered else found[0]
    return kind(**values)


def _expected_names(kind: Any, arrays: Arrays) -> set[str]:
    return {name for _, entry in _entries(kind) for name in _names(entry, arrays)}


def _names(entry: _Entry, arrays: Arrays) -> list[str]:
    """The names that one field needs from `arrays`: none, if it is optional and wholly absent."""
    if entry.kind:
        names = list(_expected_names(entry.kind, arrays))
    elif entry.numbered:
        count = sum(name.startswith(entry.name) for name in arrays)
        names = [f"{entry.name}{index}" for index in range(max(count, 1))]
    else:
        names = [entry.name]
    return [] if entry.optional and arrays.keys().isdisjoint(names) else names


@cache
def _entries(kind: Any) -> list[tuple[str, _Entry]]:
    return [(one.name, one.metadata["stored"]) for one in fields(kind) if "stored" in one.metadata]
