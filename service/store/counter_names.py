"""The names under which renamed lines and zones keep their counts.

Years of counts are not rewritten for a new name. A session records which stored name each shown
name stands for, and a rename swaps two of them, so that no two shown names ever share counts.
"""

from collections.abc import Mapping

from tracker_core import Counter

Names = Mapping[str, Mapping[str, str]]
"""Under `lines` and `zones`, a name for each of some names."""


def after_renames(stored: Names, renamed: Names) -> Names:
    """The stored name of each shown name, once the old names in `renamed` have their new ones."""
    result = {group: dict(names) for group, names in stored.items()}
    for group, changes in renamed.items():
        names = result.setdefault(group, {})
        for old, new in changes.items():
            names[new], names[old] = names.get(old, old), names.get(new, new)
    return result


def inverse(names: Names) -> Names:
    return {group: {b: a for a, b in pairs.items()} for group, pairs in names.items()}


def translate(counter: Counter, names: Names) -> Counter:
    name = names.get(counter.group, {}).get(counter.name)
    return counter if name is None else counter._replace(name=name)
