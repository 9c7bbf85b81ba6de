import gzip
from dataclasses import fields

import orjson
import pytest

from tests.tracker import stored
from tests.tracker.stage import DOOR, SIZE, YARD, busy_frame, detected, in_view, person, picture
from tracker_core import Object, Settings, StateError, Tracker, is_appearance
from tracker_core.engines.registry import ENGINE_NAMES
from tracker_core.storage.names import COLUMNS, FIELDS
from tracker_core.storage.parts import FORMAT_VERSION, split


@pytest.mark.parametrize("engine", ENGINE_NAMES)
def test_a_restore_after_every_frame_changes_nothing(engine, weights):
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


@pytest.fixture
def weights(engine, request, monkeypatch):
    if engine == "neural":
        monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(request.getfixturevalue("shared") / "models"))


def released(version, engine):
    return gzip.decompress(stored.path(version, engine).read_bytes())


@pytest.mark.parametrize("engine", ENGINE_NAMES)
@pytest.mark.parametrize("version", stored.RELEASED_VERSIONS)
def test_released_state_opens_whole_and_carries_on(version, engine, weights):
    tracker = Tracker.from_bytes(released(version, engine))
    assert (tracker.last_frame, tracker.settings.engine) == (stored.FRAMES - 1, engine)
    assert tracker.counts["lines"]["door"]["labels"]["person"] == {"in": 0, "out": 1}
    assert [row.first_frame for row in tracker.summaries()] == [0, 0, {1: 1, 2: 4}[version]]
    old, new = split(released(version, engine)), tracker.to_parts()
    assert all(new[name] == old[name] for name in old if name.startswith("looks/"))
    unused = {"models/1/first_filter"}
    assert {name for name in old if name.startswith("models/1/")} - unused <= set(new)
    for frame in range(stored.FRAMES, stored.FRAMES + 6):
        result = tracker.update(**busy_frame(frame))
    assert [track.label for track in result.tracks] == [None, "person", "motion"]
    truth = person(100 + 3 * frame), person(200 - 3 * frame, 100), person(20 + 4 * frame, 180)
    assert all(in_view(result)[who + 1].overlap(box) > 0.6 for who, box in enumerate(truth))


def test_every_field_has_a_stored_name():
    for kind, names in FIELDS.items():
        assert sorted(names.values()) == sorted(field.name for field in fields(kind) if field.init)
    for kind, names in COLUMNS.items():
        assert sorted(names.values()) == sorted(kind.names)


@pytest.mark.parametrize(
    "part, path",
    [("session", []), ("session", ["clock"]), ("tracks/1", []), ("tracks/1", ["box"])],
)
def test_an_unknown_or_a_missing_name_is_refused(part, path):
    tracker = Tracker()
    tracker.update(**busy_frame(0))
    parts = tracker.to_parts()

    def edited(change):
        whole = inner = orjson.loads(parts[part])
        for name in path:
            inner = inner[name]
        change(inner)
        return {**parts, part: orjson.dumps(whole)}

    Tracker.from_parts(edited(lambda names: None))
    for change in dict.popitem, lambda names: names.update(extra=1):
        with pytest.raises(StateError):
            Tracker.from_parts(edited(change))


@pytest.mark.parametrize("age", [None, 4, 26])
def test_tracks_keep_their_ids_with_stale_or_no_appearance(age):
    tracker, appearance = Tracker(detector="motion"), {}
    for frame in range(28):
        tracker.update(**busy_frame(frame))
        if age and frame == 27 - age:
            appearance = {k: v for k, v in tracker.to_parts().items() if is_appearance(k)}
    essential = {k: v for k, v in tracker.to_parts().items() if not is_appearance(k)}
    restored = Tracker.from_parts(essential | appearance, stale_appearance=True)
    assert (restored.tracks, restored.counts) == (tracker.tracks, tracker.counts)
    for frame in range(28, 34):
        seen = in_view(restored.update(**busy_frame(frame)))
    assert seen[1].overlap(person(100 + 3 * frame)) > 0.6
    assert seen[2].overlap(person(200 - 3 * frame, 100)) > 0.6


def test_stale_appearance_does_not_undo_a_correction():
    tracker, left, right = Tracker(), person(60), person(220)
    tracker.update(picture(left, right), [left])
    appearance = {k: v for k, v in tracker.to_parts().items() if is_appearance(k)}
    tracker.update(picture(left, right), [Object(right, id=1)])
    essential = {k: v for k, v in tracker.to_parts().items() if not is_appearance(k)}
    restored = Tracker.from_parts(essential | appearance, stale_appearance=True)
    for _ in range(10):
        result = restored.update(picture(left, right))
    assert in_view(result)[1].overlap(right) > 0.8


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


def test_tracks_of_an_engine_whose_weights_are_gone_carry_on(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(shared / "models"))
    tracker, box = Tracker(engine="neural"), person(100)
    tracker.update(picture(box), [box])
    tracker.configure(Settings())
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path))
    restored = Tracker.from_bytes(tracker.to_bytes())
    assert in_view(restored.update(picture(box)))[1].overlap(box) > 0.8
