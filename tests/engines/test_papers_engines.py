"""What `adasr` and `parts` have in common, on generated scenes with known boxes."""

import cv2
import numpy as np
import pytest

from benchmarks.papers.rules import RULES
from service.media import scene
from tracker_core import Box, Tracker
from tracker_core.engines.adasr.engine import AdasrEngine
from tracker_core.engines.adasr.options import AdasrOptions
from tracker_core.engines.protocol import Prediction
from tracker_core.engines.registry import create_engine, restore_model
from tracker_core.frame import Frame
from tracker_core.numeric.homotopy import homotopy

both = pytest.mark.parametrize("engine", ["adasr", "parts"])


def texture(seed, cells, size, low, high):
    noise = np.random.default_rng(seed).integers(low, high, (cells, cells, 3), np.uint8)
    return cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)


BACKGROUND, LOOK = texture(0, 30, 200, 90, 130), texture(1, 6, 120, 0, 256)


def picture(box):
    image = BACKGROUND.copy()
    x, y, width, height = (round(value) for value in (box.x, box.y, box.width, box.height))
    image[y : y + height, x : x + width] = cv2.resize(LOOK, (width, height))
    return image


def follow(boxes, **settings):
    tracker = Tracker(**settings)
    tracker.update(picture(boxes[0]), boxes[:1])
    for box in boxes[1:]:
        tracker.update(picture(box))
    return tracker


@pytest.mark.parametrize(
    ("engine", "rule"), [(engine, rule) for engine, rules in RULES.items() for rule in rules]
)
def test_every_literal_rule_tracks(engine, rule):
    boxes = [Box(30 + 2 * step, 50 + step, 40, 48) for step in range(24)]
    [track] = follow(boxes, engine=engine, engine_options=RULES[engine][rule]).tracks
    assert track.status == "tracking"
    assert track.box.overlap(boxes[-1]) > 0.6


@both
@pytest.mark.parametrize("growth", [1.006, 0.994])
def test_follows_a_change_of_size(engine, growth):
    boxes = [Box.around(100, 100, 60 * growth**step, 60 * growth**step) for step in range(60)]
    [track] = follow(boxes, engine=engine).tracks
    assert track.box.width == pytest.approx(boxes[-1].width, rel=0.15)


@both
@pytest.mark.parametrize("blank", [BACKGROUND, np.zeros_like(BACKGROUND)], ids=["gone", "black"])
def test_a_removed_object_is_lost_and_found_again(engine, blank):
    box = Box(80, 70, 40, 48)
    tracker = follow([box] * 10, engine=engine)
    statuses = [tracker.update(blank).tracks[0].status for _ in range(25)]
    assert "tracking" not in statuses
    assert statuses[-1] == "lost"
    for _ in range(5):
        [track] = tracker.update(picture(box)).tracks
    assert (track.id, track.status) == (1, "tracking")
    assert track.box.overlap(box) > 0.8


@both
def test_keeps_still_people_through_steps_in_the_lighting(engine):
    tracker, image, boxes = Tracker(engine=engine), scene.image(0), scene.boxes(0)
    tracker.update(image, boxes)
    for light in np.repeat([1, 0.7, 0.4, 1.15], 3):
        tracks = tracker.update(cv2.convertScaleAbs(image, alpha=light)).tracks
        assert [track.status for track in tracks] == ["tracking"] * 3
        assert min(t.box.overlap(box) for t, box in zip(tracks, boxes, strict=True)) > 0.8


def test_adasr_still_misses_an_object_once_all_its_samples_are_replaced():
    options = {"samples": 8, "replace_every": 1}
    tracker = follow([Box(80, 70, 40, 48)] * 80, engine="adasr", engine_options=options)
    assert tracker.update(BACKGROUND).tracks[0].status == "occluded"


def test_parts_reports_the_share_of_patches_in_view():
    box = Box(70, 70, 60, 60)
    tracker, covered = follow([box] * 10, engine="parts"), picture(box)
    assert tracker.tracks[0].visibility == 1
    covered[:, 111:] = 40
    [track] = tracker.update(covered).tracks
    assert track.status == "tracking"
    assert track.box.overlap(box) > 0.9
    assert track.visibility == pytest.approx(6 / 9)


@both
@pytest.mark.parametrize("box", [Box(10, 90, 180, 4), Box(90, 90, 4, 4), Box(-10.5, 60.2, 40, 40)])
def test_holds_an_awkward_box(engine, box):
    image, tracker = texture(2, 50, 200, 0, 256), Tracker(engine=engine)
    [first] = tracker.update(image, [box]).tracks
    for _ in range(10):
        [track] = tracker.update(image).tracks
    assert track.status == "tracking"
    assert track.box.overlap(first.box) > 0.7


@both
def test_continues_exactly_from_saved_state(engine):
    boxes = [Box(30 + 2 * step, 50 + step, 40, 48) for step in range(45)]
    live, restored = follow(boxes[:1], engine=engine), follow(boxes[:1], engine=engine)
    for step, box in enumerate(boxes):
        image = BACKGROUND if 25 < step < 30 else picture(box)
        restored = Tracker.from_bytes(restored.to_bytes())
        assert restored.update(image) == live.update(image)


@pytest.mark.parametrize("side", [-1, 1])
def test_eq_7_chooses_between_two_candidates_that_are_equally_like_the_template(side):
    engine, box = AdasrEngine(AdasrOptions()), Box(80, 70, 40, 48)
    model = engine.start(Frame(picture(box)), box)
    template, atoms = model.sample_set.atoms[0], model.sample_set.atoms

    def at_one_cosine(direction):
        away = direction - (direction @ template) * template
        return 0.95 * template + (1 - 0.95**2) ** 0.5 * away / np.linalg.norm(away)

    def code_distance(feature):
        code = homotopy(atoms, feature, 0.1, 12, False)[0]
        return np.abs(code - model.sample_set.prior).sum()

    nearest, *_, farthest = sorted(map(at_one_cosine, atoms[1:]), key=code_distance)
    features = np.zeros((13, 13, len(template)), np.float32)
    features[6, 6 + 4 * side], features[6, 6 - 4 * side] = nearest, farthest
    features[6, 6 - 4 * side] *= 1.0001  # Without eq. 7, this one would win.
    assert engine._best_place(model, template, features, box) == (4 * side, 0)


@both
@pytest.mark.parametrize("unseen", [0.0, 1.0])
def test_locate_leaves_the_model_as_it_is(engine, unseen):
    engine, box = create_engine(engine, {}), Box(80, 70, 40, 48)
    model = engine.start(Frame(picture(box)), box)
    before = {name: array.tobytes() for name, array in model.save().items()}
    assert engine.locate(Frame(picture(box) // 2), model, Prediction(box, box, unseen)).found
    assert {name: array.tobytes() for name, array in model.save().items()} == before


@pytest.mark.parametrize("name", ["channel", "templates_3", "templates_8", "searches"])
def test_a_parts_model_that_lacks_an_array_is_refused(name):
    box = Box(80, 70, 40, 48)
    arrays = create_engine("parts", {}).start(Frame(picture(box)), box).save()
    del arrays[name]
    with pytest.raises(ValueError, match="Part"):
        restore_model("parts", {}, arrays)
