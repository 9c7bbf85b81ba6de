from itertools import islice

import pytest

from service.clips.loop import Clip, from_clip_start, track_clip
from service.media import scene
from service.media.errors import MediaError
from tracker_core import Box, Detection, Tracker


def pictures(start, stop):
    return islice(scene.pictures(), start, stop)


def test_objects_start_on_their_frame_and_the_session_numbers_go_on():
    clip = Clip({2: scene.objects()}, start_time=100, first_frame=50)
    results = [result for _, result in track_clip(Tracker(), pictures(0, 4), clip)]
    assert [(r.frame, len(r.tracks)) for r in results] == [(50, 0), (51, 0), (52, 3), (53, 3)]
    assert results[2].timestamp == 100.08

    own = from_clip_start(results[2], 50)
    assert {own.frame, *(event.frame for event in own.events)} == {2}


def test_a_clip_resumes_from_a_saved_tracker():
    clip, tracker = Clip({0: scene.objects()}), Tracker()
    run = track_clip(tracker, pictures(0, 8), clip)
    list(islice(run, 4))
    resumed = track_clip(Tracker.from_bytes(tracker.to_bytes()), pictures(4, 8), clip)
    assert [result for _, result in resumed] == [result for _, result in run]


def test_an_object_past_the_end_is_an_error():
    with pytest.raises(MediaError, match="starts at frame 9, but the clip's last frame is 1"):
        list(track_clip(Tracker(), pictures(0, 2), Clip({9: scene.objects()})))


@pytest.mark.parametrize(
    ("listed", "found_nothing"),
    [([0, 1, 2, 5, 6], [3, 4]), ([1, 6, 11, 21], [16]), ([0, 4, 11, 17], []), ([3], [])],
)
def test_a_gap_in_a_regular_file_means_that_nothing_was_found(listed, found_nothing):
    clip = Clip(detections={frame: [Detection(Box(1, 2, 3, 4))] for frame in listed})
    ran = [frame for frame in range(30) if clip.detections_at(frame) is not None]
    assert ran == sorted(listed + found_nothing)
