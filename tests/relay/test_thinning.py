import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import VideoReformatter

from benchmarks.multi.sequences import Sequence
from service.media.images import decode_image, encode_jpeg
from service.media.pictures import MAX_PIXELS
from service.relay.options import CameraOptions
from service.relay.pictures import JpegPicture, VideoPicture
from service.relay.thinning import ChangeGate, ThinningOptions
from tracker_core import Box, Track, Velocity


def from_video(image, timestamp=0.0):
    frame = av.VideoFrame.from_ndarray(image, "bgr24").reformat(format="yuv420p")
    return VideoPicture(frame, timestamp, VideoReformatter())


def from_mjpeg(image, timestamp=0.0):
    return JpegPicture(encode_jpeg(image), timestamp)


KINDS = pytest.mark.parametrize("picture", [from_video, from_mjpeg])


@KINDS
def test_noise_and_a_printed_clock_pass_once_a_second_and_a_faint_arrival_at_once(picture):
    chance, gate, passed = np.random.default_rng(0), ChangeGate(ThinningOptions()), []
    for step in range(28):
        image = np.repeat(chance.integers(90, 110, (720, 1280, 1), np.uint8), 3, axis=2)
        cv2.putText(image, f"12:00:0{step // 8}", (20, 40), 0, 1, (255, 255, 255), 2)
        if step >= 26:
            image[400:430, 8 * step : 8 * step + 12] -= 25
        if gate.passes(picture(image, step / 8)):
            passed.append(step)
    assert passed == [0, 8, 16, 24, 26, 27]


def sent_of_restless_view(tracks, arrival=False):
    """Which of the last 16 of 160 frames are sent, with the left quarter flickering throughout."""
    chance, gate, sent = np.random.default_rng(0), ChangeGate(ThinningOptions()), []
    for step in range(160):
        image = np.full((90, 160, 3), 100, np.uint8)
        image[:, :40] = chance.integers(70, 130, (90, 40, 1))
        if arrival and step >= 148:
            image[40:44, step - 30 : step - 28] -= 25
        if gate.passes(from_video(image, step / 8)):
            gate.learn(tracks)
            sent.append(step)
    return [step for step in sent if step >= 144]


def track_at(speed):
    return Track(1, "vehicle", "tracking", 1.0, 1.0, Box(100, 10, 30, 30), Velocity(speed, 0))


@pytest.mark.parametrize("tracks", [[], [track_at(1)]], ids=["empty", "parked"])
def test_change_that_shows_nothing_stops_counting_but_a_faint_arrival_beside_it_counts(tracks):
    assert len(sent_of_restless_view(tracks)) == 2
    assert sent_of_restless_view(tracks, arrival=True)[-12:] == list(range(148, 160))


def test_all_change_counts_while_a_track_moves():
    assert len(sent_of_restless_view([track_at(20)])) == 16


def test_no_frame_of_real_video_is_held_back_in_which_someone_has_moved(shared):
    clip, gate = (
        Sequence(shared / "data/multi/CAVIAR-OneLeaveShop1cor"),
        ChangeGate(ThinningOptions()),
    )
    sent = 0
    for frame, image in enumerate(clip.images()):
        if gate.passes(from_video(image, frame / clip.fps)):
            sent = frame
        for path in clip.paths.values():
            if frame in path and sent in path:
                assert path[frame].overlap(path[sent]) > 0.6


@KINDS
@pytest.mark.parametrize(("size", "sent"), [((1920, 1080), (960, 540)), ((721, 1281), (540, 960))])
def test_large_pictures_are_scaled_down_and_keep_their_colours(picture, size, sent):
    original = picture(np.full((size[1], size[0], 3), (20, 120, 235), np.uint8))
    image = decode_image(original.jpeg(960), MAX_PIXELS)
    assert image.shape[1::-1] == sent
    assert np.abs(image.astype(int) - (20, 120, 235)).max() <= 5
    assert decode_image(original.jpeg(2000), MAX_PIXELS).shape[1::-1] == size


def test_drawn_boxes_get_every_frame_whole_unless_limits_are_given():
    camera = CameraOptions(source="0")
    whole = ThinningOptions.for_camera(camera, has_detector=False)
    assert (whole.max_fps, whole.max_width) == (None, None)
    gate, still = ChangeGate(whole), from_video(np.zeros((48, 64, 3), np.uint8))
    assert gate.passes(still) and gate.passes(still)
    asked = CameraOptions(source="0", every_frame=True, max_fps=20)
    assert ThinningOptions.for_camera(asked, True) == ThinningOptions(20, None, 0)
