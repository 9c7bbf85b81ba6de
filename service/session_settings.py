"""A session's settings: the tracker's, and those that only the service acts on.

The API's bodies derive from these, and the client and the command line pass any name through.
"""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from tracker_core import Settings


class SessionSettings(Settings):
    """How a session tracks, and how the service keeps it."""

    ttl: float | None = Field(default=None, gt=0, le=1e10)
    """Seconds without a frame, an edit or a job, after which the session is deleted."""


_DEFAULTS = SessionSettings().model_dump(mode="json")


def with_defaults(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored settings, with the default of each one that was added since they were stored."""
    return _DEFAULTS | dict(stored)


def tracker_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The tracker's share of a session's settings."""
    return {name: value for name, value in settings.items() if name in Settings.model_fields}
