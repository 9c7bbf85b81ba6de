"""Boxes that a client draws, and the life of their tracks."""

import cv2
import numpy as np
import pytest

from tests.tracker.stage import SIZE, happenings, in_view, person, picture
from tracker_core import Box, Object, Settings, Tracker, UnknownTrackError


def follow(tracker, path, **arguments):
    """Draw the first box of `path`, and show the rest."""
    return [
        tracker.update(picture(box, **arguments), [] if frame else [box])
        for frame, box in enumerate(path)
    ]


def test_an_object_is_followed_with_its_label_and_velocity():
    tracker = Tracker()
    tracker.update(picture(person(40)), [Object(person(40), "guard", "a-1")])
    for frame in range(1, 30):
        [track] = tracker.update(picture(person(40 + 2 * frame))).tracks
    assert (track.id, track.label, track.ref, track.status) == (1, "guard", "a-1", "tracking")
    assert track.box.overlap(person(98)) > 0.8
    assert (track.velocity.x, track.velocity.y) == pytest.approx((50, 0), abs=10)


def test_objects_are_added_corrected_relabelled_and_ended_at_any_frame():
    tracker, boxes = Tracker(), (person(40), person(140), person(240))
    image = picture(*boxes)
    results = [tracker.update(image, [boxes[0]]), tracker.update(image, [boxes[1]])]
    results += tracker.update(image, [Object(boxes[2], id=1)]), tracker.update(image)
    assert in_view(results[-1])[1].overlap(boxes[2]) > 0.8
    tracker.relabel(1, "guard")
    tracker.end_track(2)
    assert [(row.id, row.status, row.first_frame) for row in tracker.pop_ended()] == [
        (2, "ended", 1)
    ]
    results.append(tracker.update(image, [boxes[1]]))
    assert [(track.id, track.label) for track in results[-1].tracks] == [(1, "guard"), (3, None)]
    assert happenings(results[1:]) == [
        ("track_started", 2),
        ("track_ended", 2),
        ("track_started", 3),
    ]
    with pytest.raises(UnknownTrackError):
        tracker.update(image, [Object(boxes[1], id=2)])


@pytest.mark.parametrize(
    "box",
    [Box(60, 200, 500, 10), Box(300, 200, 4, 4), Box(99.3, 80.7, 30.5, 41.2), Box(-15, -9, 50, 60)],
)
def test_odd_boxes_are_tracked(box):
    path = [Box(box.x + frame, box.y, box.width, box.height) for frame in range(10)]
    [track] = follow(Tracker(), path, size=(640, 480))[-1].tracks
    assert track.status == "tracking"
    assert track.box.overlap(path[-1]) > 0.45


@pytest.mark.parametrize("absence", ["removed", "black", "leaves"])
def test_an_absent_target_is_lost_within_a_second_and_then_ends(absence):
    tracker = Tracker(forget_after=2)
    path = [person(260 + 4 * frame) for frame in range(16 if absence == "leaves" else 6)]
    follow(tracker, path)
    empty = picture() * (absence != "black")
    results = [tracker.update(empty) for _ in range(55)]
    [track] = results[24].tracks
    assert (track.status, track.confidence) == ("lost", 0)
    assert 0 < track.box.width < 50 and track.box.x + track.box.width <= SIZE[0]
    assert not any(map(in_view, results[2:]))
    assert happenings(results) == [("track_lost", 1), ("track_ended", 1)]
    assert results[-1].tracks == ()


def test_a_lost_target_is_found_again_elsewhere_under_its_id():
    path = [person(40 + frame) for frame in range(15)] + [None] * 30 + [person(240, 150)] * 25
    results = follow(Tracker(), path)
    assert happenings(results) == [("track_started", 1), ("track_lost", 1), ("track_recovered", 1)]
    assert in_view(results[-1])[1].overlap(path[-1]) > 0.7


def test_a_still_target_keeps_its_track_for_minutes_through_lighting_steps():
    tracker, image = Tracker(fps=1), picture(person(100))
    tracker.update(image, [person(100)])
    lit = image, cv2.convertScaleAbs(image, alpha=0.6), cv2.convertScaleAbs(image, beta=40)
    results = [tracker.update(lit[second // 30 % 3]) for second in range(180)]
    assert happenings(results) == []
    assert in_view(results[-1])[1].overlap(person(100)) > 0.8


def test_tracks_carry_on_in_the_new_pixels_after_a_change_of_resolution():
    tracker = Tracker()
    for frame in range(16):
        box = Box(200 + 6 * frame, 200, 80, 160)
        image = picture(box, size=(1280, 720))
        if frame >= 8:
            image = cv2.resize(image, (640, 360), interpolation=cv2.INTER_AREA)
        result = tracker.update(image, [] if frame else [box])
    assert in_view(result)[1].overlap(Box(box.x / 2, 100, 40, 80)) > 0.8


def test_boxes_drawn_on_a_picture_of_another_size_are_scaled():
    result = Tracker().update(picture(), [Box(80, 180, 48, 96)], size=(640, 480))
    assert result.tracks[0].box == person(40)


@pytest.mark.parametrize("step", [0, 3, 7])
def test_a_track_starts_from_a_picture_half_a_second_old(step):
    tracker, path = Tracker(), [person(20 + step * frame) for frame in range(30)]
    for box in path[:18]:
        tracker.update(picture(box))
    track_id = tracker.add_track(picture(path[5]), Object(path[5], "late"))
    assert [(track.id, track.status) for track in tracker.tracks] == [(track_id, "occluded")]
    results = [tracker.update(picture(box)) for box in path[18:]]
    assert in_view(results[-1])[track_id].overlap(path[-1]) > 0.7
    assert happenings(results) == [("track_started", track_id)]


def test_a_track_added_during_a_long_pause_is_looked_for_when_frames_resume():
    tracker, image = Tracker(), picture(person(100))
    tracker.update(image, timestamp=0)
    track_id = tracker.add_track(image, person(100))
    assert list(in_view(tracker.update(image, timestamp=600))) == [track_id]


def test_objects_drawn_without_pixels_are_followed_once_pixels_come():
    tracker, stays = Tracker(), person(20, 170)
    tracker.update(objects=[person(100), stays], size=SIZE)
    for box in [person(100)] + [None] * 25 + [person(220)] * 25:
        seen = in_view(tracker.update(picture(box, stays)))
    assert seen[1].overlap(box) > 0.7 and seen[2].overlap(stays) > 0.7


def test_two_objects_keep_their_ids_through_a_crossing():
    tracker = Tracker()
    for frame in range(50):
        boxes = person(80 + 3 * frame), person(220 - 3 * frame, 94)
        seen = in_view(tracker.update(picture(*boxes), [] if frame else boxes))
    assert all(seen[who + 1].overlap(box) > 0.6 for who, box in enumerate(boxes))


def test_a_track_does_not_settle_on_another_tracks_twin():
    tracker, stays, goes = Tracker(), person(150), person(190)
    both = picture(stays)
    both[90:138, 190:214] = both[90:138, 150:174]
    tracker.update(both, [stays, goes])
    for _ in range(40):
        assert list(in_view(tracker.update(picture(stays)))) == [1]


def test_two_boxes_drawn_on_one_object_are_both_followed():
    tracker = Tracker()
    tracker.update(picture(person(100)), [person(100), Box(100, 90, 24, 40)])
    for frame in range(1, 10):
        assert list(in_view(tracker.update(picture(person(100 + frame))))) == [1, 2]


def test_tracks_survive_a_change_of_engine():
    tracker = Tracker()
    follow(tracker, [person(40), person(42)])
    tracker.configure(Settings(engine="parts"))
    for frame in range(2, 8):
        result = tracker.update(picture(person(40 + 2 * frame)))
    assert in_view(result)[1].overlap(person(54)) > 0.7


def test_grey_alpha_and_strided_arrays_are_read_as_their_colour_twins():
    def boxes(change):
        tracker = Tracker()
        for frame in range(4):
            grey = cv2.cvtColor(picture(person(40 + 2 * frame)), cv2.COLOR_BGR2GRAY)
            result = tracker.update(change(grey), [] if frame else [person(40)])
        return in_view(result)

    plain = boxes(lambda grey: np.dstack([grey] * 3))
    assert plain == boxes(lambda grey: grey) == boxes(lambda grey: np.dstack([grey] * 4))
    assert plain == boxes(lambda grey: np.asfortranarray(np.dstack([grey] * 3)))


@pytest.mark.parametrize("forget_after", [0.3, 30])
def test_a_lost_track_that_an_operator_points_at_is_searched_for(forget_after):
    tracker, box = Tracker(forget_after=forget_after), person(200)
    tracker.update(picture(person(40)), [person(40)])
    for _ in range(25 if forget_after > 1 else 2):
        tracker.update(picture())
    tracker.add_track(picture(box), Object(box, id=1))
    assert tracker.tracks[0].status == "occluded"
    assert in_view(tracker.update(picture(box)))[1].overlap(box) > 0.8
