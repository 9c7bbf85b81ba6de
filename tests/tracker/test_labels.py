"""Labels are decided by votes, and keep different objects apart without splitting one."""

import pytest

from tests.tracker.stage import DOOR, SIZE, detected, happenings, in_view, person, picture
from tracker_core import Box, Object, Tracker

FLIPS = {
    "once": lambda frame: ["truck"] if frame == 20 else ["car"],
    "often": lambda frame: ["truck"] if frame % 12 < 4 else ["car"],
    "both": lambda frame: ["car", "truck"],
    "for good": lambda frame: ["truck"] if frame < 8 else ["car"],
}


@pytest.mark.parametrize("pixels", [True, False])
@pytest.mark.parametrize("flip", FLIPS)
def test_a_label_that_flips_is_one_track_and_one_crossing(flip, pixels):
    tracker, results = Tracker(lines=[DOOR]), []
    for frame in range(45):
        van = Box(50 + 4 * frame, 100, 60, 36)
        labels = FLIPS[flip](frame)
        found = [
            one
            for n, label in enumerate(labels)
            for one in detected(van, score=0.95 - n / 9, label=label)
        ]
        results.append(tracker.update(picture(van) if pixels else None, (), found, size=SIZE))
    assert happenings(results) == [("track_started", 1), ("line_crossed", 1)]
    assert results[-1].tracks[0].label == "car"


def test_a_dog_in_front_of_a_person_is_a_track_of_its_own():
    tracker = Tracker()
    for frame in range(30):
        owner, dog = Box(100 + frame, 60, 40, 100), Box(95 + frame, 125, 45, 35)
        found = detected(dog, label="dog") if frame > 5 else []
        found += detected(owner, label="person") if not 12 <= frame < 16 else []
        result = tracker.update(detections=found, size=SIZE)
    assert [(track.id, track.label) for track in result.tracks] == [(1, "person"), (2, "dog")]


def test_the_label_decides_between_objects_that_nothing_else_tells_apart():
    tracker = Tracker()
    for frame in range(12):
        places = (person(100), person(110)) if frame < 11 else (person(106), person(104))
        found = detected(places[0], label="cat") + detected(places[1], label="dog")
        result = tracker.update(detections=found if frame < 11 else found[:1], size=SIZE)
    assert [track.label for track in result.tracks if track.status == "tracking"] == ["cat"]


def test_a_drawn_person_who_once_takes_a_dogs_box_gets_no_duplicate():
    tracker = Tracker()
    for frame in range(20):
        box = person(60 + 2 * frame)
        found = detected(box, label="dog" if frame == 1 else "person") if frame else None
        result = tracker.update(picture(box), [] if frame else [Object(box, "person")], found)
    assert [(track.label, track.detection_index) for track in result.tracks] == [("person", 0)]


def test_an_operators_label_outlasts_the_votes():
    tracker = Tracker()
    for frame in range(50):
        result = tracker.update(detections=detected(person(60), label="person"), size=SIZE)
        if frame == 3:
            tracker.relabel(1, "staff")
    assert list(in_view(result)) == [1] and result.tracks[0].label == "staff"
