"""The setting `identity`, through the tracker."""

from itertools import cycle

import pytest

from tests.tracker.stage import detected, person, picture
from tracker_core import Settings, Tracker

LEFT, RIGHT = person(100), person(180)
SWAP = [(LEFT, RIGHT)] * 25 + [()] * 30 + [(RIGHT, LEFT, person(20))] * 3
"""Two people leave, and return in each other's places with a stranger."""


def step(tracker, boxes):
    return tracker.update(picture(*boxes), detections=detected(*boxes))


def matches(result):
    return [(track.id, track.detection_index) for track in result.tracks]


@pytest.mark.parametrize("identity", ["combined", "adasra", "src"])
def test_people_who_return_are_recognised_and_a_restored_tracker_agrees(identity):
    live, restored = Tracker(fps=10, identity=identity), Tracker(fps=10, identity=identity)
    for boxes in SWAP:
        restored, result = Tracker.from_bytes(restored.to_bytes()), step(live, boxes)
        assert step(restored, boxes) == result
    assert matches(result) == [(1, 0), (2, 1), (3, 2)]
    assert any("reference_code" in name for name in live.to_parts()) == (identity == "adasra")


def test_nobody_is_forgotten_when_the_setting_changes():
    tracker = Tracker(fps=10)
    for boxes, identity in zip(SWAP, cycle(["adasra", "src", "combined"])):
        tracker.configure(Settings(fps=10, identity=identity))
        result = step(tracker, boxes)
    assert matches(result) == [(1, 0), (2, 1), (3, 2)]
