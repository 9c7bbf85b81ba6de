import csv
from itertools import chain, islice
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.multi.sequences import PETS, Sequence
from service.media.encoding import write_video
from service.media.pictures import Picture
from tests.cli.conftest import keepsight  # noqa: F401
from tests.people.stage import FPS, SETTINGS, car, walk
from tracker_core import Periods, Settings, Tracker
from tracker_core.appearance.gallery import Galleries
from tracker_core.people import VISIT, Visits, VisitTable, rank
from tracker_core.people.visits import signed

pytestmark = pytest.mark.usefixtures("installed")


def play(tracker, *scenes):
    """Each track's person, and all events."""
    rows, events = [], []
    for image, found in chain(*scenes):
        events += tracker.update(image, detections=found).events
        rows += tracker.pop_ended()
    rows += tracker.summaries()
    return [row.person for row in sorted(rows, key=lambda row: row.id)], events


def test_someone_who_comes_back_is_the_same_person_and_a_stranger_is_not(walkers):
    ann, bob, cy = walkers
    scenes = walk(ann[:7]), walk(bob), walk(ann[7:]), walk(cy)
    people, events = play(Tracker(**SETTINGS), *scenes)
    assert people == [1, 2, 1, 3]
    identified = [(e.track_id, e.person) for e in events if e.type == "person_identified"]
    assert identified == list(enumerate(people, 1))
    periods = Periods(14)
    periods.add(events)
    assert [period["people"] for period in periods.report()] == [2, 1]


def test_twins_in_view_at_once_are_two_people(walkers):
    ann = walkers[0]
    people, _ = play(Tracker(**SETTINGS), walk(ann), walk(ann, ann))
    assert sorted(people) == [1, 1, 2]


def test_a_person_is_a_stranger_again_after_remember(walkers):
    ann, tracker = walkers[0], Tracker(**SETTINGS | {"remember": 4})
    assert play(tracker, walk(ann), walk(ann, gap=25), walk(ann))[0] == [1, 1, 2]


def test_vehicles_are_never_joined():
    red = car((20, 20, 200))
    people, _ = play(Tracker(**SETTINGS), walk(red, label="vehicle"), walk(red, label="vehicle"))
    assert people == [None, None]


def test_signatures_settle_what_motion_and_hogc_get_wrong(walkers):
    """Two people swap places, and all other evidence is made to lean toward their old tracks."""
    ann, bob, _ = walkers

    def upper_track(remember):
        tracker = Tracker(fps=FPS, remember=remember)
        play(tracker, walk(ann, bob, frames=12, gap=0))
        image, found = list(walk(bob, ann, frames=13, gap=0))[-1]
        with patch.object(Galleries, "rescore", return_value=np.eye(2) + 5):
            tracks = tracker.update(image, detections=found).tracks
        return next(track.id for track in tracks if track.detection_index == 0)

    assert (upper_track(remember=0), upper_track(remember=60)) == (1, 2)


def test_drawn_people_are_kept_through_crossings_and_restore_exactly(shared):
    clip = Sequence(shared / "data" / "multi" / PETS)
    tracker, restored = Tracker(fps=clip.fps, remember=60), None
    first, held = clip.entrances(0), []
    for frame, image in enumerate(islice(clip.images(), 200)):
        result = tracker.update(image, () if frame else first.values())
        assert restored is None or restored.update(image) == result
        restored = Tracker.from_bytes(tracker.to_bytes()) if 28 <= frame < 44 else None
        for track, who in zip(result.tracks, first, strict=False):
            if frame > 150 and frame in clip.paths[who]:
                held.append(track.box.overlap(clip.paths[who][frame]) > 0.5)
    assert [track.label for track in result.tracks] == ["person"] * 3
    assert np.mean(held) > 0.8


def test_a_restored_tracker_goes_on_exactly(walkers):
    ann, bob, _ = walkers
    steady, restored = Tracker(**SETTINGS), Tracker(**SETTINGS)
    for image, found in chain(walk(ann, bob), walk(bob, gap=0)):
        restored = Tracker.from_bytes(restored.to_bytes())
        assert restored.update(image, detections=found) == steady.update(image, detections=found)
    assert restored.to_bytes() == steady.to_bytes()
    assert [row.person for row in restored.summaries()] == [2]


def test_nothing_is_kept_by_default_or_once_remember_is_off(walkers):
    tracker = Tracker(fps=FPS)
    assert play(tracker, walk(walkers[0], gap=0))[0] == [None]
    assert not [name for name in tracker.to_parts() if name.startswith("people/")]

    tracker = Tracker(**SETTINGS)
    play(tracker, walk(walkers[0]), walk(walkers[1], gap=0))
    tracker.configure(Settings(fps=FPS))
    assert [name for name in tracker.to_parts() if "people/" in name] == ["people/session"]
    assert [row.person for row in tracker.summaries()] == [None]


def test_without_the_weights_results_are_those_without_remember(walkers, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path))
    plain, remembering = Tracker(**SETTINGS | {"remember": 0}), Tracker(**SETTINGS)
    for image, found in walk(walkers[0], gap=0):
        assert remembering.update(image, detections=found) == plain.update(image, detections=found)
    assert [warning.code for warning in remembering.warnings] == ["no_embedder"]


def test_the_command_writes_who_each_track_is(walkers, keepsight, tmp_path):  # noqa: F811
    ann, bob, _ = walkers
    frames = list(chain(walk(ann), walk(bob), walk(ann, frames=3, gap=0)))
    video, found, people = (tmp_path / name for name in ("clip.mp4", "det.csv", "people.csv"))
    write_video(video, (Picture(n, n / FPS, image) for n, (image, _) in enumerate(frames)))
    rows = [
        f"{n},{one.box.x},{one.box.y},{one.box.width},{one.box.height},0.95,person\n"
        for n, (_, detections) in enumerate(frames)
        for one in detections
    ]
    found.write_text("frame,x,y,width,height,score,label\n" + "".join(rows))
    (tmp_path / "settings.json").write_text('{"forget_after": 1.5}')
    options = "--detections", found, "--people", people, "--settings", tmp_path / "settings.json"
    keepsight("track", video, *options, "-o", tmp_path / "tracks.csv")
    assert [row["person"] for row in csv.DictReader(people.read_text().splitlines())] == [
        "1",
        "2",
        "1",
    ]


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 12), st.integers(0, 999))))
def test_a_table_ranks_just_the_latest_visit_of_each_track(changes):
    table, expected = VisitTable(), {}
    for is_removed, track_id, seed in changes:
        if is_removed:
            table.remove([track_id])
            expected.pop(track_id, None)
        else:
            vector = np.random.default_rng(seed).normal(size=256).astype(np.float32)
            visit = signed(vector)
            visit["track_id"], expected[track_id] = track_id, vector / np.linalg.norm(vector)
            table.put(visit)
    query = np.full(256, 1 / 16, np.float32)
    rows = np.frombuffer(table.rows.tobytes(), VISIT)
    matches = rank(signed(query), [Visits(rows, np.ones(len(rows), bool))], 5)
    best = sorted((float(vector @ query) for vector in expected.values()), reverse=True)[:5]
    assert [match.cosine for match in matches] == pytest.approx(best, abs=0.003)
    for match in matches:
        assert match.cosine == pytest.approx(expected[match.visit["track_id"]] @ query, abs=0.003)
