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
from tracker_core import Periods, Settings, Tracker, is_appearance
from tracker_core.appearance.gallery import Galleries
from tracker_core.networks.embedding import Embedder
from tracker_core.networks.runtime import CompiledNetwork
from tracker_core.people import VISIT, Visits, VisitTable, rank
from tracker_core.people.visits import signed

pytestmark = pytest.mark.usefixtures("installed")
RUN, RESCORE = CompiledNetwork.run, Galleries.rescore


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


def test_people_who_were_kept_apart_are_merged_unless_they_were_seen_together(walkers):
    ann = walkers[0]
    for first, expected in ((walk(ann), walk(ann)), 1), ((walk(ann, ann),), 2):
        tracker = Tracker(**SETTINGS)
        with patch("tracker_core.people.memory.recognise", side_effect=present_person):
            assert play(tracker, *first)[0] == [1, 2]
        (third,), events = play(tracker, walk(ann))
        identified = [(e.track_id, e.person) for e in events if e.type == "person_identified"]
        assert identified == [(3 - third, third)] * (expected == 1) + [(3, third)]
        assert tracker.memory.count_people() == expected


def present_person(visit, *_):
    """In place of `recognise`: nobody is ever joined."""
    return int(visit["person"]) or None


def test_a_person_is_a_stranger_again_after_remember(walkers):
    ann, tracker = walkers[0], Tracker(**SETTINGS | {"remember": 4})
    assert play(tracker, walk(ann), walk(ann, gap=25), walk(ann))[0] == [1, 1, 2]


def test_vehicles_are_never_joined():
    red = car((20, 20, 200))
    people, _ = play(Tracker(**SETTINGS), walk(red, label="vehicle"), walk(red, label="vehicle"))
    assert people == [None, None]


def test_signatures_settle_what_motion_and_hogc_get_wrong(walkers, monkeypatch, tmp_path):
    """Two people swap places, and all other evidence is made to lean toward their old tracks."""
    ann, bob, _ = walkers

    def upper_track():
        tracker = Tracker(fps=FPS)
        play(tracker, walk(ann, bob, frames=12, gap=0))
        image, found = list(walk(bob, ann, frames=13, gap=0))[-1]
        with patch.object(Galleries, "rescore", return_value=np.eye(2) + 5):
            tracks = tracker.update(image, detections=found).tracks
        return next(track.id for track in tracks if track.detection_index == 0)

    assert upper_track() == 2
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path))
    assert upper_track() == 1


def test_drawn_people_are_kept_through_crossings_and_restore_exactly(shared):
    clip = Sequence(shared / "data" / "multi" / PETS)
    tracker, restored = Tracker(fps=clip.fps), None
    first, held = clip.entrances(0), []
    for frame, image in enumerate(islice(clip.images(), 200)):
        result = tracker.update(image, () if frame else first.values())
        assert restored is None or restored.update(image) == result
        restored = Tracker.from_bytes(tracker.to_bytes()) if 28 <= frame < 44 else None
        for track, who in zip(result.tracks, first, strict=False):
            if frame > 150 and frame in clip.paths[who]:
                held.append(track.box.overlap(clip.paths[who][frame]) > 0.5)
    assert {track.label for track in result.tracks} == {None}
    assert np.mean(held) > 0.8


def test_under_remember_a_drawn_box_is_labelled_and_recognised(walkers):
    ann, tracker = walkers[0], Tracker(**SETTINGS)
    play(tracker, walk(ann))
    for frame, (image, found) in enumerate(walk(ann[:1], frames=20, gap=0)):
        tracker.update(image, [] if frame else [found[0].box])
    assert [(row.id, row.label, row.person) for row in tracker.summaries()] == [(2, "person", 1)]


@pytest.mark.parametrize("remember", [0, 3600])
def test_a_restored_tracker_goes_on_exactly(walkers, remember):
    ann, bob, _ = walkers
    steady, restored = (Tracker(**SETTINGS | {"remember": remember}) for _ in range(2))
    for image, found in chain(walk(ann, bob), walk(bob, gap=0)):
        restored = Tracker.from_bytes(restored.to_bytes())
        assert restored.update(image, detections=found) == steady.update(image, detections=found)
    assert restored.to_bytes() == steady.to_bytes()
    assert [row.person for row in restored.summaries()] == [2 if remember else 3]


def signatures_in(tracker):
    """The stored parts that show what somebody looks like to the embedder."""
    return [n for n in tracker.to_parts() if n.startswith(("signatures/", "figures/", "people/v"))]


def test_by_default_a_signature_lasts_as_long_as_its_track(walkers):
    ann, bob, _ = walkers
    tracker = Tracker(fps=FPS, forget_after=1.5)
    assert play(tracker, walk(ann, gap=0))[0] == [1]
    assert signatures_in(tracker) == ["signatures/1"]
    assert is_appearance("signatures/1")
    assert not tracker.memory.pictures
    people, events = play(tracker, walk(frames=0), walk(ann), walk(bob))
    assert (people, signatures_in(tracker)) == ([1, 2, 3], [])
    periods = Periods(3600)
    periods.add(events)
    assert not any("people" in period for period in periods.report())


def test_by_default_a_lost_tracks_person_comes_back_at_another_door(walkers):
    ann, tracker = walkers[0], Tracker(fps=FPS)
    play(tracker, walk(ann))

    def never_the_first_track(galleries, keys, *rest):
        return RESCORE(galleries, keys, *rest) - 99.0 * np.equal(keys, 1)[:, None]

    with patch.object(Galleries, "rescore", never_the_first_track):
        assert play(tracker, walk(None, ann, gap=0))[0] == [1, 1]
    assert [track.id for track in tracker.tracks] == [2]


def test_nothing_is_left_once_remember_is_off(walkers):
    tracker = Tracker(**SETTINGS)
    play(tracker, walk(walkers[0]), walk(walkers[1], gap=0))
    tracker.configure(Settings(fps=FPS))
    assert not signatures_in(tracker)
    assert [row.person for row in tracker.summaries()] == [None]


def test_stale_appearance_brings_back_nobody_who_ended_or_was_forgotten(walkers):
    tracker = Tracker(**SETTINGS)
    play(tracker, walk(*walkers[:2], gap=0))
    stale = {name: part for name, part in tracker.to_parts().items() if is_appearance(name)}
    tracker.end_track(1)
    tracker.memory.forget([2])
    parts = {name: part for name, part in tracker.to_parts().items() if not is_appearance(name)}
    restored = Tracker.from_parts(parts | stale, stale_appearance=True)
    play(restored, walk(None, walkers[1], gap=0))
    assert not {"signatures/1", "signatures/2"} & set(signatures_in(restored))


def test_without_the_weights_results_are_those_without_remember(walkers, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path))
    plain, remembering = Tracker(**SETTINGS | {"remember": 0}), Tracker(**SETTINGS)
    for image, found in walk(walkers[0], gap=0):
        assert remembering.update(image, detections=found) == plain.update(image, detections=found)
    assert [warning.code for warning in remembering.warnings] == ["no_embedder"]
    assert (plain.warnings, signatures_in(plain)) == ((), [])


def test_weights_may_arrive_and_vanish_in_a_session(walkers, monkeypatch, shared, tmp_path):
    frames, tracker = walk(walkers[0][:1], frames=26, gap=0), Tracker(**SETTINGS)
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path))
    assert play(tracker, islice(frames, 5))[0] == [None]
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(shared / "models"))
    assert (play(tracker, islice(frames, 15))[0], tracker.warnings) == ([1], ())

    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(tmp_path))
    restored = Tracker.from_bytes(tracker.to_bytes())
    assert play(restored, frames)[0] == [1]
    assert restored.to_parts()["signatures/1"] == tracker.to_parts()["signatures/1"]
    assert [warning.code for warning in restored.warnings] == ["no_embedder"]


def test_no_network_runs_for_a_calm_drawn_box_nor_the_embedder_for_an_object(walkers):
    def runs(pictures, gap):
        tracker = Tracker(fps=FPS)
        with patch.object(CompiledNetwork, "run", autospec=True, side_effect=RUN) as run:
            for frame, (image, found) in enumerate(walk(pictures, frames=20, gap=gap)):
                tracker.update(image, [] if frame else [found[0].box])
        return [call.args[1].shape[:2] for call in run.call_args_list]

    post, crop = car((20, 20, 200)), Embedder.input_size[::-1]
    assert runs(walkers[0][:1], gap=0) == runs(post, gap=0) == []
    assert crop in runs(walkers[0][:1], gap=10)
    assert runs(post, gap=20) == [(128, 96)] * 2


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
