"""The report of `keepsight track --people`: a row for each track, with who it is."""

import csv
import io
from pathlib import Path
from typing import Any

import orjson

from service.cli.downloads import fetch_missing
from service.formats.exports import text_cell
from service.media.pictures import Picture
from tracker_core import FrameResult, Tracker, TrackSummary, networks

_DAY = 86_400


def with_remembering(settings: dict[str, Any], wanted: bool) -> dict[str, Any]:
    """Settings that remember for a day if people are `wanted`. Fetches the embedder if of use."""
    settings = (
        settings | {"remember": _DAY} if wanted and not settings.get("remember") else settings
    )
    if settings.get("remember") or settings.get("detector") == networks.PEOPLE_VEHICLES.name:
        failure = fetch_missing([networks.PERSON_EMBEDDER.name])
        if wanted and failure:
            raise failure
        if wanted:
            networks.require_weights(networks.PERSON_EMBEDDER.name)
    return settings


class PeopleReport:
    """Tracks' summaries, as CSV or JSON by the suffix."""

    def __init__(self, path: Path, tracker: Tracker) -> None:
        self.path, self._tracker = path, tracker
        self._ended: list[TrackSummary] = []

    def add(self, picture: Picture, result: FrameResult) -> None:
        self._ended += self._tracker.pop_ended()

    def content(self) -> bytes:
        self._ended += self._tracker.pop_ended()
        rows = sorted([*self._ended, *self._tracker.summaries()], key=lambda row: row.id)
        rows = list(map(self._tracker.memory.with_person, rows))  # People may have been merged.
        if self.path.suffix.lower() == ".json":
            return orjson.dumps(rows)
        text = io.StringIO()
        writer = csv.writer(text)
        span = "first_frame", "last_frame", "first_timestamp", "last_timestamp"
        writer.writerow(["track_id", "person", "label", *span])
        for row in rows:
            times = (round(getattr(row, name), 6) for name in span)
            writer.writerow([row.id, row.person, text_cell(row.label), *times])
        return text.getvalue().encode()
