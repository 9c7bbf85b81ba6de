"""The map from a model's fields to the names under which its arrays are stored.

A stored name is part of the saved format, and a field's name is not, so a field may be renamed
freely. A field that is neither `stored_as` nor `nested` is a cache: it is not saved, so its owner
must be able to derive it again, bit for bit, from the others.
"""

from dataclasses import field, fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, cast

from tracker_core.arrays import Arrays

Model = TypeVar("Model")


def stored_as(name: str) -> Any:
    """A dataclass field that holds an array, which is saved under `name`."""
    return field(metadata={"name": name})


def nested(kind: type) -> Any:
    """A dataclass field that holds another model, whose arrays are saved beside its owner's."""
    return field(metadata={"kind": kind})


def to_arrays(model: Any) -> Arrays:
    """The arrays of a model by their stored names. They are not copied."""
    return {name: read(model) for name, read in _readers(model.__class__).items()}


def from_arrays(kind: type[Model], arrays: Arrays) -> Model:
    """The inverse of `to_arrays`. Raises `ValueError` if a name is missing or unknown."""
    check_names(kind.__name__, set(arrays), set(_paths(kind)))
    return cast(Model, _build(kind, arrays))


def check_names(owner: str, found: set[str], expected: set[str]) -> None:
    """Raise `ValueError` unless the stored names that were `found` are just those `expected`."""
    if found != expected:
        missing, unknown = sorted(expected - found), sorted(found - expected)
        raise ValueError(f"{owner} lacks {missing} and has the unknown names {unknown}")


def _build(kind: Any, arrays: Arrays) -> Any:
    values = {}
    for one in fields(kind):
        if "name" in one.metadata:
            values[one.name] = arrays[one.metadata["name"]]
        elif "kind" in one.metadata:
            values[one.name] = _build(one.metadata["kind"], arrays)
    return kind(**values)


def _paths(kind: Any) -> dict[str, str]:
    """The dotted path of the field behind each stored name."""
    paths = {}
    for one in fields(kind):
        if "name" in one.metadata:
            paths[one.metadata["name"]] = one.name
        elif "kind" in one.metadata:
            inner = _paths(one.metadata["kind"])
            paths |= {name: f"{one.name}.{path}" for name, path in inner.items()}
    return paths


@cache
def _readers(kind: Any) -> "dict[str, attrgetter[Any]]":
    return {name: attrgetter(path) for name, path in _paths(kind).items()}
