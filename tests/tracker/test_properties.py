"""What holds for any input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracker.stage import DOOR, SIZE, YARD, picture
from tracker_core import Box, Detection, Tracker
from tracker_core.detectors.protocol import unlabelled
from tracker_core.tracks import motion
from tracker_core.tracks.estimate import ESTIMATE, shared_area
from tracker_core.tracks.options import MOTION

boxes = st.builds(Box, st.floats(-1, 300), st.floats(-1, 220), st.floats(3, 150), st.floats(3, 150))
detections = st.builds(Detection, boxes, st.floats(0, 1), st.sampled_from([None, "car", "=dog"]))
steps = st.fixed_dictionaries(
    {
        "gap": st.sampled_from([0, 1e-4, 0.04, 0.04, 0.5, 2, 1e6, -3]),
        "shown": st.none() | st.lists(boxes, max_size=2),
        "objects": st.lists(boxes, max_size=1),
        "detections": st.none() | st.lists(detections, max_size=4),
        "edit": st.sampled_from([None, None, None, "end", "relabel", "add"]),
    }
)


def play(tracker, step, timestamp):
    image = None if step["shown"] is None else picture(*step["shown"])
    if step["edit"] == "add":
        tracker.add_track(picture(), Box(50, 50, 30, 30))
    elif step["edit"] == "end" and tracker.tracks:
        tracker.end_track(tracker.tracks[0].id)
    elif step["edit"] == "relabel" and tracker.tracks:
        tracker.relabel(tracker.tracks[0].id, "other")
    return tracker.update(image, step["objects"], step["detections"], timestamp, size=SIZE)


@given(st.lists(steps, min_size=4, max_size=12), st.sampled_from([None, "motion"]))
def test_results_are_consistent_and_survive_a_restore(script, detector):
    tracker = Tracker(detector=detector, forget_after=4, lines=[DOOR], zones=[YARD])
    now, alive, started, events = 0.0, set(), 0, []
    for step in script:
        now += step["gap"]
        restored = Tracker.from_bytes(tracker.to_bytes())
        result = play(tracker, step, now)
        assert play(restored, step, now) == result
        events += result.events
        for event in result.events:
            if event.type == "track_started":
                started += 1
                alive.add(started)
            assert event.track_id in alive
            if event.type == "track_ended":
                alive.remove(event.track_id)
        assert [track.id for track in result.tracks] == sorted(alive)
        taken = [
            track.detection_index for track in result.tracks if track.detection_index is not None
        ]
        assert len(taken) == len(set(taken))
        for track in result.tracks:
            box = track.box
            assert 0 <= box.x < box.x + box.width <= SIZE[0] + 1e-9
            assert 0 <= box.y < box.y + box.height <= SIZE[1] + 1e-9
            assert 0 <= track.confidence <= 1 and 0 <= track.visibility <= 1
            assert np.isfinite([track.velocity.x, track.velocity.y]).all()
        yard = tracker.counts["zones"]["yard"]
        assert yard["entered"] - yard["left"] == yard["occupancy"]
    assert [event.id for event in events] == list(range(1, len(events) + 1))


@given(st.lists(st.tuples(st.floats(0.01, 0.5), st.floats(-0.4, 0.4)), min_size=1, max_size=20))
def test_motion_agrees_with_a_kalman_filter_written_with_matrices(measurements):
    """Errors stay small, so that the filter has no cause to doubt its own prediction."""
    side, noise = 20.0, (0.01, 0.01, 0.01)
    tracks = np.zeros(1, ESTIMATE)
    motion.start(tracks[0], Box.around(0, 0, side, side), noise)
    state, covariance = np.zeros(2), np.diag([noise[0], MOTION.starting_speed**2])
    for gap, error in measurements:
        push = MOTION.velocity_noise + MOTION.manoeuvre_noise * (state[1] / side) ** 2
        move = np.array([[1, gap], [0, 1]])
        gained = push * np.array([[gap**3 / 3, gap**2 / 2], [gap**2 / 2, gap]])
        state = move @ state
        covariance = move @ covariance @ move.T + gained + np.diag([MOTION.position_noise * gap, 0])
        motion.predict(tracks, gap, 1.0, 1.0, 0.0, 0.0)
        motion.correct(tracks[0], state[0] + error, 0.0, side, side, noise)
        gain = covariance[0] / (covariance[0, 0] + noise[0])
        state, covariance = state + gain * error, covariance - np.outer(gain, covariance[0])
    assert [tracks[0]["x"], tracks[0]["velocity_x"]] == pytest.approx(state, abs=1e-9)
    assert tracks[0]["position_variance"] == pytest.approx(covariance[0, 0])


@given(boxes, boxes)
def test_the_shared_area_agrees_with_the_overlap(one, other):
    shared = shared_area(*unlabelled([one, other]))
    union = one.width * one.height + other.width * other.height - shared
    assert shared / union == pytest.approx(one.overlap(other), abs=1e-9)
