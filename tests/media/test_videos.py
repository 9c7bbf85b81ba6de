import io
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import VideoReformatter
from hypothesis import given
from hypothesis import strategies as st

from service.media import decoding
from service.media.colours import as_bgr
from service.media.containers import is_cut
from service.media.encoding import write_video
from service.media.errors import MediaError
from service.media.images import encode_jpeg
from service.media.pictures import MAX_PIXELS
from service.media.progress import Progress
from service.media.videos import probe_video, read_frames
from tests.media.samples import difference, packets, picture, read, video, zeroed

QUIET_X265 = {"x265-params": "log-level=none:pools=none:keyint=10"}
FRAGMENTS = {"movflags": "frag_keyframe+empty_moov"}
KINDS = {
    "H.264 in MP4": {"options": {"g": "10"}},
    "H.264 with open groups": {"options": {"x264-params": "open-gop=1:keyint=10:b-adapt=0"}},
    "H.264 in fragments": {"options": {"g": "10"}, "container_options": FRAGMENTS},
    "H.264 in MKV with longer audio": {"container": "matroska", "audio_seconds": 5},
    "H.264 in AVI": {"container": "avi", "options": {"g": "10"}},
    "H.264 in TS": {"container": "mpegts", "options": {"g": "10"}},
    "H.264 in FLV": {"container": "flv", "options": {"g": "10"}},
    "H.264 with no container": {"container": "h264"},
    "H.264 in 10 bits": {"pixels": "yuv420p10le"},
    "H.264 in grey": {"pixels": "gray"},
    "H.265 in MOV": {"codec": "libx265", "container": "mov", "options": QUIET_X265},
    "VP9 in WebM, odd size": {"codec": "libvpx-vp9", "container": "webm", "size": (97, 63)},
    "AV1 in MP4": {"codec": "libsvtav1", "options": {"preset": "12", "g": "16"}},
    "MJPEG in AVI": {"codec": "mjpeg", "container": "avi", "pixels": "yuvj420p"},
    "MJPEG with no container": {"codec": "mjpeg", "container": "mjpeg", "pixels": "yuvj420p"},
    "MPEG-4 in AVI": {"codec": "mpeg4", "container": "avi"},
    "MPEG-2 in TS": {"codec": "mpeg2video", "container": "mpegts", "options": {"bf": "2"}},
    "MPEG-1 in MPG": {"codec": "mpeg1video", "container": "mpeg"},
}
FRAMES = 60


@cache
def sample(kind):
    return video(times=range(0, 40 * FRAMES, 40), **KINDS[kind])


def read_until_error(data):
    pictures = []
    with pytest.raises(MediaError) as caught:
        for one in read_frames(io.BytesIO(data), MAX_PIXELS):
            pictures.append(one)
    return pictures, caught.value


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_its_pictures_and_their_times(kind):
    size = KINDS[kind].get("size", (96, 64))
    pictures = read(sample(kind))
    info = probe_video(io.BytesIO(sample(kind)), MAX_PIXELS)

    assert (info.width, info.height, info.frames, info.fps) == (*size, FRAMES, 25)
    assert [one.frame for one in pictures] == list(range(FRAMES))
    assert [one.timestamp for one in pictures] == pytest.approx(np.arange(FRAMES) / 25)
    for one in pictures:
        assert one.image.flags.c_contiguous
        assert one.image[16, 16 + one.frame].min() > 200
        assert "grey" in kind or difference(one.image, picture(one.frame, *size)) < 8


def read_with_progress(data, **options):
    """The pictures, the progress at each of them, and the progress at the end."""
    progress = Progress()
    frames = read_frames(io.BytesIO(data), MAX_PIXELS, 0, progress, **options)
    pictures, marks = zip(*((one, replace(progress)) for one in frames), strict=True)
    return pictures, marks, progress


def codes(progress):
    return [warning.code for warning in progress.warnings]


def assert_resumes(data, starts):
    whole, marks, end = read_with_progress(data)
    for start in (*starts, len(whole)):
        for progress in (replace(marks[start - 1]), Progress(), replace(marks[0])):
            rest = read(data, start=start, progress=progress)
            assert [one[:2] for one in rest] == [one[:2] for one in whole[start:]]
            assert all((one.image == whole[one.frame].image).all() for one in rest)
            assert progress == end


@pytest.mark.parametrize("kind", KINDS)
def test_resuming_gives_the_same_pictures(kind):
    assert_resumes(sample(kind), (1, 29, 40, 41, 48))


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_video_gives_no_warning(kind):
    assert codes(read_with_progress(sample(kind), fps=25)[2]) == []


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts", "avi", "flv"])
def test_resuming_starts_at_the_last_key_frame(container, monkeypatch):
    data = video(container=container, times=range(0, 16_000, 40), options={"g": "10"})
    progress = read_with_progress(data)[1][384]
    decoded = []
    monkeypatch.setattr(decoding, "check_pixels", lambda *size: decoded.append(size))
    assert len(read(data, start=385, progress=progress)) == 15
    assert len(decoded) < 30


@pytest.mark.parametrize(
    "kind",
    [
        *("H.264 in MP4", "H.264 in fragments", "H.264 in AVI", "H.264 in TS", "H.265 in MOV"),
        *("AV1 in MP4", "MJPEG in AVI", "MPEG-4 in AVI"),
    ],
)
def test_a_damaged_frame_is_skipped_and_counted(kind):
    data = zeroed(sample(kind), *packets(sample(kind))[24])
    pictures, _, progress = read_with_progress(data)
    assert [one.frame for one in pictures] == list(range(FRAMES - 1))
    assert (progress.skipped, codes(progress)) == (1, ["frames_skipped"])
    assert pictures[-1].image[16, 16 + FRAMES - 1].min() > 200
    assert_resumes(data, (22, 24, 25, 31, 52))


@pytest.mark.parametrize(
    "kind",
    [
        *("H.264 in MP4", "H.264 with open groups", "H.264 in fragments", "H.264 in TS"),
        *(
            "H.264 in MKV with longer audio",
            "H.264 in FLV",
            "VP9 in WebM, odd size",
            "MJPEG in AVI",
        ),
    ],
)
def test_a_damaged_stretch_is_never_lost_in_silence(kind):
    first, last = (packets(sample(kind))[index][0] for index in (26, 34))
    data = zeroed(sample(kind), first, last - first)
    pictures, _, progress = read_with_progress(data)
    assert progress.skipped == pytest.approx(FRAMES - len(pictures), rel=0.5)
    assert progress.skipped >= 8
    assert_resumes(data, (20, len(pictures) - 1))


@pytest.mark.parametrize("kind", ["H.264 in fragments", "H.264 in TS", "MJPEG in AVI"])
def test_a_recording_that_stops_inside_its_last_frame_is_read_to_there(kind):
    start, size = packets(sample(kind))[-1]
    pictures, _, progress = read_with_progress(sample(kind)[: start + size // 2])
    assert len(pictures) == FRAMES - 1
    assert "video_cut" in codes(progress)


def test_joined_recordings_have_one_growing_timeline():
    second = video(container="mpegts", options={"g": "10"})
    data = sample("H.264 in TS") + second + sample("H.264 in TS")
    pictures, _, progress = read_with_progress(data)
    assert [one.timestamp for one in pictures] == pytest.approx(np.arange(2 * FRAMES + 25) / 25)
    assert codes(progress) == ["timestamps_go_back"]
    assert_resumes(data, (59, 60, 61, 75, 120))


def test_joined_recordings_may_number_their_streams_differently():
    second = video(container="mpegts", container_options={"mpegts_start_pid": "300"})
    times = [one.timestamp for one in read(sample("H.264 in TS") + second)]
    assert len(times) >= FRAMES + 24  # FFmpeg may hold back the frame before the join.
    assert (np.diff(times) > 0).all()


@pytest.mark.parametrize("error", [-2000, 10**6])
def test_one_wrong_timestamp_does_not_move_the_others(error):
    file = io.BytesIO()
    source = video(container="mpegts", times=range(5000, 7400, 40), options={"bf": "0"})
    with av.open(io.BytesIO(source)) as clean, av.open(file, "w", format="mpegts") as output:
        stream = output.add_stream_from_template(clean.streams.video[0])
        for index, packet in enumerate(one for one in clean.demux() if one.size):
            packet.dts -= 90 * 3000
            packet.pts += 90 * error * (index == 30)
            packet.stream = stream
            output.mux(packet)
    times = [one.timestamp for one in read(file.getvalue())]
    assert times == pytest.approx(np.arange(FRAMES) / 25)


@pytest.mark.parametrize(
    ("preamble", "part"),
    [
        (b"", b"--frame\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n"),
        (b"HTTP/1.0 200 OK\r\nServer: cam\r\n\r\n", b"edge\nContent-Type: image/jpg\n\n%b\n"),
        (b"", b"%b\r\n--after\r\n\r\n"),
    ],
)
def test_mjpeg_saved_from_a_camera_is_read(preamble, part):
    data = preamble + b"".join(part % encode_jpeg(picture(index)) for index in range(12))
    pictures, _, progress = read_with_progress(data[:-200], fps=10)
    assert [one.timestamp for one in pictures] == pytest.approx(np.arange(11) / 10)
    assert all(difference(one.image, picture(one.frame)) < 4 for one in pictures)
    assert progress.skipped == 1
    assert codes(read_with_progress(data)[2]) == ["no_frame_rate"]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".bmp", ".tiff"])
def test_a_still_image_is_named(suffix):
    with pytest.raises(MediaError, match="still image"):
        probe_video(io.BytesIO(cv2.imencode(suffix, picture())[1].tobytes()), MAX_PIXELS)


@pytest.mark.parametrize("matrix", [10, 11, 12, 13, 14])
def test_rare_colour_matrices_are_read(matrix):
    data = video(times=[0], prepare=lambda s: setattr(s.cctx, "colorspace", matrix))
    assert difference(read(data)[0].image, picture()) < 8


def test_ycgco_is_converted():
    blue, green, red = np.moveaxis(picture().astype(float), 2, 0)
    planes = (
        (red + blue) / 4 + green / 2,
        green / 2 - (red + blue) / 4 + 128,
        (red - blue) / 2 + 128,
    )
    frame = av.VideoFrame.from_ndarray(np.array(planes).round().astype(np.uint8), "yuv444p")
    frame.colorspace, frame.color_range = 8, 2
    assert difference(as_bgr(frame, VideoReformatter()), picture()) < 1


@pytest.mark.parametrize(("turns", "aspect"), [(0, 2), (1, 0.5)])
def test_non_square_pixels_keep_their_shape_in_a_written_video(tmp_path, turns, aspect):
    def prepare(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90 * turns)

    data = video(prepare=prepare)
    info = probe_video(io.BytesIO(data), MAX_PIXELS)
    write_video(tmp_path / "out.mp4", read(data), info.pixel_aspect)
    with av.open(tmp_path / "out.mp4") as written:
        assert written.streams.video[0].sample_aspect_ratio == aspect


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_a_variable_rate_keeps_each_frames_time_from_the_first(container):
    times = [500, 530, 600, 1400, 1410, 9000, 9040]
    pictures, _, progress = read_with_progress(video(container=container, times=times))
    assert not progress.warnings
    assert [one.timestamp for one in pictures] == pytest.approx([(t - 500) / 1000 for t in times])


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phones_rotation_is_applied(turns, mirrored):
    data = video(prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored))
    expected = np.rot90(picture(), turns)[:, :: -1 if mirrored else 1]
    info = probe_video(io.BytesIO(data), MAX_PIXELS)
    assert difference(read(data)[0].image, expected) < 6
    assert (info.height, info.width) == expected.shape[:2]


def test_the_size_may_change_midway():
    data = video(container="h264") + video(container="h264", size=(128, 96))
    assert [one.image.shape[:2] for one in read(data)] == [(64, 96)] * 25 + [(96, 128)] * 25


@pytest.mark.parametrize("stated", [5, 5000])
def test_a_wrong_frame_count_is_harmless(stated):
    data = bytearray(sample("MPEG-4 in AVI"))
    for place in (data.index(b"avih") + 24, data.index(b"strh") + 40):
        data[place : place + 4] = stated.to_bytes(4, "little")
    assert len(read(data)) == FRAMES


def test_data_after_an_mp4_is_harmless():
    assert len(read(sample("H.264 in MP4") + b"\x7fmaker's trailer" * 9)) == FRAMES


def test_a_recording_may_begin_between_key_frames():
    data = video(container="mpegts", times=range(0, 2400, 40), options={"g": "10"})
    assert 30 <= len(read(data[188 * 15 :])) < FRAMES


@pytest.mark.parametrize(
    "kind",
    ["H.264 in fragments", "MJPEG in AVI", "MPEG-4 in AVI", "VP9 in WebM, odd size"],
)
def test_a_cut_video_gives_its_good_frames_and_then_the_cause(kind):
    data = sample(kind)
    pictures, error = read_until_error(data[: len(data) * 4 // 5 | 1])
    whole = {one.timestamp: one.image for one in read(data)}
    assert 10 < len(pictures) < FRAMES
    assert all((one.image == whole[one.timestamp]).all() for one in pictures)
    assert error.code == "damaged_video"
    assert f"cut short after {len(pictures)} frames" in str(error)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"notes\n" * 500, "not a video"), (None, "cut short")],
)
def test_what_is_no_whole_video_is_refused(data, cause):
    data = sample("H.264 in MP4")[:2000] if data is None else data
    with pytest.raises(MediaError, match=cause):
        probe_video(io.BytesIO(data), MAX_PIXELS)


def test_sound_alone_is_refused():
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as output:
        sound = output.add_stream("aac", rate=8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        samples.sample_rate = 8000
        output.mux(sound.encode(samples) + sound.encode())
    with pytest.raises(MediaError, match="holds no video"):
        probe_video(file, MAX_PIXELS)


@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
)
@pytest.mark.parametrize("name", ["clip.mp4", "clip.m3u8"])
def test_a_playlist_is_not_followed(tmp_path, playlist, name):
    (tmp_path / "other.ts").write_bytes(sample("H.264 in TS"))
    (tmp_path / name).write_text(playlist.format(tmp_path / "other.ts"))
    with (tmp_path / name).open("rb") as file, pytest.raises(MediaError, match="not a video"):
        probe_video(file, MAX_PIXELS)


@pytest.mark.parametrize("kind", ["H.264 in MP4", "H.264 in TS", "MJPEG with no container"])
def test_too_many_pixels_are_refused(kind):
    with pytest.raises(MediaError, match="96×64") as caught:
        probe_video(io.BytesIO(sample(kind)), 6000)
    assert caught.value.code == "too_many_pixels"


def test_a_giant_picture_is_not_decoded():
    small = encode_jpeg(picture())
    giant = cv2.imencode(".jpg", np.zeros((9000, 9000), np.uint8))[1].tobytes()
    assert "far over the limit" in str(read_until_error(giant)[1])
    assert len(read(small * 30 + giant + small)) == 31


@given(
    st.sampled_from(["H.264 in MP4", "H.264 in TS", "MJPEG in AVI", "VP9 in WebM, odd size"]),
    st.randoms(use_true_random=False),
)
def test_damage_gives_pictures_or_a_media_error(kind, random):
    data = bytearray(sample(kind))
    for _ in range(8):
        data[random.randrange(len(data))] = random.randrange(256)
    with suppress(MediaError):
        assert probe_video(io.BytesIO(data), MAX_PIXELS).frames > 0
        assert all(one.image.shape[2] == 3 for one in read(data))


@given(st.sampled_from(["mov", "matroska", "avi", "mpegts"]), st.binary(max_size=64))
def test_the_length_check_takes_any_bytes_and_keeps_the_position(container, data):
    file = io.BytesIO(data)
    file.seek(len(data) // 2)
    assert is_cut(file, container) in (True, False)
    assert file.tell() == len(data) // 2
