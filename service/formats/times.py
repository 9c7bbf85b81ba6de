"""Times as users type them: seconds, or ISO 8601 dates and times."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tracker_core import InvalidInputError

# An address that is typed by hand turns the plus of an offset into a space.
_LOST_PLUS = re.compile(r"(:[0-9]{2}(?:\.[0-9]+)?) ([0-9]{2}(?::?[0-9]{2})?)$")
_LATEST = 1e15


def read_time(text: str, zone: ZoneInfo | None, day_ends: bool = False) -> float:
    """A Unix time. A date or a time without an offset is one of `zone`, or of UTC.

    A date means its first instant or, with `day_ends`, its last.
    """
    text = text.strip()
    with suppress(ValueError):
        if abs(seconds := float(text)) <= _LATEST:
            return seconds
    with suppress(ValueError, OverflowError):
        day = date.fromisoformat(text) + timedelta(days=day_ends)
        midnight = datetime.combine(day, time(), zone or UTC).timestamp()
        return math.nextafter(midnight, -math.inf) if day_ends else midnight
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+\2", text))
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone or UTC)).timestamp()
    raise InvalidInputError(
        f"{text[:40]!r} is not a time. Give seconds, a date such as 2026-03-29, "
        "or a time such as 2026-03-29T08:00."
    )
