"""What a user sees of `fused` and `neural`."""

from unittest.mock import patch

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fused.scenes import BACKGROUND, HEIGHT, SPRITE, WIDTH, follow, picture, texture, walk
from tracker_core import Box, Tracker
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.redetect import tile
from tracker_core.engines.fused.verify import Verifier
from tracker_core.engines.neural.network import Network
from tracker_core.features.lighting import Lighting
from tracker_core.frame import Frame


@pytest.fixture
def tracker(engine_name):
    return Tracker(engine=engine_name)


def test_follows_a_change_of_size_and_aspect(tracker):
    boxes = [Box.around(100 + 3 * at, 150, 40 * 1.012**at, 56 * 1.002**at) for at in range(60)]
    tracks = follow(tracker, map(picture, boxes), boxes[0])
    assert {track.status for track in tracks} == {"tracking"}
    assert min(track.box.overlap(box) for track, box in zip(tracks, boxes, strict=True)) > 0.7


@pytest.mark.parametrize("absence", [picture(), 0 * BACKGROUND, texture(5, WIDTH, HEIGHT, 20)])
def test_is_lost_while_absent_and_found_across_the_frame(tracker, absence):
    before, after = walk(range(20)), walk(range(25), (420.0, 60.0), (-1.0, 1.0))
    follow(tracker, map(picture, before), before[0])
    absent = follow(tracker, [absence] * 50)
    assert "tracking" not in {track.status for track in absent}
    assert (absent[0].status, absent[-1].status) == ("occluded", "lost")
    back = follow(tracker, map(picture, after))[-1]
    assert (back.id, back.status) == (1, "tracking")
    assert back.box.overlap(after[-1]) > 0.7


def test_is_carried_behind_a_pillar_and_says_how_much_is_in_view(tracker):
    boxes = walk(range(90), step=(3.0, 0.0))
    pictures = [picture(box) for box in boxes]
    for image in pictures:
        image[:, 190:260] = 70
    tracks = follow(tracker, pictures, boxes[0])
    assert tracks[15].visibility == 1 and tracks[15].confidence > 0.8
    assert tracks[30].visibility < 0.8
    assert tracks[42].status == "occluded" and tracks[42].confidence <= 0.5
    assert tracks[-1].status == "tracking" and tracks[-1].box.overlap(boxes[-1]) > 0.7


@pytest.mark.parametrize(("gain", "offset"), [(0.5, 0), (1.4, 0), (1, 45)])
def test_a_step_in_the_light_changes_nothing(tracker, gain, offset):
    box = Box(80, 100, 40, 56)
    relit = cv2.convertScaleAbs(picture(box), alpha=gain, beta=offset)
    tracks = follow(tracker, [picture(box)] * 20 + [relit] * 10 + [picture(box)] * 5, box)
    assert {track.status for track in tracks} == {"tracking"}
    assert min(track.box.overlap(box) for track in tracks) > 0.8


def test_a_cut_to_a_brighter_scene_is_not_taken_for_a_step_in_the_light():
    lighting = Lighting.start(Frame(BACKGROUND))
    other = texture(7, WIDTH, HEIGHT, 10, 130, 190)
    assert len(lighting.guesses(Frame(other))) == 1
    _, undone = lighting.guesses(Frame(BACKGROUND + 40))
    assert (undone.gain, undone.offset) == pytest.approx((1, -40), abs=0.5)


def test_a_fair_match_will_do_in_the_same_scene_but_not_after_a_cut():
    tracker, box = Tracker(), Box(80, 100, 40, 56)
    follow(tracker, [picture(box)] * 20, box)
    saved, elsewhere = tracker.to_bytes(), texture(7, WIDTH, HEIGHT, 10, 90, 150)
    elsewhere[60:200, 40:160] = BACKGROUND[60:200, 40:160]

    def is_tracked(fading, background):
        sprite = cv2.addWeighted(SPRITE, 1 - fading, texture(2, 96, 96, 16), fading, 0)
        [track] = follow(Tracker.from_bytes(saved), [picture(box, background, sprite)])
        return track.status == "tracking"

    fadings = np.linspace(0, 1, 41)
    same, cut = (sum(is_tracked(f, ground) for f in fadings) for ground in (BACKGROUND, elsewhere))
    assert 0 < cut < same < len(fadings)


def test_a_calm_object_that_leaps_is_followed(tracker):
    boxes = [Box(80, 100, 40, 56)] * 21 + [Box(120, 100, 40, 56)] * 2
    for track, box in zip(follow(tracker, map(picture, boxes), boxes[0]), boxes, strict=True):
        assert track.status == "tracking" and track.box.overlap(box) > 0.7


@pytest.mark.parametrize(("fps", "verified"), [(25, 10), (10, 15), (5, 30)])
def test_a_steady_object_is_verified_about_every_tenth_of_a_second(fps, verified):
    tracker, boxes = Tracker(engine_options={"peak_above": 2}, fps=fps), walk(range(50))
    follow(tracker, map(picture, boxes[:20]), boxes[0])
    with patch.object(Verifier, "verify", autospec=True, side_effect=Verifier.verify) as verify:
        tracks = follow(tracker, map(picture, boxes[20:]))
    assert verify.call_count == verified
    assert min(track.box.overlap(box) for track, box in zip(tracks, boxes[20:], strict=True)) > 0.8


@pytest.mark.parametrize("frames", range(20, 24))
def test_a_steady_object_that_vanishes_is_missed_at_once(tracker, frames):
    boxes = walk(range(frames))
    tracks = follow(tracker, [*map(picture, boxes), picture()], boxes[0])
    assert [track.status for track in tracks[-2:]] == ["tracking", "occluded"]


def test_the_network_is_skipped_only_while_the_object_is_clear_to_see(shared, monkeypatch):
    monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(shared / "models"))
    tracker, boxes = Tracker(engine="neural"), walk(range(41))
    follow(tracker, [picture(boxes[0])], boxes[0])
    with patch.object(Network, "propose", autospec=True, side_effect=Network.propose) as propose:
        follow(tracker, map(picture, boxes[1:]))
        assert 10 <= propose.call_count <= 20
        propose.reset_mock()
        follow(tracker, [picture()] * 8)
        assert propose.call_count >= 8
        propose.reset_mock()
        tiny = walk(range(21), step=(0.5, 0.0), size=(12, 12))
        follow(Tracker(engine="neural"), map(picture, tiny), tiny[0])
        assert propose.call_count > 20


def test_a_missing_object_does_not_take_a_twin_that_has_a_track(tracker):
    own, twin = Box(80, 100, 40, 56), Box(200, 100, 40, 56)
    tracker.update(picture(own, picture(twin)), [own, twin])
    for _ in range(30):
        tracks = tracker.update(picture(twin)).tracks
    assert [track.status for track in tracks] == ["lost", "tracking"]


@pytest.mark.parametrize("right", range(40, 90, 6))
def test_is_found_at_any_distance_from_where_it_vanished(right):
    tracker, own = Tracker(), Box(80, 100, 40, 56)
    follow(tracker, [picture(own)] * 10 + [picture()] * 10, own)
    moved = Box(80 + right, 100, 40, 56)
    assert follow(tracker, [picture(moved)] * 5)[-1].box.overlap(moved) > 0.7


def test_a_track_that_took_a_look_alike_goes_back_to_its_object():
    tracker, own, other = Tracker(), Box(80, 100, 40, 56), Box(150, 110, 40, 56)
    alike = cv2.addWeighted(SPRITE, 0.72, texture(9, 96, 96, 16), 0.28, 0)
    follow(tracker, [picture(own)] * 20 + [picture()] * 15, own)
    decoy = picture(other, sprite=alike)
    assert follow(tracker, [decoy] * 10)[-1].box.overlap(other) > 0.5
    assert follow(tracker, [picture(own, decoy)] * 15)[-1].box.overlap(own) > 0.7


def test_follows_a_jerk_of_the_camera(tracker):
    world, box = (
        picture(Box(300, 200, 16, 16), texture(3, 800, 600, 20, 60, 190)),
        Box(200, 100, 16, 16),
    )
    views = [world[100:420, left : left + 480].copy() for left in [100] * 5 + [145]]
    last = follow(tracker, views, box)[-1]
    assert last.status == "tracking" and last.box.overlap(Box(155, 100, 16, 16)) > 0.6


def test_state_is_small_and_a_frame_changes_little_of_it(tracker):
    boxes, written = walk(range(49)), 0
    tracker.update(picture())
    scene = len(tracker.to_bytes())
    tracker.update(picture(boxes[0]), boxes[:1])
    for box in boxes[1:]:
        before = tracker.to_parts()
        tracker.update(picture(box))
        written += sum(len(new) for name, new in tracker.to_parts().items() if new != before[name])
    assert len(tracker.to_bytes()) - scene <= 128 * 1024
    assert written / 48 - scene <= 16 * 1024


@settings(max_examples=25)
@given(st.data())
def test_any_box_and_any_options_within_their_bounds_give_finite_boxes(data):
    options = {}
    for name in data.draw(st.sets(st.sampled_from(sorted(FusedOptions.model_fields)), max_size=30)):
        limits = FusedOptions.model_json_schema()["properties"][name]
        if "minimum" in limits:
            options[name] = limits[data.draw(st.sampled_from(["minimum", "maximum"]))]
    width, height = (data.draw(st.sampled_from([2, 4.5, 40, 500, 3000])) for _ in range(2))
    box = Box.around(data.draw(st.floats(0, WIDTH)), data.draw(st.floats(0, HEIGHT)), width, height)
    pictures = [picture(box)] * 9 + [0 * BACKGROUND, picture()] * 2
    for track in follow(Tracker(engine="fused", engine_options=options), pictures, box):
        assert np.isfinite([track.box.x, track.box.y, track.box.width, track.box.height]).all()
        assert 0 <= track.confidence <= 1


@given(st.floats(30, 700), st.floats(30, 700), st.floats(0, WIDTH), st.floats(0, HEIGHT))
def test_a_sweep_reaches_every_point_of_the_frame(across, down, x, y):
    turns = range(int(np.ceil(WIDTH / across) * np.ceil(HEIGHT / down)))
    tiles = [tile(Frame(BACKGROUND), Box(0, 0, 9, 9), (across, down), [1], turn) for turn in turns]
    gaps = [max(abs(one.centre[0] - x) / across, abs(one.centre[1] - y) / down) for one in tiles]
    assert min(gaps) <= 0.5 + 1e-9
