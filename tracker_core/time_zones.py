"""Time zones, and times on their clocks."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from tracker_core.errors import InvalidInputError

BEYOND_THE_CALENDAR = OverflowError, ValueError, OSError
"""What `datetime` raises for a timestamp outside the years 1 to 9999."""


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except LookupError, ValueError, OSError:
        raise InvalidInputError(
            f"{name!r} is not an IANA time zone, such as Europe/Paris."
        ) from None


def local_time(timestamp: int, zone: ZoneInfo | None) -> str:
    """A time in ISO 8601 with its offset or, beyond the calendar, as the plain number."""
    try:
        return datetime.fromtimestamp(timestamp, zone or UTC).isoformat()
    except BEYOND_THE_CALENDAR:
        return str(timestamp)
