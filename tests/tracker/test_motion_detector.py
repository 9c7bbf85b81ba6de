import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.media import samples
from tests.tracker.stage import busy_frame, detected, happenings, in_view, person, picture
from tracker_core import Box, Tracker
from tracker_core.detectors.motion import blobs, template


def watch(images, fps=10):
    tracker = Tracker(detector="motion", fps=fps)
    return [tracker.update(image) for image in images]


def disturbed(image, frame):
    """Sensor noise, and lighting that steps down and up."""
    noise = np.empty(image.shape, np.int16)
    cv2.setRNGSeed(frame)
    cv2.randn(noise, (0,) * 3, (8,) * 3)
    gain = (1, 0.6, 1.15)[frame // 12 % 3]
    return cv2.addWeighted(image, gain, noise, 1, 0, dtype=cv2.CV_8U)


def test_noise_and_lighting_steps_start_nothing():
    assert happenings(watch(disturbed(picture(), frame) for frame in range(50))) == []


def test_a_moving_object_has_one_track_through_noise_and_lighting_steps():
    path = [person(-24 + 5 * frame) for frame in range(50)]
    results = watch(disturbed(picture(box), frame) for frame, box in enumerate(path))
    assert happenings(results) == [("track_started", 1)]
    assert results[-1].tracks[0].label == "motion"
    assert all(in_view(results[n])[1].overlap(path[n]) > 0.6 for n in range(10, 50))


def test_an_object_that_stops_for_minutes_is_kept():
    path = [person(-24 + 8 * frame) for frame in range(15)]
    path += [path[-1]] * 250 + [person(88 + 8 * frame) for frame in range(15)]
    results = watch(map(picture, path), fps=2)
    assert happenings(results) == [("track_started", 1)]
    assert all(in_view(results[n])[1].overlap(path[n]) > 0.7 for n in (260, -1))


def test_an_object_of_the_first_frame_leaves_no_ghost():
    path = [person(60 + 4 * frame) for frame in range(45)]
    results = watch(map(picture, path))
    [box] = in_view(results[-1]).values()
    assert box.overlap(path[-1]) > 0.7
    assert all(len(in_view(result)) == 1 for result in results[15:])


def test_objects_keep_their_ids_when_their_patches_merge():
    pairs = [(person(60 + 3 * frame), person(240 - 3 * frame, 100)) for frame in range(55)]
    seen = in_view(watch([picture(), *(picture(*pair) for pair in pairs)])[-1])
    assert len(seen) == 2
    assert {max(seen, key=lambda id_: seen[id_].overlap(box)) for box in pairs[-1]} == {1, 2}
    assert all(max(box.overlap(true) for true in pairs[-1]) > 0.7 for box in seen.values())


def test_an_object_behind_a_post_stays_one():
    def behind_post(box):
        image = picture(box)
        image[:, 156:164] = 60
        return image

    path = [None] + [Box(40 + 4 * frame, 100, 70, 36) for frame in range(45)]
    assert happenings(watch(map(behind_post, path))) == [("track_started", 1)]


@pytest.mark.parametrize("change", [np.zeros_like, np.flipud, lambda image: image[::2, ::2]])
def test_a_camera_that_is_covered_turned_or_resized_starts_nothing(change):
    assert happenings(watch([picture()] * 3 + [change(picture())] * 20 + [picture()] * 20)) == []


def test_a_clients_detection_is_not_repeated_by_the_motion_detector():
    tracker = Tracker(detector="motion", fps=10)
    tracker.update(picture())
    for frame in range(20):
        boxes = person(20 + 4 * frame), person(250 - 4 * frame, 170)
        result = tracker.update(picture(*boxes), detections=detected(boxes[0], label="person"))
    rows = [(track.label, track.detection_index) for track in result.tracks]
    assert rows == [("person", 0), ("motion", None)]


def test_a_parked_object_is_kept_across_a_background_of_release_0_1_0():
    tracker, parked = Tracker(detector="motion", fps=10), person(120)
    for box in [None, *(person(x) for x in range(0, 120, 6)), *[parked] * 5]:
        tracker.update(picture(box))
    detector = tracker._state.detector
    saved = detector.save().items()
    detector.restore({name: one for name, one in saved if name.startswith(("strip", "turn"))})
    results = [tracker.update(picture(parked)) for _ in range(60)]
    assert happenings(results) == []
    assert in_view(results[-1])[1].overlap(parked) > 0.8


def test_people_who_touch_are_two_and_their_shadow_is_neither():
    mask = np.zeros((80, 120), np.uint8)
    for x in 60, 76:
        mask[22:70, x - 8 : x + 8] = mask[10:22, x - 3 : x + 3] = 1
    mask[66:70, 5:60] = 1
    found = blobs.find(mask)
    assert found == pytest.approx(np.array([(52, 10, 68, 70), (68, 10, 84, 70)]), abs=6)


@given(st.integers(0, 9999), st.integers(-6, 6), st.integers(-6, 6))
def test_a_template_is_found_where_its_pixels_have_moved(seed, right, down):
    image = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), np.uint8)
    image, nothing = cv2.resize(image, (60, 60)), np.zeros((60, 60), np.uint8)
    samples = template.sample(image, nothing + 1, nothing, (15, 15, 45, 45), 128)
    moved = np.roll(image, (down, right), (0, 1))
    found = template.search(moved, nothing + 50, nothing, samples, (0.0, 0.0), 8.0, 50, 0.0)
    assert found == (right, down, 50)


def test_a_drawn_box_does_not_shrink_to_the_part_that_moves():
    tracker = Tracker(detector="motion")
    for index in range(25):
        drawn = [Box(18, 8, 16, 16)] if index == 10 else []
        result = tracker.update(samples.picture(index), objects=drawn)
    assert result.tracks[0].box.overlap(Box(32, 8, 16, 16)) > 0.8


def test_motion_does_not_repeat_a_clients_track_between_its_detections():
    tracker = Tracker(detector="motion")
    for frame in range(12):
        result = tracker.update(**busy_frame(frame))
    assert [track.label for track in result.tracks] == [None, "person", "motion"]
