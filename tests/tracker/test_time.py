import numpy as np
import pytest

from tests.tracker.stage import SIZE, detected, happenings, in_view, person, picture
from tracker_core import Box, Tracker


def at(tracker, timestamp, *boxes, **arguments):
    return tracker.update(detections=detected(*boxes), timestamp=timestamp, size=SIZE, **arguments)


@pytest.mark.parametrize("gaps", [(0.04,), (0.5,), (0.02, 0.3, 0.05, 0.0, 0.6)])
def test_prediction_goes_by_seconds(gaps):
    tracker, now = Tracker(), 0.0
    while now < 5:
        result = at(tracker, now, person(10 + 40 * now))
        now += gaps[result.frame % len(gaps)]
    [track] = result.tracks
    assert (track.id, track.velocity.x) == (1, pytest.approx(40, abs=3))
    [track] = at(tracker, result.timestamp + 0.5).tracks
    assert track.status == "occluded"
    assert track.box.x == pytest.approx(10 + 40 * (result.timestamp + 0.5), abs=3)


@pytest.mark.parametrize("pause", [20, 3600, 1e15 - 9])
@pytest.mark.parametrize("source", ["drawn", "detections", "sparse"])
def test_a_pause_ends_only_the_tracks_that_are_then_missed(pause, source):
    tracker, stays, goes, results = Tracker(forget_after=10), person(100), person(220), []
    for frame in range(60):
        boxes = (stays, goes) if frame < 21 else (stays,)
        sent = source == "detections" or (source == "sparse" and frame % 5 == 0)
        drawn = boxes if source == "drawn" and not frame else ()
        timestamp = frame / 8 + pause * (frame >= 21)
        results.append(
            tracker.update(picture(*boxes), drawn, detected(*boxes) if sent else None, timestamp)
        )
    assert all(in_view(result)[1].overlap(stays) > 0.8 for result in results)
    assert [track.id for track in results[30].tracks] == [1]


def test_a_time_lapse_keeps_what_stays():
    tracker = Tracker()
    results = [at(tracker, 60 * minute, person(100)) for minute in range(5)]
    assert happenings(results) == [("track_started", 1)]


def test_the_clock_runs_on_after_an_absurd_timestamp():
    tracker = Tracker(forget_after=1)
    at(tracker, 0), at(tracker, 0.01), at(tracker, 0.02), at(tracker, 1e15)
    results = [at(tracker, frame / 100, *[person(100)][frame:]) for frame in range(120)]
    assert happenings(results)[-1] == ("track_ended", 1)


def test_frame_numbers_change_nothing():
    def tracks(stride):
        tracker, random = Tracker(), np.random.default_rng(0)
        for frame in range(40):
            flicker = detected(person(150 + frame % 4 * 40, random.uniform(0, 190)), score=0.6)
            found = detected(person(40 + frame)) + flicker
            yield tracker.update(None, (), found, frame / 25, frame * stride, SIZE).tracks

    assert list(tracks(10)) == list(tracks(1))


@pytest.mark.parametrize(("jump", "source"), [(-500, "camera"), (1e9, "video")])
def test_timestamps_that_go_back_or_change_source_are_one_usual_interval(jump, source):
    tracker = Tracker()
    results = [at(tracker, 600 + n / 10, person(10 + 4 * n), source="camera") for n in range(20)]
    for frame in range(20, 24):
        results.append(at(tracker, 600 + jump + frame / 10, person(10 + 4 * frame), source=source))
        assert in_view(results[-1])[1].x == pytest.approx(10 + 4 * frame, abs=1)
    assert happenings(results) == [("track_started", 1)]


def test_frames_may_skip_and_are_timed_by_fps():
    tracker = Tracker(fps=10)
    first, second = tracker.update(size=SIZE, frame=7), tracker.update()
    assert (first.timestamp, second.frame, second.timestamp) == (0.7, 8, 0.8)


def test_a_recording_stamped_on_arrival_is_tracked_however_fast_it_comes():
    tracker = Tracker()
    results = [at(tracker, 1.7e9 + frame / 1000, person(10 + 4 * frame)) for frame in range(60)]
    assert happenings(results) == [("track_started", 1)]
    assert in_view(results[-1])[1].overlap(person(246)) > 0.8


def test_an_event_of_the_camera_takes_the_next_id_and_survives_saving():
    tracker = Tracker()
    [started] = tracker.update(objects=[Box(5, 5, 9, 9)], size=(99, 99), timestamp=7.0).events
    offline = tracker.announce("camera_offline", 20.0)
    assert (offline.id, offline.timestamp, offline.track_id) == (started.id + 1, 27.0, None)
    assert Tracker.from_bytes(tracker.to_bytes()).announce("camera_online").id == offline.id + 1
