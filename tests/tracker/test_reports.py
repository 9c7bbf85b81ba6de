from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker_core import Box, Event, HeatMap, InvalidInputError, Object, Periods, Tracker


def at(text, zone):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp()


def crossings(start, end):
    """One each quarter of an hour."""
    times = range(int(start), int(end), 900)
    return [Event(1, "line_crossed", 0, time, 1, None, "door", "in") for time in times]


@pytest.mark.parametrize(
    ("zone", "day", "next_day", "hours"),
    [
        ("Europe/Paris", "2026-03-29", "2026-03-30", 23),
        ("Europe/Paris", "2026-10-25", "2026-10-26", 25),
        ("America/Santiago", "2026-09-06", "2026-09-07", 23),  # It has no midnight.
        ("America/Havana", "2026-11-01", "2026-11-02", 25),  # It has two.
        ("Asia/Kathmandu", "2026-06-01", "2026-06-02", 24),
    ],
)
def test_days_and_hours_follow_the_local_clock(zone, day, next_day, hours):
    start, end = at(day, zone), at(next_day, zone)
    days, by_hour = Periods("day", zone), Periods("hour", zone)
    days.add(crossings(start - 900, end + 900))
    by_hour.add(crossings(start, end))
    assert [one["lines"]["door"]["in"] for one in days.report()] == [1, 4 * hours, 1]
    assert (days.report()[1]["start"], days.report()[1]["end"]) == (start, end)
    assert [one["lines"]["door"]["in"] for one in by_hour.report()] == [4] * hours
    assert {one["local_start"][:10] + one["local_start"][13:19] for one in by_hour.report()} == {
        f"{day}:00:00"
    }


@given(
    st.sampled_from(["Europe/Paris", "America/St_Johns", "America/Santiago", None]),
    st.sampled_from([60, 900, 3600, 7200, 6 * 3600, 86400]),
    st.sampled_from(["2026-03-08", "2026-03-29", "2026-04-04", "2026-10-25", "2026-11-01"]),
)
def test_periods_cover_time_once(zone, seconds, day):
    periods = Periods(seconds, zone)
    times = [at(day, "UTC") + 450 * step for step in range(-40, 300)]
    spans = [periods.bounds(time) for time in times]
    assert all(start <= time < end for time, (start, end) in zip(times, spans, strict=True))
    assert all(one[1] <= other[0] for one, other in pairwise(sorted(set(spans))))


def test_timestamps_beyond_the_calendar_still_have_periods():
    periods = Periods("day", "Europe/Paris")
    periods.add(crossings(1e14, 1e14 + 1))
    assert periods.report()[0]["start"] == 1e14 // 86400 * 86400


@pytest.mark.parametrize("name", ["Mars/Olympus", "../etc/passwd", "Europe", "+01:00"])
def test_an_unknown_time_zone_is_refused(name):
    with pytest.raises(InvalidInputError, match="IANA"):
        Tracker(time_zone=name)


def test_heat_is_the_time_spent_whatever_the_rate_and_without_pauses():
    tracker, heat = Tracker(fps=10, forget_after=1e4), HeatMap()
    times = [*(frame / 10 for frame in range(20)), 2.9, 3.9, 3600, 3600.1]
    for time in times:
        box = Box(0, 0, 20, 15) if time < 2 else Box(620, 400, 40, 80)
        person = Object(box, id=1 if time else None)
        heat.add(
            tracker.update(objects=[person], timestamp=time, size=(640, 480)), tracker.frame_seconds
        )
    assert (heat.seconds[1, 1], heat.seconds[47, 63]) == pytest.approx((2, 2.2))
    assert heat.seconds.sum() == pytest.approx(4.2)
