from math import inf, nan

import numpy as np
import pytest

from tests.tracker.stage import DOOR, SIZE, detected, person, picture
from tracker_core import Box, Detection, InvalidInputError, Object, Tracker, TrackerError


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"objects": [person(9), Box(9, 9, 0, 9)]}, "9,9,0,9 is empty"),
        ({"objects": [Box(9, 9, -5, 9)]}, "is empty"),
        ({"objects": [Box(nan, 9, 9, 9)]}, "not finite"),
        ({"objects": [Box(400, 9, 9, 9)]}, "outside the 320×240 frame"),
        ({"objects": [Box(0.1, 0.1, 0.3, 0.5)]}, "fractions"),
        ({"objects": [(1, 2, 3, 4)]}, "Expected Box"),
        ({"objects": [Object(person(9), id=7)]}, "id 7"),
        ({"objects": [Object(person(9), "\ud800")]}, "Unicode"),
        ({"detections": detected(person(9), score=87)}, "from 0 to 1"),
        ({"detections": detected(person(9), score=nan)}, "from 0 to 1"),
        ({"detections": detected(person(9), Box(9, 9, inf, 9))}, "not finite"),
        ({"detections": detected(Box(9, 9, -5, 9))}, "is empty"),
        ({"detections": detected(Box(0.1, 0.1, 0.3, 0.5))}, "fractions"),
        ({"detections": detected(person(9), label=3)}, "text"),
        ({"detections": [person(9)]}, "Expected detections"),
        ({"image": np.zeros((9, 9, 3))}, "uint8"),
        ({"image": np.zeros((3, 90, 90), np.uint8)}, "shape"),
        ({"image": np.zeros((0, 9, 3), np.uint8)}, "from 1"),
        ({"frame": 0}, "grow"),
        ({"timestamp": nan}, "seconds"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_changes_nothing(arguments, cause):
    tracker = Tracker()
    tracker.update(objects=[person(40)], size=SIZE)
    before = tracker.to_bytes()
    with pytest.raises(TrackerError, match=cause):
        tracker.update(**{"image": picture(), **arguments})
    assert tracker.to_bytes() == before


def test_detections_with_nothing_in_view_are_left_out_and_the_rest_keep_their_index():
    found = detected(Box(400, 9, 9, 9), Box(9, 9, 0, 0), person(-10))
    [track] = Tracker().update(picture(), detections=found).tracks
    assert (track.detection_index, track.box) == (2, Box(0, 90, 14, 48))


def test_numpy_numbers_are_taken_as_plain_ones():
    tracker, box = Tracker(), Box(*np.array([40, 90, 24, 48], np.float32))
    found = [Detection(person(np.int64(200)), np.float32(0.9), np.str_("car"))]
    result = tracker.update(picture(), [box], found, np.float32(0), np.int64(3))
    assert Tracker.from_bytes(tracker.to_bytes()).tracks == result.tracks
    assert [track.label for track in result.tracks] == [None, "car"]


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3), (900, 3, 3)])
def test_the_thinnest_frames_are_tracked(shape):
    tracker, random = Tracker(detector="motion"), np.random.default_rng(0)
    for frame in range(4):
        image = random.integers(0, 256, shape, np.uint8)
        result = tracker.update(image, [] if frame else [Box(0, 0, 2, 2)])
    assert result.tracks[0].id == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"engine": "csrt"}, "engine"),
        ({"engine_options": {"colour": 1}}, "colour"),
        ({"forget": 3}, "forget"),
        ({"lines": [DOOR, DOOR]}, "twice"),
        ({"lines": [{**DOOR, "inside": (0.5, 1)}]}, "on the line"),
        ({"lines": [{**DOOR, "end": (160, 200)}]}, "fractions"),
        ({"zones": [{"name": "flat", "points": [(0, 0), (0.5, 0.5), (1, 1)]}]}, "no area"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Tracker(**settings)


def test_boxes_without_pixels_need_the_frames_size():
    with pytest.raises(InvalidInputError, match="width and height"):
        Tracker().update(detections=[])


def test_numpy_numbers_in_engine_options_are_taken_as_plain_ones():
    tracker = Tracker(engine="adasr", engine_options={"reach": np.float32(0.5)})
    assert Tracker.from_bytes(tracker.to_bytes()).settings.engine_options == {"reach": 0.5}
