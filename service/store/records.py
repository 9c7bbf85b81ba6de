"""The names under which sessions and jobs are stored, apart from their names in Python.

A format's required names never change. A field that is added within a format gets a name that
starts with `+`, and a default. An older process keeps such a field without reading it, so releases
that share a format can run side by side.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from service.store_errors import DamagedRecordError, NewerFormatError

FORMAT = 2
"""The version of what is stored. Each session and job records the one that wrote it."""

SUMMARIES_PART = "service/summaries"
"""The rows of the current tracks, as JSON. They are stored with the tracker's essential parts."""

_OPTIONAL = "+"


@dataclass(frozen=True)
class Layout:
    """The stored name of each attribute of one kind of record."""

    kind: str
    names: Mapping[str, str]

    def check_format(self, stored: int) -> None:
        if stored > FORMAT:
            raise NewerFormatError(f"this {self.kind} in format {stored}")

    def read(self, stored: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """A record's values by attribute, and by stored name those of later releases."""
        later = {name: stored[name] for name in stored.keys() - self._attributes.keys()}
        unknown = sorted(name for name in later if not name.startswith(_OPTIONAL))
        missing = sorted(self._required - stored.keys())
        if unknown or missing:
            raise DamagedRecordError(
                "invalid_state",
                f"The stored {self.kind} is damaged (unknown fields: {unknown}, missing fields: "
                f"{missing}). Restore a backup, or delete its session.",
            )
        return {self._attributes[name]: stored[name] for name in stored.keys() - later}, later

    @cached_property
    def _attributes(self) -> dict[str, str]:
        return {name: attribute for attribute, name in self.names.items()}

    @cached_property
    def _required(self) -> set[str]:
        return {name for name in self.names.values() if not name.startswith(_OPTIONAL)}


SESSION = Layout(
    "session",
    {
        "format": "format",
        "incarnation": "incarnation",
        "version": "version",
        "settings": "settings",
        "created_at": "created_at",
        "updated_at": "updated_at",
        "last_frame": "last_frame",
        "last_live_frame": "last_live_frame",
        "jobs_made": "jobs_made",
        "tracks_ended": "tracks_ended",
        "tracks": "tracks",
        "occupancy": "occupancy",
        "checkpoint_at": "checkpoint_at",
        "appearance_version": "appearance_version",
        "history_bytes": "history_bytes",
        "warnings": "+warnings",
        "arrivals": "+arrivals",
        "has_people": "+has_people",
        "renames": "+renames",
    },
)

JOB = Layout(
    "job",
    {
        "format": "format",
        "id": "id",
        "owner": "owner",
        "session_id": "session_id",
        "folder": "folder",
        "digest": "digest",
        "objects": "objects",
        "width": "width",
        "height": "height",
        "start_time": "start_time",
        "has_detections": "has_detections",
        "info": "info",
        "edits": "+edits",
        "ids_kept": "+ids_kept",
        "people": "+people",
        "status": "status",
        "frames_done": "frames_done",
        "first_frame": "first_frame",
        "last_timestamp": "last_timestamp",
        "progress": "+progress",
        "frames_skipped": "+frames_skipped",
        "warnings": "+warnings",
        "regions": "regions",
        "error": "error",
        "renders": "renders",
        "created_at": "created_at",
    },
)
