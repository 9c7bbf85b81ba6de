"""Applies a file's settings to a session without undoing what was edited elsewhere."""

from collections.abc import Mapping
from typing import Any

_SHAPES = "lines", "zones"

Settings = Mapping[str, Any]


def changes(
    wanted: Settings, applied: Settings | None, current: Settings, defaults: Settings
) -> dict[str, Any]:
    """The settings to patch, by a three-way merge in which lines and zones go by their names.

    What the file changed since it was last `applied` wins, and the rest of `current` stays. If
    `applied` is not known, no shape of the session's is replaced.
    """
    merged = {}
    for name in {*wanted, *(applied or ())} & current.keys():
        value = wanted.get(name, defaults[name])
        if name in _SHAPES:
            before = None if applied is None else applied.get(name, [])
            merged[name] = _merged_shapes(value, before, current[name])
        elif applied is None or name not in applied or value != applied[name]:
            merged[name] = value
    return {name: value for name, value in merged.items() if value != current[name]}


def _merged_shapes(wanted: list[Any], applied: list[Any] | None, current: list[Any]) -> list[Any]:
    shapes, new = _by_name(current), _by_name(wanted)
    if applied is None:
        return [*current, *(new[name] for name in new if name not in shapes)]
    old = _by_name(applied)
    shapes |= {name: new[name] for name in new if not _is_same(new[name], old.get(name))}
    return [shapes[name] for name in shapes if name in new or name not in old]


def _is_same(new: Settings, old: Settings | None) -> bool:
    """A field that a later release has added to shapes is no change in the file."""
    return old is not None and all(new.get(name) == old[name] for name in old)


def _by_name(shapes: list[Any]) -> dict[str, Any]:
    return {shape["name"]: shape for shape in shapes}
