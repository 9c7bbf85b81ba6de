"""What the motion detector must not report, and what it must keep reporting through it."""

from functools import cache

import cv2
import numpy as np
import pytest

from benchmarks import motion
from benchmarks.multi import nuisances
from benchmarks.multi.nuisances import NUISANCES, compressed, disturbed
from service.media import scene
from tests.tracker.stage import in_view
from tracker_core import Box, Tracker

FPS = 8
SQUARE = cv2.resize(scene.image(0), (320, 180), interpolation=cv2.INTER_AREA)
BAY = {"name": "bay", "points": [(0.4, 0.4), (0.85, 0.4), (0.85, 0.9), (0.4, 0.9)]}


def named(nuisance):
    return nuisance.__name__


@cache
def van():
    image = np.full((32, 56, 3), (225, 230, 235), np.uint8)
    image[4:14, 6:22] = image[4:14, 28:50] = 50, 40, 30
    image[24:] = 30
    return image


def with_van(left):
    image, start, stop = SQUARE.copy(), max(left, 0), min(left + 56, 320)
    if stop > start:
        image[96:128, start:stop] = van()[:, start - left : stop - left]
    return image


PARKING = [*range(-56, 170, 12), *[170] * 65, *range(170, 340, 12)]
"""The van's left edge as it drives in, stands through a nuisance, and leaves."""


def watch(images, **settings):
    tracker = Tracker(detector="motion", fps=FPS, lines=[motion.LINE], zones=[BAY], **settings)
    return tracker, [tracker.update(image) for image in images]


def events(results, *kinds):
    return [event.type for result in results for event in result.events if event.type in kinds]


@pytest.mark.parametrize("nuisance", NUISANCES, ids=named)
def test_a_nuisance_starts_no_track(nuisance):
    _, results = watch(disturbed([SQUARE] * 80, nuisance, 0, FPS))
    assert events(results, "track_started") == []


@pytest.mark.parametrize("nuisance", [n for n in NUISANCES if n is not nuisances.pan], ids=named)
def test_a_parked_van_keeps_its_track_through_a_nuisance(nuisance):
    _, results = watch(disturbed(map(with_van, PARKING), nuisance, 1, FPS))
    kinds = "zone_entered", "line_crossed", "zone_left"
    assert events(results, *kinds) == list(kinds)
    [ids] = {tuple(in_view(result)) for result in results[16:90]}
    assert len(ids) == 1


def test_a_parked_van_keeps_its_track_while_the_lights_are_out():
    images = [with_van(left) for left in PARKING[:30]]
    _, results = watch([*images, *[np.zeros_like(SQUARE)] * 16, *images[-8:]])
    assert in_view(results[-1])[1].overlap(Box(170, 96, 56, 32)) > 0.7


@pytest.mark.parametrize(("crf", "step"), [(30, 4), (36, 7), (33, 20)])
def test_a_van_in_h264_keeps_its_width_and_crosses_once(crf, step):
    _, results = watch(compressed(map(with_van, range(-56 - step, 330, step)), crf))
    assert events(results, "track_started", "line_crossed") == ["track_started", "line_crossed"]
    assert max(box.width for result in results for box in in_view(result).values()) < 1.25 * 56


def test_a_moving_camera_gives_a_warning_until_it_stands_still():
    tracker, codes = Tracker(detector="motion", fps=FPS), []
    for shift in [*range(0, 120, 4), *[120] * 20]:
        assert tracker.update(np.roll(SQUARE, shift, axis=1)).tracks == ()
        tracker = Tracker.from_bytes(tracker.to_bytes())
        codes.append([warning.code for warning in tracker.warnings])
    assert codes[15:30] == [["camera_moving"]] * 15
    assert codes[0] == codes[-1] == []


@pytest.mark.parametrize(
    "clip", ["empty/WavingTrees", "empty/PETS2001-lighting", *(f"cases/{n}" for n in motion.CASES)]
)
def test_real_clips_with_nobody_in_them_start_no_track(shared, clip):
    assert motion.FalseAlarms().watch(motion.pictures(shared / "data" / clip)).tracks == 0


def test_a_real_van_under_a_lamp_enters_its_bay_once(shared):
    bay = {"name": "bay", "points": [(0.5, 0.45), (0.85, 0.45), (0.85, 0.75), (0.5, 0.75)]}
    tracker = Tracker(detector="motion", zones=[bay])
    clip = motion.pictures(shared / "data" / "cases" / "parked-lamp")
    results = [tracker.update(image, timestamp=time) for time, image in clip]
    kinds = "track_started", "zone_entered", "zone_left"
    assert events(results, *kinds) == list(kinds)
