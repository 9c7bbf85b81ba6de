import csv
from math import dist, hypot

import numpy as np
import pytest

from service.formats.exports import decode_result, encode_result, export
from tests.tracker.stage import picture
from tracker_core import Box, Detection, InvalidInputError, Tracker

SIZE = 640, 360
MIDDLE = {"name": "middle", "start": (0.5, 0), "end": (0.5, 1), "inside": (1, 0.5)}


def project(x, y, up=0.0):
    """The pixel of a place, for a camera 6 m above the origin that looks 25° down along y."""
    sin, cos, below = np.sin(np.radians(25)), np.cos(np.radians(25)), 6 - up
    depth = y * cos + below * sin
    return 320 + 600 * x / depth, 180 + 600 * (below * cos - y * sin) / depth


def spot(x, y):
    return {"point": (np.array(project(x, y)) / SIZE).tolist(), "metres": [x, y]}


GROUND = [spot(-3, 9), spot(3, 9), spot(5, 22), spot(-5, 22)]


def walker(x, y):
    (middle, bottom), (_, top) = project(x, y), project(x, y, 1.75)
    height = bottom - top
    return Box(middle - 0.2 * height, top, 0.4 * height, height)


@pytest.mark.parametrize("fps", [2, 10, 30])
@pytest.mark.parametrize("velocity", [(1.4, 0), (1, -1), (0.9, 2.5)])
@pytest.mark.parametrize("pixels", [False, True])
def test_positions_and_speeds_are_those_on_the_ground(velocity, fps, pixels):
    tracker, random = Tracker(fps=fps, ground=GROUND, lines=[MIDDLE]), np.random.default_rng(0)
    speeds, events = [], []
    for frame in range(4 * fps):
        place = np.array([-2.5, 13]) + np.array(velocity) * frame / fps
        box = walker(*place)
        x, y = random.normal((box.x, box.y), 0.3)
        found = [Detection(Box(x, y, box.width, box.height), 0.9)]
        image = picture(box, size=SIZE) if pixels else None
        result = tracker.update(image, detections=found, size=SIZE)
        (track,) = result.tracks
        assert dist((track.position.x, track.position.y), place) < 0.3
        speeds.append(track.speed)
        events += [event for event in result.events if event.line]
    assert speeds[0] is None
    assert speeds[3 * fps // 2 :] == pytest.approx([hypot(*velocity)] * (5 * fps // 2), rel=0.05)
    (crossing,) = events
    assert crossing.speed == pytest.approx(hypot(*velocity), rel=0.05)
    assert 0 < crossing.position.x < 0.9


def run(tracker, frames):
    return [
        tracker.update(detections=[Detection(walker(-1 + frame / 10, 12))], size=SIZE)
        for frame in frames
    ]


def test_they_survive_saving_and_reach_the_exports():
    tracker = Tracker(fps=10, ground=GROUND, lines=[MIDDLE])
    run(tracker, range(8))
    restored = Tracker.from_bytes(tracker.to_bytes())
    results = run(tracker, range(8, 20))
    assert run(restored, range(8, 20)) == results
    assert [decode_result(encode_result(result)) for result in results] == results
    *_, row = csv.DictReader(b"".join(export(results, "csv", ground=True)).decode().splitlines())
    values = [float(row[name]) for name in ("position_x", "position_y", "speed")]
    assert values == pytest.approx([0.9, 12, 1], abs=0.05)


def test_without_ground_results_have_no_such_keys():
    results = run(Tracker(lines=[MIDDLE]), range(20))
    assert results[-1].tracks[0].position is results[-1].tracks[0].speed is None
    assert not any(b"position" in line or b"speed" in line for line in map(encode_result, results))


def test_a_box_above_the_horizon_has_no_position():
    corners = {(0.45, 0.5): (0, 50), (0.55, 0.5): (5, 50), (1, 1): (5, 0), (0, 1): (0, 0)}
    tracker = Tracker(ground=[{"point": at, "metres": metres} for at, metres in corners.items()])
    (bird,) = tracker.update(objects=[Box(300, 20, 30, 30)], size=SIZE).tracks
    assert bird.position is None


@pytest.mark.parametrize(
    ("ground", "cause"),
    [
        (GROUND[:3], "at least 4"),
        ([spot(-3, 9), spot(0, 9), spot(3, 9), spot(5, 22)], "one line"),
        ([GROUND[0]] * 4, "one line"),
        ([*GROUND[:2], GROUND[2] | {"metres": [-5, 22]}, GROUND[3] | {"metres": [5, 22]}], "flat"),
        ([*GROUND, spot(0, 15), spot(1, 12) | {"metres": [1, 21]}], "flat"),
    ],
)
def test_points_that_fix_no_plane_are_refused(ground, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Tracker(ground=ground)
