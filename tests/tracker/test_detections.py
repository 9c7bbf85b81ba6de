import numpy as np
import pytest

from tests.tracker.stage import SIZE, detected, happenings, in_view, person, picture
from tracker_core import Box, Object, Tracker
from tracker_core.appearance.adasra import CommonSet
from tracker_core.tracks import track_set


def test_each_track_says_which_detection_it_took():
    tracker, random = Tracker(), np.random.default_rng(0)
    for frame in range(40):
        boxes = [person(80 + 3 * frame), person(220 - 3 * frame, 94), person(9, 9)]
        order = random.permutation(3).tolist() if frame else [0, 1, 2]
        result = tracker.update(detections=detected(*(boxes[who] for who in order)), size=SIZE)
        assert [order[track.detection_index] for track in result.tracks] == [0, 1, 2]
    assert [track.detection_index for track in tracker.update().tracks] == [None] * 3


@pytest.mark.parametrize(("score", "ids"), [(0.95, [1]), (0.6, [1]), (0.35, [1]), (0.1, [])])
def test_a_steady_detection_starts_a_track_whatever_the_detectors_scale(score, ids):
    tracker = Tracker()
    for frame in range(6):
        result = tracker.update(detections=detected(person(40 + frame), score=score), size=SIZE)
    assert list(in_view(result)) == ids


def test_flickers_and_repeats_start_no_track_and_weak_detections_continue_one():
    tracker, random, results = Tracker(), np.random.default_rng(0), []
    for frame in range(40):
        found = detected(person(40 + frame), score=0.95 if frame < 20 else 0.2)
        found += detected(Box(42 + frame, 92, 20, 30), score=0.6 if frame else 0.1)
        found += detected(person(150 + frame % 4 * 40, random.uniform(0, 190)), score=0.4)
        results.append(tracker.update(detections=found, size=SIZE))
    assert happenings(results) == [("track_started", 1)]
    assert all(result.tracks[0].detection_index == 0 for result in results)


@pytest.mark.parametrize("step", [20, 40])
def test_fast_objects_keep_one_id(step):
    tracker, results = Tracker(), []
    for frame in range(30):
        cars = [Box(10 + step * frame, y, 60, 40) for y in (100, 300)]
        results.append(tracker.update(detections=detected(*cars), size=(1280, 720)))
    assert happenings(results) == [("track_started", 1), ("track_started", 2)]


def test_a_track_is_followed_between_detections():
    tracker = Tracker()
    for frame in range(40):
        box = person(150 + 50 * np.sin(frame / 10))
        result = tracker.update(picture(box), detections=None if frame % 5 else detected(box))
        assert in_view(result)[1].overlap(box) > 0.6


def test_a_track_whose_detector_ran_once_is_followed_as_it_grows():
    tracker = Tracker()
    for frame in range(80):
        box = Box.around(80 + 2 * frame, 120, 24 * 1.008**frame, 48 * 1.008**frame)
        result = tracker.update(picture(box), detections=None if frame else detected(box))
    assert in_view(result)[1].overlap(box) > 0.7


def test_a_track_that_its_detector_has_given_up_is_not_followed_for_long():
    tracker, image = Tracker(), picture(person(40))
    for frame in range(40):
        result = tracker.update(image, detections=detected(person(40)) if frame < 10 else [])
    assert result.tracks[0].status == "lost"


@pytest.mark.parametrize("drawn_at", [0, 5])
def test_drawn_and_detected_objects_share_a_session_without_duplicates(drawn_at):
    tracker = Tracker()
    for frame in range(15):
        boxes = person(40 + 2 * frame), person(200)
        objects = [Object(boxes[0], "suspect")] if frame == drawn_at else []
        result = tracker.update(picture(*boxes), objects, detected(*boxes, label="person"))
    rows = [(track.id, track.label, track.detection_index) for track in result.tracks]
    assert rows == [(1, "suspect", 0), (2, "person", 1)]


def test_an_operators_old_box_takes_over_the_detected_track():
    tracker, path = Tracker(), [person(20 + 3 * frame) for frame in range(30)]
    for box in path:
        tracker.update(picture(box), detections=detected(box))
    assert tracker.add_track(picture(path[17]), Object(path[17], "suspect")) == 1
    assert [(track.label, track.status) for track in tracker.tracks] == [("suspect", "tracking")]


def test_adasra_recognises_tracks_that_return_in_each_others_places():
    tracker = Tracker(fps=10)
    left, right = person(100), person(180)
    for boxes in [(left, right)] * 25 + [()] * 30 + [(right, left, person(20))] * 3:
        result = tracker.update(picture(*boxes), detections=detected(*boxes))
    assert [(track.id, track.detection_index) for track in result.tracks] == [
        (1, 0),
        (2, 1),
        (3, 2),
    ]


def test_adasra_codes_a_box_over_a_few_contenders_however_many_tracks_there_are(monkeypatch):
    sizes, create = [], CommonSet.__init__
    monkeypatch.setattr(CommonSet, "__init__", lambda *a: sizes.append(len(a[1])) or create(*a))
    tracker, boxes = Tracker(), [person(20 + 8 * who) for who in range(30)]
    for _ in range(2):
        tracker.update(np.zeros((240, 320, 3), np.uint8), detections=detected(*boxes))
    assert 0 < len(sizes) <= len(boxes) and max(sizes) <= 4


@pytest.mark.parametrize("pixels", [True, False])
def test_200_tracks_keep_their_ids(pixels):
    tracker, size = Tracker(), (1280, 720)
    for frame in range(5):
        boxes = [person(9 + who % 20 * 62 + 2 * frame, 9 + who // 20 * 70) for who in range(200)]
        found = None if pixels and frame == 3 else detected(*boxes)
        image = picture(*boxes, size=size) if pixels else None
        seen = in_view(tracker.update(image, detections=found, size=size))
        assert all(seen[who + 1].overlap(box) > 0.6 for who, box in enumerate(boxes))


def test_a_full_session_ends_the_detected_tracks_that_are_longest_unseen(monkeypatch):
    monkeypatch.setattr(track_set, "LIFE_CYCLE", track_set.LIFE_CYCLE._replace(most_tracks=3))
    tracker = Tracker()
    tracker.update(objects=[person(0, 0)], size=SIZE)
    for who in range(6):
        tracker.update(detections=detected(person(50 * who), label=str(who)))
    assert [track.id for track in tracker.update().tracks] == [1, 6, 7]


@pytest.mark.parametrize("outlier", [1.0, 0.99])
def test_one_high_score_does_not_silence_a_detector_whose_scores_are_low(outlier):
    tracker = Tracker()
    tracker.update(detections=detected(person(250), score=outlier), size=SIZE)
    for frame in range(40):
        result = tracker.update(detections=detected(person(40 + frame), score=0.35))
    assert any(box.overlap(person(79)) > 0.8 for box in in_view(result).values())


def test_clutter_starts_no_track_however_long_nothing_better_comes():
    tracker = Tracker(forget_after=1)
    for frame in range(400):
        found = detected(person(40), score=0.95 if frame < 10 else 0)
        result = tracker.update(detections=found + detected(person(200), score=0.3), size=SIZE)
    assert all(track.box.x < 100 for track in result.tracks)


def test_a_tentative_track_ends_once_its_detector_pauses():
    tracker, image = Tracker(forget_after=1), picture(person(40))
    tracker.update(image, detections=detected(person(200)) + detected(person(40), score=0.4))
    for _ in range(60):
        tracker.update(image)
    assert "tracks/2" not in tracker.to_parts()


def test_motion_counts_no_miss_for_someone_whom_a_client_detects():
    tracker, box = Tracker(detector="motion"), person(40)
    for frame in range(100):
        result = tracker.update(picture(box), detections=None if frame % 5 else detected(box))
        assert list(in_view(result)) == [1]


def test_what_parks_is_kept_while_its_detector_is_silent_and_lost_when_it_has_gone():
    tracker, results = Tracker(fps=5, forget_after=5), []
    for frame in range(130):
        van = Box(20 + 8 * min(frame, 20), 100, 60, 36)
        shown = (van,) if frame < 120 else ()
        results.append(tracker.update(picture(*shown), detections=detected(van) * (frame <= 20)))
    assert all(in_view(result)[1].overlap(van) > 0.7 for result in results[22:120])
    assert not any(in_view(result) for result in results[122:])


@pytest.mark.parametrize("pixels", [True, False])
@pytest.mark.parametrize(("right", "down"), [(0, 7), (7, 0), (0, -7)])
def test_a_box_that_the_frames_edge_cuts_off_keeps_its_id(right, down, pixels):
    tracker, results = Tracker(), []
    for frame in range(-27, 27):
        box = Box.around(160 + right * frame, 120 + down * frame, 70, 100)
        shown = box if 4 - box.width < box.x < 316 and 4 - box.height < box.y < 236 else None
        image = picture(shown) if pixels else None
        results.append(tracker.update(image, detections=detected(shown), size=SIZE))
    assert happenings(results) == [("track_started", 1)]


@pytest.mark.parametrize("way", ["objects", "add_track"])
def test_an_operators_correction_holds_and_ends_the_track_that_was_there(way):
    tracker, results = Tracker(), []
    for frame in range(60):
        wrong, right = person(40 + frame, 30), person(200 - frame, 140)
        image, corrects = picture(wrong, right), [Object(right, id=1)] * (frame == 30)
        found = detected(wrong, right, label="person")
        results.append(tracker.update(image, corrects * (way == "objects"), found))
        if corrects and way == "add_track":
            tracker.add_track(image, corrects[0])
    assert ("track_ended", 2) in happenings(results)
    assert in_view(results[-1])[1].overlap(right) > 0.8
    assert in_view(results[-1])[3].overlap(wrong) > 0.8


def test_the_best_view_is_not_one_behind_a_post():
    tracker = Tracker()
    for frame in range(70):
        # It looks largest just as it passes the post, which hides a third of it.
        zoom = 1 + 0.3 * np.exp(-(((frame - 45) / 6) ** 2))
        box = Box.around(50 + 3 * frame, 120, 24 * zoom, 48 * zoom)
        image = picture(box)
        image[:, 180:190] = 255
        tracker.update(image, detections=detected(box))
    assert abs(tracker.summaries()[0].best_box.centre[0] - 185) > 14
