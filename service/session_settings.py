"""A session's settings: the tracker's, and those that only the service acts on.

The API's bodies derive from these, and the client and the command line pass any name through.
"""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, ValidationError

from service.store_errors import NewerFormatError
from tracker_core import Settings

LONGEST_SESSION_ID = 128


class SessionSettings(Settings):
    """How a session tracks, and how the service keeps it."""

    ttl: float | None = Field(default=None, gt=0, le=1e10)
    """Seconds without a frame, an edit or a job, after which the session is deleted."""
    snapshot: bool = True
    """Whether the latest live frame is kept in memory for a minute, to be served as a snapshot."""


_DEFAULTS = SessionSettings().model_dump(mode="json")
_ALWAYS_STORED = (
    "engine",
    "engine_options",
    "fps",
    "forget_after",
    "detector",
    "zones",
    "lines",
    "ttl",
)
"""The settings that every release knows."""


def to_stored(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings without the later additions that are at their default, at any depth.

    A process of an earlier release can then still serve a session that uses nothing new.
    """
    changed = SessionSettings.model_validate(settings).model_dump(
        mode="json", exclude_defaults=True
    )
    return {name: _DEFAULTS[name] for name in _ALWAYS_STORED} | changed


def with_defaults(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored settings, with the default of each one that they leave out, at any depth."""
    try:
        return SessionSettings.model_validate(stored).model_dump(mode="json")
    except ValidationError:  # Those of a later release can be shown, though not used.
        return _DEFAULTS | dict(stored)


def check_known(stored: Mapping[str, Any]) -> None:
    """Raise if stored settings use something that a later release added."""
    try:
        SessionSettings.model_validate(stored)
    except ValidationError as error:
        name = ".".join(map(str, error.errors()[0]["loc"]))
        raise NewerFormatError(f"this session's setting {name!r}") from error


def tracker_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The tracker's share of a session's settings."""
    return {name: value for name, value in settings.items() if name in Settings.model_fields}


def check_session_id(name: str) -> str:
    fits = 0 < len(name) <= LONGEST_SESSION_ID and name.isprintable()
    if not fits or name in (".", "..") or "/" in name:
        raise ValueError(
            f"an id must fit a URL: 1 to {LONGEST_SESSION_ID} characters, no slashes or control "
            "characters, and not dots alone"
        )
    return name
