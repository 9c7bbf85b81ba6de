"""The videos that can be made of a job, and their names in its record."""

from typing import NamedTuple, Self


class Variant(NamedTuple):
    """A job's video with or without `tracks` drawn, whole or cut to a track or to some frames."""

    tracks: bool
    track: int | None = None
    first: int | None = None
    last: int | None = None

    @classmethod
    def parse(cls, name: str) -> Self:
        kind, *cut = name.split("-")
        return cls(kind == "tracks", *(int(number) if number else None for number in cut))

    @property
    def is_cut(self) -> bool:
        return self[1:] != (None, None, None)

    @property
    def name(self) -> str:
        cut = ("" if number is None else str(number) for number in self[1:] if self.is_cut)
        return "-".join(["tracks" if self.tracks else "plain", *cut])
