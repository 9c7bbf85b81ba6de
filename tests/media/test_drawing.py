from dataclasses import replace

import av
import numpy as np
import pytest

from service.media import scene
from service.media.drawing import Painter, annotate
from service.media.encoding import write_video
from service.media.pictures import Picture
from tests.media.samples import difference, picture, read
from tracker_core import Box, FrameResult, Line, Track, Velocity, Zone

BLACK = np.zeros((200, 300, 3), np.uint8)


def result(status="tracking", x=100, label=None, timestamp=0.0):
    track = Track(1, label, status, 1, 1, Box(x, 80, 60, 70), Velocity(0, 0))
    return FrameResult(0, timestamp, 300, 200, (track,), ())


@pytest.mark.parametrize(
    ("status", "least", "most"), [("tracking", 1, 1), ("occluded", 0.4, 0.9), ("lost", 0, 0)]
)
def test_a_box_is_solid_dashed_or_left_out(status, least, most):
    painted = Painter().paint(BLACK, result(status, label="a\0\n<b>" * 99))
    assert least <= painted[80:150, 100].any(axis=1).mean() <= most
    assert not painted[90:140, 110:150].any()
    assert not BLACK.any()


def test_a_trail_follows_the_feet_and_fades():
    painter = Painter()
    painter.paint(BLACK, result(x=0))
    assert painter.paint(BLACK, result(x=200, timestamp=1))[150, 100].any()
    assert not painter.paint(BLACK, result(x=200, timestamp=2.5))[150, 100].any()


def test_zones_and_lines_are_drawn_in_fractions():
    zone = Zone(name="z", points=[(0.1, 0.5), (0.2, 0.5), (0.2, 0.9)])
    line = Line(name="l", start=(0.9, 0), end=(0.9, 1), inside=(1, 1))
    painted = Painter([zone], [line]).paint(BLACK, result("lost"))
    assert painted[140, 60].all()
    assert painted[30, 270].all()
    assert painted[100, 285].all(), "an arrow points in"
    assert not painted[100, 255].any()


def test_no_picture_is_read_past_the_last_result():
    pictures = (Picture(frame, 0.0, BLACK) for frame in range(3))
    assert len(list(annotate(pictures, [result(), result()], Painter()))) == 2
    assert next(pictures).frame == 2


def test_the_video_is_what_browsers_play_with_each_frames_time(tmp_path):
    path = tmp_path / "http:odd name.mp4"
    times = [5.0, 5.04, 5.5, 5.6, 1.0, 1.2]
    write_video(path, (Picture(n, time, picture(n, 97, 63)) for n, time in enumerate(times)))

    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(path) as container:
        stream = container.streams.video[0]
        assert (stream.cctx.name, stream.cctx.pix_fmt) == ("h264", "yuv420p")
    pictures = read(data)
    assert [one.timestamp for one in pictures] == pytest.approx([0, 0.04, 0.5, 0.6, 0.7, 0.9])
    assert difference(pictures[0].image[:63, :97], picture(0, 97, 63)) < 4


def test_the_scenes_boxes_hold_all_that_moves():
    moved = (scene.image(10) != scene.image(60)).any(axis=2)
    for box in scene.boxes(10) + scene.boxes(60):
        rows = slice(round(box.y) - 2, round(box.y + box.height) + 3)
        columns = slice(round(box.x) - 2, round(box.x + box.width) + 3)
        assert moved[rows, columns].mean() > 0.35
        moved[rows, columns] = False
    assert not moved.any()


def test_the_captions_of_tracks_in_one_place_both_show():
    [track] = result(label="person").tracks
    both = replace(result(), tracks=(track, replace(track, id=2)))
    above = Painter().paint(BLACK, both)[:77, 101]
    assert {(248, 189, 56), (60, 146, 251)} <= set(map(tuple, above.tolist()))
