from zoneinfo import ZoneInfo

import pytest

from service.formats.counts import counts_csv
from service.formats.times import read_time
from tracker_core import Event, InvalidInputError, Periods

PARIS = ZoneInfo("Europe/Paris")
MIDNIGHT = 1774738800  # 29 March 2026 in Paris, a day of 23 hours.


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        (str(MIDNIGHT), 0),
        ("2026-03-29", 0),
        ("2026-03-29T03:00", 2),
        ("2026-03-29 03:00:00", 2),
        ("2026-03-29T03:00Z", 4),
        ("2026-03-29T03:00+01:00", 3),
        ("2026-03-29T03:00 01:00", 3),
    ],
)
def test_times_are_read_in_the_zone(text, hours):
    assert read_time(text, PARIS) == MIDNIGHT + 3600 * hours


def test_a_date_can_mean_its_last_instant():
    assert read_time("2026-03-29", PARIS, day_ends=True) // 1 == MIDNIGHT + 23 * 3600 - 1


@pytest.mark.parametrize("text", ["01/02/2026", "nan", "1e300", "2026-02-30", "", "9999-12-32"])
def test_other_text_is_refused(text):
    with pytest.raises(InvalidInputError, match="such as 2026-03-29"):
        read_time(text, PARIS)


def test_rows_of_counts_can_be_summed_and_stay_text():
    periods = Periods("hour", "Europe/Paris")
    periods.add(
        Event(1, "line_crossed", 0, MIDNIGHT + 3700, 1, label, "=door", "in")
        for label in (None, "car", "car", "@bus")
    )
    span = "2026-03-29T01:00:00+01:00,2026-03-29T03:00:00+02:00"
    assert counts_csv(periods.report(zones=["yard"])).decode().splitlines() == [
        "start,end,kind,name,label,in,out,entered,left,loitering,dwell",
        f"{span},line,'=door,,1,0,,,,",
        f"{span},line,'=door,'@bus,1,0,,,,",
        f"{span},line,'=door,car,2,0,,,,",
        f"{span},zone,yard,,,,0,0,0,0.0",
    ]
