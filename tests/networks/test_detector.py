"""`people-vehicles` on real pictures: what it finds, and where and how often it looks."""

from itertools import islice

import cv2
import numpy as np
import pytest

from benchmarks.multi.sequences import Sequence
from tests.tracker.stage import in_view
from tracker_core import Box, InvalidInputError, Settings, Tracker
from tracker_core.networks.detection import load_detector

pytestmark = pytest.mark.usefixtures("installed")
FRAME_PIXELS = 640 * 480


def network_tracker(**options):
    return Tracker(detector="people-vehicles", detector_options=options, fps=7)


@pytest.fixture
def pixels(monkeypatch):
    """The area of each picture that the network is given."""
    network, areas = load_detector("people-vehicles"), []
    detect = network.detect
    monkeypatch.setattr(network, "detect", lambda one: areas.append(one.size // 3) or detect(one))
    return areas


def followed_share(clip, frames, label, every=1, repeat=1, fps=None):
    """The share of true boxes that the track covers which covers their object most often."""
    tracker, covers = Tracker(detector="people-vehicles", fps=fps or clip.fps / every), {}
    for frame, image in islice(enumerate(clip.images()), frames.start, frames.stop, every):
        for _ in range(repeat):
            tracks = tracker.update(image).tracks
        seen = [track for track in tracks if track.status == "tracking" and track.label == label]
        for who, path in clip.paths.items():
            if frame in path and path[frame].height > 40:
                ids = [track.id for track in seen if track.box.overlap(path[frame]) > 0.5]
                covers.setdefault(who, []).append(ids[0] if ids else None)
    best = (max(map(ids.count, filter(None, ids)), default=0) for ids in covers.values())
    return sum(best) / sum(map(len, covers.values()))


@pytest.mark.parametrize(
    ("name", "frames", "label", "changes", "least"),
    [
        ("PETS09-S2L1", range(280, 400), "person", {}, 0.88),
        ("PETS09-S2L1", range(280, 400), "person", {"every": 3}, 0.8),
        ("CAVIAR-OneLeaveShop1cor", range(100), "person", {"repeat": 2, "fps": 60}, 0.66),
        ("ETH-Sunnyday", range(90), "person", {}, 0.65),
        ("SF-Street", range(170, 260), "vehicle", {}, 0.9),
    ],
    ids=["fixed camera", "2 frames a second", "60 frames a second", "moving camera", "vehicles"],
)
def test_objects_are_found_and_keep_their_ids(shared, name, frames, label, changes, least):
    clip = Sequence(shared / "data" / "multi" / name)
    assert followed_share(clip, frames, label, **changes) >= least


def test_a_busy_scene_takes_a_fraction_of_the_pixels_of_a_network_on_every_frame(campus, pixels):
    tracker, (_, images) = network_tracker(), campus
    for image in images:
        tracker.update(image)
    assert sum(pixels) < 0.4 * FRAME_PIXELS * len(images)


@pytest.mark.parametrize("clock", [False, True])
def test_what_stands_still_stays_one_track_and_costs_almost_nothing(campus, pixels, clock):
    tracker, random, image = network_tracker(), np.random.default_rng(0), campus[1][0]
    grain = [cv2.add(image, random.integers(0, 5, image.shape, np.uint8)) for _ in range(5)]
    for frame in range(7 * 45):
        noisy = grain[frame % 5].copy()
        if clock:
            cv2.putText(noisy, f"12:00:{frame // 7:02}", (20, 550), 0, 1, (255, 255, 255), 2)
        seen = in_view(tracker.update(noisy))
        if frame == 7 * 15:
            settled = set(seen)
            pixels.clear()
    assert len(settled) >= 4 and set(seen) == settled
    assert sum(pixels) < 0.03 * FRAME_PIXELS * 7 * 30


def test_someone_who_walks_into_a_quiet_picture_is_found_at_once(campus):
    tracker, (_, images) = network_tracker(labels=["person"]), campus
    ground = np.median(images[::4], axis=0).astype(np.uint8)
    for _ in range(7 * 6):
        known = set(in_view(tracker.update(ground)))
    for image in images[10:12]:
        seen = in_view(tracker.update(image))
    assert len(set(seen) - known) >= 3


@pytest.mark.parametrize("name", ["WavingTrees", "PETS2001-lighting"])
def test_foliage_and_changing_light_start_no_track(shared, name):
    clip = Sequence(shared / "data" / "empty" / name)
    tracker = Tracker(detector="people-vehicles", fps=clip.fps)
    assert not any(tracker.update(image).tracks for image in islice(clip.images(), 400))


@pytest.mark.parametrize("effort", ["balanced", "best"])
def test_a_restore_after_every_frame_changes_nothing(campus, effort):
    steady, saved = network_tracker(effort=effort), network_tracker(effort=effort).to_bytes()
    for frame, image in enumerate(campus[1][:20]):
        image = image if frame < 15 else cv2.resize(image, (640, 360))
        restored = Tracker.from_bytes(saved)
        assert restored.update(image) == steady.update(image)
        saved = restored.to_bytes()
    assert len(steady.tracks) >= 4


def test_options_choose_what_starts_a_track(campus):
    def found(**options):
        tracker = network_tracker(**options)
        return [tracker.update(image) for image in campus[1][:4]][-1].tracks

    right_half = [(0.5, 0), (1, 0), (1, 1), (0.5, 1)]
    assert {track.label for track in found()} == {"person", "vehicle"}
    assert {track.label for track in found(labels=["vehicle"])} == {"vehicle"}
    assert [track.box.x < 384 for track in found(ignore=[right_half])] == [True]
    assert {track.label for track in found(least_size=0.11)} == {"person"}


def test_an_unknown_label_is_refused_with_the_known_ones():
    with pytest.raises(InvalidInputError, match=r"'car'.*vehicle, person, bike"):
        network_tracker(labels=["car"])


def test_a_drawn_person_gets_no_second_track_and_tracks_outlast_a_change_of_options(campus):
    tracker, box = network_tracker(labels=["person"]), Box(499, 158, 31, 75)
    tracker.update(campus[1][0], [box])
    tracker.configure(
        Settings(detector="people-vehicles", fps=7, detector_options={"effort": "best"})
    )
    for image in campus[1][1:8]:
        tracks = tracker.update(image).tracks
    assert [track.id for track in tracks if track.label == "person"] == [1, 2, 3]


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3), (900, 3, 3), (40, 4000, 3)])
def test_the_thinnest_frames_are_looked_at(shape):
    tracker, random = network_tracker(), np.random.default_rng(0)
    for _ in range(4):
        result = tracker.update(random.integers(0, 256, shape, np.uint8))
    assert (result.height, result.width, result.tracks) == (*shape[:2], ())
