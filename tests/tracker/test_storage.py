import gzip

import pytest

from tests.tracker import stored
from tests.tracker.stage import DOOR, SIZE, YARD, busy_frame, detected, in_view, person, picture
from tracker_core import StateError, Tracker
from tracker_core.engines.registry import ENGINE_NAMES
from tracker_core.storage import FORMAT_VERSION


@pytest.mark.parametrize("engine", ENGINE_NAMES)
def test_a_restore_after_every_frame_changes_nothing(engine, request, monkeypatch):
    if engine == "neural":
        monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(request.getfixturevalue("shared") / "models"))
    settings = {"engine": engine, "detector": "motion", "lines": [DOOR], "zones": [YARD]}
    steady, saved, statuses = Tracker(**settings), Tracker(**settings).to_bytes(), set()
    for frame in range(30):
        restored = Tracker.from_bytes(saved)
        result = steady.update(**busy_frame(frame))
        assert restored.update(**busy_frame(frame)) == result
        saved = restored.to_bytes()
        assert saved == steady.to_bytes()
        statuses |= {track.status for track in result.tracks}
    assert {"tracking", "occluded"} <= statuses
    assert {track.label for track in result.tracks} == {None, "person", "motion"}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_state_of_each_format_opens_and_carries_on(version):
    tracker = Tracker.from_bytes(gzip.decompress(stored.path(version).read_bytes()))
    assert tracker.last_frame == stored.FRAMES - 1
    assert tracker.counts["lines"]["door"]["out"] == 1
    for frame in range(stored.FRAMES, stored.FRAMES + 6):
        result = tracker.update(**busy_frame(frame))
    assert [track.label for track in result.tracks] == [None, "person", "motion"]
    truth = person(100 + 3 * frame), person(200 - 3 * frame, 100), person(20 + 4 * frame, 180)
    assert all(in_view(result)[who + 1].overlap(box) > 0.6 for who, box in enumerate(truth))


def test_damaged_and_later_state_is_refused():
    tracker = Tracker()
    tracker.update(**busy_frame(0))
    data, parts = tracker.to_bytes(), tracker.to_parts()
    for bad in b"", b"pickle", data[:-9], data[:99] + bytes([data[99] ^ 1]) + data[100:]:
        with pytest.raises(StateError):
            Tracker.from_bytes(bad)
    for name in parts:
        with pytest.raises(StateError):
            Tracker.from_parts({key: part for key, part in parts.items() if key != name})
    with pytest.raises(StateError, match="upgrade"):
        Tracker.from_parts({**parts, "format": b"%d" % (FORMAT_VERSION + 1)})


@pytest.mark.parametrize("source", ["drawn", "detections", "motion"])
def test_little_of_the_state_changes_in_a_frame(source):
    tracker = Tracker(detector="motion" if source == "motion" else None)
    tracker.update(picture())
    before, written, frames = {}, 0, 100
    for frame in range(frames):
        boxes = person(20 + 2 * frame, 40), person(270 - 2 * frame, 150)
        objects = boxes if source == "drawn" and not frame else ()
        found = detected(*boxes) if source == "detections" else None
        result, parts = tracker.update(picture(*boxes), objects, found), tracker.to_parts()
        written += sum(len(part) for name, part in parts.items() if before.get(name) != part)
        before = parts
    assert len(in_view(result)) == 2
    assert written / frames < (2 + 1) * 16_000


def test_state_stays_flat_over_100_000_frames_of_short_lived_tracks():
    tracker, sizes = Tracker(forget_after=0.4, lines=[DOOR], zones=[YARD]), []
    for frame in range(100_000):
        age = frame % 40
        found = detected(person(110 + 4 * age), label="person") if age < 20 else []
        tracker.update(detections=found, size=SIZE)
        if frame % 10_000 == 1_010:
            sizes.append(len(tracker.to_bytes()))
    assert tracker.counts["lines"]["door"]["in"] == 2_500
    assert max(sizes) < 1.1 * min(sizes)
