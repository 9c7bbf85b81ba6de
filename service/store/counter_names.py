"""The names under which renamed lines and zones keep their counts.

Years of counts are not rewritten for a new name. Each shown name stands for a stored name, and a
rename swaps two of them, so that no two shown names ever share counts.
"""

from collections.abc import Mapping, Sequence

from tracker_core import Counter

Names = Mapping[str, Mapping[str, str]]
"""Under `lines` and `zones`, a name for each of some names."""
Renames = Sequence[tuple[int, Names]]
"""For each change of names, oldest first: the id of the last event before it, and the new names."""


def stored_names(renames: Renames | None) -> Names:
    """The stored name of each shown name."""
    result: dict[str, dict[str, str]] = {}
    for _, renamed in renames or ():
        for group, changes in renamed.items():
            names = result.setdefault(group, {})
            for old, new in changes.items():
                names[new], names[old] = names.get(old, old), names.get(new, new)
    return result


def as_named_now(counter: Counter, event_id: int, renames: Renames | None) -> Counter:
    """A counter of this event, which has kept the names of its time."""
    for last_event_id, renamed in renames or ():
        if event_id <= last_event_id:
            counter = translate(counter, renamed)
    return counter


def inverse(names: Names) -> Names:
    return {group: {b: a for a, b in pairs.items()} for group, pairs in names.items()}


def translate(counter: Counter, names: Names) -> Counter:
    name = names.get(counter.group, {}).get(counter.name)
    return counter if name is None else counter._replace(name=name)
