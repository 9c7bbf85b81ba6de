import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracker.stage import DOOR, SIZE, YARD
from tracker_core import Box, Detection, Object, Settings, Tracker
from tracker_core.geometry import clip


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


def detect(tracker, boxes):
    """Feed one object's boxes as a detector gives them, cut off at the border. Returns events."""
    events = []
    for box in boxes:
        seen = box and clip(box, *SIZE)
        found = [Detection(seen, 0.9)] if seen and min(seen.width, seen.height) > 12 else []
        events += tracker.update(detections=found, size=SIZE).events
    return [event for event in events if event.line or event.zone]


def upright(x):
    return {"name": f"x={x}", "start": (x, 0), "end": (x, 1), "inside": (int(x < 1), 0.5)}


def level(y):
    return {"name": f"y={y}", "start": (0, y), "end": (1, y), "inside": (0.5, int(y < 1))}


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("step", [2, 7])
@pytest.mark.parametrize("axis", ["across", "down"])
def test_whatever_passes_through_the_picture_crosses_lines_at_its_edges(axis, step, backward):
    places = range(-110, 330, step)[:: -1 if backward else 1]
    boxes = [Box(at, 90, 100, 70) if axis == "across" else Box(90, at, 70, 100) for at in places]
    make = upright if axis == "across" else level
    lines = [make(share) for share in (0, 0.02, 0.1, 0.5, 0.97, 1)]
    events = detect(Tracker(lines=lines), [None, *boxes, *[None] * 25])
    assert sorted(event.line for event in events) == sorted(line["name"] for line in lines)


def test_standing_at_the_edge_or_walking_along_it_crosses_nothing():
    jitter = [Box(frame % 3, 90, 30 + frame % 4, 70) for frame in range(80)]
    along = [Box(0, 90 + frame, 30, 70) for frame in range(40)]
    tracker = Tracker(lines=[upright(0.02)])
    assert detect(tracker, [None, *jitter, *along, *[None] * 30]) == []


def test_going_round_outside_the_picture_crosses_nothing():
    tracker = Tracker(lines=[upright(0.5)])
    leaving = [(x, 120) for x in range(100, 8, -4)]
    assert walk(tracker, [*leaving, *[None] * 30, (300, 120), (290, 120), (270, 120)]) == []


@pytest.mark.parametrize("displaced", [1, 2])
@pytest.mark.parametrize("fps", [7, 25])
def test_displaced_boxes_cause_no_events(fps, displaced):
    lefts = [*range(110, 158, 3), *[157] * 10, *[138] * displaced, *[157] * 10]
    tracker = Tracker(fps=fps, lines=[DOOR], zones=[YARD])
    events = detect(tracker, [Box(left, 72, 24, 48) for left in lefts])
    assert sorted(event.type for event in events) == ["line_crossed", "zone_entered"]


@pytest.mark.parametrize("after", [[157] * 8, [None] * 30])
def test_a_jump_that_nothing_contradicts_counts(after):
    boxes = [left and Box(left, 72, 24, 48) for left in (*[142] * 10, 157, 157, *after)]
    assert [event.direction for event in detect(Tracker(lines=[DOOR]), boxes)] == ["in"]


@given(st.lists(st.tuples(st.sampled_from([100, 200]), st.sampled_from([None, "a", "b"]))))
def test_totals_add_up_however_a_track_is_relabelled(steps):
    tracker = Tracker(fps=1, zones=[{**YARD, "loiter_after": 1}])
    for x, label in steps:
        walk(tracker, [(x, 120)], None)
        tracker.relabel(1, label)
        yard = tracker.counts["zones"]["yard"]
        for row in (yard, *yard["labels"].values()):
            assert row["entered"] - row["left"] == row["occupancy"]
            assert row["loitering"] <= row["entered"]


def test_many_labels_do_not_make_a_crossing_rewrite_the_totals():
    def totals():
        return {part for name, part in tracker.to_parts().items() if name.startswith("totals")}

    tracker, written = Tracker(lines=[DOOR]), []
    walk(tracker, [(140, 120)])
    for plate in range(2000):
        before = totals()
        walk(tracker, [(140 if plate % 2 else 180, 120)], f"plate {plate % 1500}")
        written.append(sum(map(len, totals() - before)))
    assert len(totals()) < 8
    assert sum(written[1500:]) < 1.3 * sum(written[:500])
    door = Tracker.from_bytes(tracker.to_bytes()).counts["lines"]["door"]
    assert (door["in"], door["out"], len(door["labels"])) == (1000, 1000, 1500)
    assert door["labels"]["plate 2"] == {"in": 2, "out": 0}


def test_an_event_has_its_tracks_box():
    (event,) = walk(Tracker(lines=[DOOR]), [(140, 120), (180, 120)])
    assert event.box == Box(168, 72, 24, 48)


def test_labels_that_motion_cannot_give_are_warned_of():
    tracker = Tracker(detector="motion", lines=[{**DOOR, "labels": ["person"]}], zones=[YARD])
    (warning,) = tracker.warnings
    assert warning.code == "labels_under_motion"
    assert "'door'" in warning.detail
    walk(tracker, [(140, 120)])
    assert tracker.warnings == ()
