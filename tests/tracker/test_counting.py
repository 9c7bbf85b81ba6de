import pytest

from tests.tracker.stage import DOOR, SIZE, YARD
from tracker_core import Box, Object, Settings, Tracker


def walk(tracker, feet, label="person"):
    """Put track 1's bottom centre at each point, or hide it for None. Returns the events."""
    events = []
    for point in feet:
        known = 1 if tracker.tracks else None
        objects = (
            [Object(Box(point[0] - 12, point[1] - 48, 24, 48), label, id=known)] if point else []
        )
        events += tracker.update(objects=objects, size=SIZE).events
    return [event for event in events if event.line or event.zone]


@pytest.mark.parametrize(
    ("feet", "directions"),
    [
        ([(140, 120), (180, 120), (140, 120)], ["in", "out"]),
        ([(140, 120), (160, 120), (180, 120)], ["in"]),
        ([(140, 120), *[None] * 30, (200, 120)], ["in"]),
        ([(140, 120), *[(157, 120), (163, 120)] * 20, (140, 120)], []),
        ([(140, 120), (140, 220), (180, 220), (180, 120)], []),
        ([(140, 200), (180, 200)], []),
    ],
    ids=["there and back", "step on it", "hidden", "jitter", "round the end", "only the head"],
)
def test_crossings(feet, directions):
    tracker = Tracker(lines=[DOOR])
    assert [event.direction for event in walk(tracker, feet)] == directions
    totals = tracker.counts["lines"]["door"]
    assert (totals["in"], totals["out"]) == (directions.count("in"), directions.count("out"))


def test_a_zone_has_occupancy_dwell_and_loitering():
    tracker = Tracker(fps=1, zones=[{**YARD, "loiter_after": 3}])
    events = walk(tracker, [(100, 120), (200, 120), (159, 120), *[(200, 120)] * 4])
    assert [(event.type, event.frame) for event in events] == [
        ("zone_entered", 1),
        ("loitering", 4),
    ]
    assert tracker.counts["zones"]["yard"]["labels"]["person"]["occupancy"] == 1
    assert [(event.type, event.dwell) for event in walk(tracker, [(100, 120)])] == [
        ("zone_left", 6)
    ]
    totals = {"entered": 1, "left": 1, "loitering": 1, "dwell": 6, "occupancy": 0}
    assert tracker.counts["zones"]["yard"] == {**totals, "labels": {"person": totals}}


def test_a_track_that_vanishes_leaves_its_zone_when_it_was_last_seen():
    events = walk(Tracker(fps=1, zones=[YARD]), [(200, 120)] * 3 + [None] * 5)
    assert [(event.type, event.dwell) for event in events][1:] == [("zone_left", 2)]


def test_regions_count_only_their_labels():
    tracker = Tracker(lines=[{**DOOR, "labels": ["car"]}], zones=[{**YARD, "labels": ["car"]}])
    assert walk(tracker, [(140, 120), (180, 120)]) == []
    assert len(walk(tracker, [(180, 120), (140, 120)], "car")) == 3


def test_totals_outlast_edits_and_a_moved_line_crosses_nobody():
    tracker = Tracker(lines=[DOOR])
    walk(tracker, [(140, 120), (180, 120)])
    tracker.configure(Settings(lines=[{**DOOR, "start": (0.75, 0), "end": (0.75, 1)}]))
    assert walk(tracker, [(180, 120)]) == []
    walk(tracker, [(280, 120)])
    assert tracker.counts["lines"]["door"]["in"] == 2
