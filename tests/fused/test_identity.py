"""A track stays with its own object, or says that it has lost it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import exits
from benchmarks.multi.sequences import Sequence
from service.evaluation.datasets import find_clips
from service.evaluation.runs import run_clip
from tests.fused.scenes import BACKGROUND, SPRITE, WIDTH, follow, picture, texture, walk
from tracker_core import Box, InvalidInputError, Tracker, metrics, settings_from_version_1
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.protocol import Prediction
from tracker_core.engines.registry import create_engine
from tracker_core.frame import Frame

LEAVING = walk(range(40), (WIDTH - 110.0, 150.0), (4.0, 0.0))
"""The last seven boxes are wholly outside."""


def statuses(tracks):
    return {track.status for track in tracks}


def test_a_twin_that_stays_does_not_take_the_track_of_an_object_that_left(engine_name):
    scene = picture(Box(200, 60, 40, 56))
    pictures = [picture(box, scene) for box in LEAVING] + [scene] * 150
    tracks = follow(Tracker(engine=engine_name), pictures, LEAVING[0])
    assert statuses(tracks[:22]) == {"tracking"}
    assert "tracking" not in statuses(tracks[33:])


def test_a_twin_that_stood_far_off_does_not_take_the_track_of_a_hidden_object(engine_name):
    scene, box = picture(Box(400, 40, 40, 56)), Box(60, 200, 40, 56)
    tracker = Tracker(engine=engine_name)
    tracks = follow(tracker, [picture(box, scene)] * 10 + [scene] * 80, box)
    assert "tracking" not in statuses(tracks[10:])
    moved = Box(220, 220, 40, 56)
    assert follow(tracker, [picture(moved, scene)] * 30)[-1].box.overlap(moved) > 0.7


@pytest.mark.parametrize("engine", ["adasr", "parts"])
def test_the_papers_engines_take_back_only_the_object_that_left(engine):
    tracker, back = Tracker(engine=engine), LEAVING[::-1]
    other = cv2.addWeighted(SPRITE, 0.8, texture(9, 96, 96, 16), 0.2, 0)
    other[..., 0] //= 2
    follow(tracker, [*map(picture, LEAVING), *[picture()] * 10], LEAVING[0])
    stranger = follow(tracker, [picture(box, sprite=other) for box in back + LEAVING])
    assert "tracking" not in statuses(stranger)
    own = follow(tracker, map(picture, back))[-1]
    assert own.status == "tracking" and own.box.overlap(back[-1]) > 0.6


def test_an_object_that_left_is_found_when_it_returns_and_one_in_other_clothes_is_not(engine_name):
    tracker, back = Tracker(engine=engine_name), LEAVING[::-1]
    follow(tracker, [*map(picture, LEAVING), *[picture()] * 30], LEAVING[0])
    other = SPRITE.copy()
    other[:48] = other[:48] * [0.6, 1.0, 0.7]
    stranger = follow(tracker, [picture(box, sprite=other) for box in back + LEAVING])
    assert "tracking" not in statuses(stranger)
    own = follow(tracker, map(picture, back))[-1]
    assert own.status == "tracking" and own.box.overlap(back[-1]) > 0.7


def test_an_object_that_was_drawn_across_the_edge_is_not_taken_to_leave(engine_name):
    boxes = walk(range(40), (100.0, 322.0), (2.0, 0.0), (60, 120))
    assert statuses(follow(Tracker(engine=engine_name), map(picture, boxes), boxes[0])) == {
        "tracking"
    }


def test_real_walkers_who_leave_are_not_replaced(shared):
    clip = Sequence(shared / "data" / "multi" / "PETS09-S2L1")
    cases = [replace(one, stop=min(one.stop, one.last + 100)) for one in exits.exits(clip)]
    cases = [one for one in cases if one.last - one.start < 20 and one.last < 400]
    tracking = {case: {} for case in cases}
    for case, frame, track in exits.follow(clip, cases, clip.images()):
        if track.status == "tracking":
            tracking[case][frame] = track.box
    runs = [exits.aftermath(clip, case, tracking[case]) for case in cases]
    assert len(runs) >= 6 and min(run.followed for run in runs) > 0.8
    assert sum(run.tracking for run in runs) <= 0.05 * sum(run.watched for run in runs)


def test_a_real_car_that_turns_is_followed_or_reported_lost(shared):
    [clip] = find_clips(shared / "data" / "single", ["uavdt_S1301"])
    run = run_clip(clip)
    tracking = np.array([track.status == "tracking" for track in run.tracks])
    assert (tracking & (metrics.overlaps(run.boxes, run.truth) < 0.1)).mean() < 0.015
    assert tracking.mean() > 0.5


def test_an_object_that_spins_is_followed_and_its_box_stays_around_it():
    def spun(degrees):
        image, turn = BACKGROUND.copy(), cv2.getRotationMatrix2D((40, 20), degrees, 1)
        turn[:, 2] += 200, 130
        sprite, border = texture(4, 80, 40, 10), cv2.BORDER_TRANSPARENT
        return cv2.warpAffine(sprite, turn, image.shape[1::-1], image, borderMode=border)

    tracks = follow(Tracker(), map(spun, range(0, 271, 5)), Box(200, 130, 80, 40))
    assert statuses(tracks) == {"tracking"}
    assert tracks[-1].box.overlap(Box(220, 110, 40, 80)) > 0.7


def lamp(image):
    down, across = np.indices(image.shape[:2])
    gain = 1 + 2 * np.exp(-((across - 100) ** 2 + (down - 128) ** 2) / 70**2)
    return np.clip(image * gain[..., None], 0, 255).astype(np.uint8)


def night_mode(image):
    return cv2.cvtColor(cv2.cvtColor(image * 2, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


@pytest.mark.parametrize("change", [lamp, night_mode])
def test_a_change_of_light_keeps_an_object_and_brings_back_none_that_went(engine_name, change):
    check_relighting(engine_name, change)


@pytest.mark.parametrize("change", [lamp, night_mode])
@pytest.mark.parametrize("engine", ["adasr", "parts"])
def test_the_papers_engines_outlast_a_change_of_light_too(engine, change):
    check_relighting(engine, change)


def check_relighting(engine, change):
    box = Box(80, 100, 40, 56)
    dim, empty = picture(box) // 3, picture() // 3
    pictures = [dim] * 20 + [change(dim)] * 30 + [dim] * 10 + [change(empty)] * 10
    tracks = follow(Tracker(engine=engine), pictures, box)
    assert statuses(tracks[:60]) == {"tracking"}
    assert min(track.box.overlap(box) for track in tracks[:60]) > 0.8
    assert "tracking" not in statuses(tracks[60:])


@pytest.mark.parametrize("engine", ["fused", "adasr", "parts"])
def test_a_real_van_is_kept_while_a_lamp_comes_on_and_goes_off(engine, shared):
    clip = Sequence(shared / "data" / "cases" / "parked-lamp")
    pictures, van = list(clip.images())[60:170], Box(221, 128, 66, 52)
    tracks = follow(Tracker(engine=engine, fps=clip.fps), pictures, van)
    assert statuses(tracks) == {"tracking"}
    assert tracks[-1].box.overlap(van) > 0.7


def test_a_track_is_given_up_while_it_is_doubtful_unless_it_looks_as_it_was_drawn():
    box, other = Box(80, 100, 40, 56), texture(2, 96, 96, 16)
    doubtful = {"confidence_weights": [-3.0] + [0.0] * 22}
    assert statuses(follow(Tracker(engine_options=doubtful), [picture(box)] * 80, box)) == {
        "tracking"
    }
    shares = np.minimum(np.arange(200) / 120, 1)
    morph = [picture(box, sprite=cv2.addWeighted(SPRITE, 1 - at, other, at, 0)) for at in shares]
    trusting = doubtful | {"give_up_below": 0}
    assert follow(Tracker(engine_options=trusting), morph, box)[-1].status == "tracking"
    assert follow(Tracker(engine_options=doubtful), morph, box)[-1].status == "lost"


def test_the_object_is_never_kept_as_its_own_distractor():
    engine, boxes = create_engine("fused", {"steady_seconds": 0}), walk(range(400), step=(0.5, 0.1))
    model = engine.start(Frame(picture(boxes[0])), boxes[0])
    samples, slots = model.verifier.samples, FusedOptions.DISTRACTOR_SLOTS
    first = samples.samples[-slots:].copy()
    for box in boxes:
        frame = Frame(
            picture(box, picture(Box(box.x + 70, 100, 40, 56), sprite=SPRITE[::-1, :, ::-1].copy()))
        )
        sighting = engine.locate(frame, model, Prediction(box, box))
        engine.learn(frame, model, sighting)
        assert not samples.on_object[-slots:].any()
    written = samples.atoms[-slots:][(samples.samples[-slots:] != first).any(1)]
    feature = sighting.observation.candidate.verification.feature
    assert len(written) and (written @ feature).max() < 0.95


@pytest.mark.parametrize("count", [0, 5, 32])
def test_a_wrong_number_of_confidence_weights_is_refused_but_stored_ones_are_mended(
    engine_name, count
):
    settings = {"engine": engine_name, "engine_options": {"confidence_weights": [0.5] * count}}
    with pytest.raises(InvalidInputError, match="confidence_weights"):
        Tracker(**settings)
    weights = Tracker(**settings_from_version_1(settings)).settings.engine_options
    assert sum(weights["confidence_weights"]) == 0.5 * min(count, 21 + (engine_name == "neural"))
