"""`detections_frame`: boxes that come some frames after the picture that they were made on."""

import numpy as np
import pytest

from tests.tracker.stage import SIZE, detected, happenings, in_view, person, picture
from tracker_core import InvalidInputError, Tracker


def scene(frame):
    """One walks on, and one walks to and fro, which no velocity can extrapolate."""
    return person(10 + 1.5 * frame, 20), person(150 + 45 * np.sin((frame / 120) ** 2 * 4), 150)


def late(frame, lag, every=5):
    if frame < lag or (frame - lag) % every:
        return {}
    return {"detections": detected(*scene(frame - lag)), "detections_frame": frame - lag}


@pytest.mark.parametrize("lag", [1, 8, 50])
def test_late_boxes_are_applied_where_they_belong(lag):
    tracker, results = Tracker(), []
    for frame in range(170):
        results.append(tracker.update(picture(*scene(frame)), **late(frame, lag)))
        boxes = sorted(in_view(results[-1]).values(), key=lambda box: box.y)
        if frame >= lag:
            overlaps = [a.overlap(b) for a, b in zip(boxes, scene(frame), strict=True)]
            assert min(overlaps) > 0.65, frame
    assert [kind for kind, _ in happenings(results)] == ["track_started"] * 2


def test_without_pixels_a_late_box_is_carried_forward_by_its_velocity():
    tracker = Tracker()
    for frame in range(60):
        result = tracker.update(size=SIZE, **late(frame, 10, every=1))
    assert in_view(result)[1].overlap(scene(frame)[0]) > 0.9


def test_a_restore_changes_nothing():
    steady, saved = Tracker(), Tracker().to_bytes()
    for frame in range(40):
        restored, image = Tracker.from_bytes(saved), picture(*scene(frame))
        assert restored.update(image, **late(frame, 8)) == steady.update(image, **late(frame, 8))
        saved = restored.to_bytes()


def test_the_frames_own_number_is_not_late():
    first, second = Tracker(), Tracker()
    for frame in range(5):
        found = {"detections": detected(*scene(frame)), "size": SIZE}
        assert first.update(**found, detections_frame=frame) == second.update(**found)


@pytest.mark.parametrize(("earlier", "cause"), [(201, "from 0 to"), (-1, "from 0 to"), (3, "late")])
def test_a_frame_that_is_to_come_or_long_past_is_refused(earlier, cause):
    tracker = Tracker()
    for _ in range(200):
        tracker.update(size=SIZE)
    before = tracker.to_bytes()
    with pytest.raises(InvalidInputError, match=cause):
        tracker.update(detections=[], detections_frame=earlier)
    assert tracker.to_bytes() == before


@pytest.mark.parametrize("first_run", [None, 3])
def test_a_session_whose_detections_are_not_late_keeps_no_pictures_for_long(first_run):
    tracker = Tracker()
    for frame in range(5 if first_run else 60):
        tracker.update(picture(), detections=[] if frame == first_run else None)
    assert not [name for name in tracker.to_parts() if name.startswith("trail/")]
