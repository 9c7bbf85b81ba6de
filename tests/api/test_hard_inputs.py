"""Awkward inputs over HTTP. The tests of the tracker and of the decoders go deeper into each."""

import csv
import io
import json
import socket
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from service.media import scene
from service.media.images import encode_jpeg
from tests.api.support import BOXES, LINE, box, jpeg, ok, refused, video
from tests.media import samples
from tracker_core import Box

FORM = {"Content-Type": "multipart/form-data; boundary=b"}


def saved(frame, file_format, mode="RGB", turn=0, **options):
    image = Image.fromarray(scene.image(frame)[..., ::-1]).rotate(turn, expand=True)
    file = io.BytesIO()
    image.convert(mode).save(file, file_format, **options)
    return file.getvalue()


def turned(frame):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(frame, "JPEG", turn=90, exif=exif, quality=95)


def without_huffman_tables(frame):
    data = saved(frame, "JPEG", quality=95)
    return data[: data.index(b"\xff\xc4")] + data[data.index(b"\xff\xda") :]


def assert_on_walkers(result, frame, scale=1.0):
    assert [track["status"] for track in result["tracks"]] == ["tracking"] * 3
    for track, true in zip(result["tracks"], scene.boxes(frame), strict=True):
        assert Box(*(value / scale for value in track["box"].values())).overlap(true) > 0.5


@pytest.mark.parametrize(
    "encode",
    [
        lambda frame: saved(frame, "JPEG", "L"),
        lambda frame: saved(frame, "JPEG", "CMYK"),
        lambda frame: saved(frame, "JPEG", progressive=True),
        lambda frame: saved(frame, "PNG", "RGBA", compress_level=1),
        lambda frame: saved(frame, "PNG", "P", compress_level=1),
        lambda frame: cv2.imencode(".png", scene.image(frame).astype(np.uint16) * 257)[1].tobytes(),
        lambda frame: saved(frame, "WEBP", method=0),
        lambda frame: saved(frame, "BMP"),
        lambda frame: saved(frame, "TIFF"),
        lambda frame: jpeg(frame) + bytes(999),
        turned,
        without_huffman_tables,
    ],
)
def test_any_image_is_tracked_as_displayed(session, encode):
    ok(session.frame(encode(0), timestamp=0, box=BOXES))
    result = ok(session.frame(encode(1), timestamp=0.04))
    assert (result["width"], result["height"]) == (scene.WIDTH, scene.HEIGHT)
    assert_on_walkers(result, 1)


@pytest.mark.parametrize(
    "kind", ["application/x-www-form-urlencoded", "application/json", "multipart/form-data"]
)
def test_a_wrong_content_type_is_ignored(api, session, kind):
    ok(api.post(session.path + "/frames", content=jpeg(0), headers={"Content-Type": kind}))


@pytest.mark.parametrize(
    "text", ["9,9,500,10", "70,220,4,4", "60.5,200.25,40.1,99.9", "-20,-9,60,60"]
)
def test_an_odd_box_is_tracked(session, text):
    ok(session.frame(jpeg(0), timestamp=0, box=text))
    [track] = ok(session.frame(jpeg(0), timestamp=0.04))["tracks"]
    assert min(track["box"].values()) >= 0


@pytest.mark.parametrize(
    ("content", "params", "code", "cause"),
    [
        (None, {"box": "10,10,0,5"}, "invalid_box", "10,10,0,5"),
        (None, {"box": "10,10,-5,5"}, "invalid_box", "10,10,-5,5"),
        (None, {"box": "900,10,5,5"}, "invalid_box", "outside"),
        (None, {"box": "0.1,0.1,0.2,0.3"}, "invalid_box", "fractions"),
        (None, {"box": "nan,1,5,5"}, "invalid_request", "nan,1,5,5"),
        (None, {"box": "1,2,3"}, "invalid_request", "1,2,3"),
        (None, {"timestamp": "inf"}, "invalid_request", "timestamp"),
        (None, {"frame": -1}, "invalid_request", "frame"),
        (None, {"boxes": "1,2,3,4"}, "invalid_request", "boxes"),
        ("half", {}, "invalid_image", "cut short"),
        (b"", {}, "invalid_image", "empty"),
        (b"hello", {}, "invalid_image", "not a JPEG"),
        (b"{}", {}, "invalid_image", "empty"),
        (b'{"image": "A"}', {}, "invalid_request", "base64"),
        (b'{"detections": [], "width": 5}', {}, "invalid_request", "both"),
        (b'{"detections": [], "frame": 3}', {"frame": 4}, "invalid_request", "once"),
        (
            json.dumps({"detections": [{"box": box(5), "score": 87}]}),
            {},
            "invalid_request",
            "score",
        ),
    ],
)
def test_a_refused_frame_names_the_cause_and_changes_nothing(session, content, params, code, cause):
    ok(session.scene_frame(0))
    before = ok(session.get())
    content = {None: jpeg(1), "half": jpeg(1)[: len(jpeg(1)) // 2]}.get(content, content)
    assert cause in refused(session.frame(content, **params), 422, code)["detail"]
    assert ok(session.get()) == before
    assert_on_walkers(ok(session.scene_frame(1)), 1)


def test_a_detection_out_of_view_is_left_out(session):
    detections = [{"box": box(900)}, {"box": box(50)}]
    results = [ok(session.json_frame(timestamp=n / 25, detections=detections)) for n in range(8)]
    assert [track["detection_index"] for track in results[-1]["tracks"]] == [1]


def test_tracks_carry_on_when_the_resolution_changes(session):
    ok(session.scene_frame(0))
    half = cv2.resize(scene.image(1), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert_on_walkers(ok(session.frame(encode_jpeg(half), timestamp=0.04)), 1, scale=0.5)


def test_black_frames_lose_the_tracks_and_a_long_pause_ends_them(session):
    ok(session.scene_frame(0))
    black = encode_jpeg(np.zeros_like(scene.image(0)))
    results = [ok(session.frame(black, timestamp=step / 5)) for step in range(1, 6)]
    assert [track["status"] for track in results[-1]["tracks"]] == ["lost"] * 3
    assert len(ok(session.frame(black, timestamp=21))["tracks"]) == 3
    assert ok(session.frame(black, timestamp=41))["tracks"] == []


def test_a_path_round_the_end_of_a_line_is_no_crossing(api):
    session = api.session(lines=[LINE | {"end": [0.5, 0.5]}])
    assert session.walk()[-1]["tracks"][0]["box"]["x"] > 100
    assert ok(session.get("/counts"))["lines"]["door"]["in"] == 0


def test_jitter_on_a_line_is_no_crossing(session):
    for step in range(30):
        on_line = {"box": box(90 + (-1) ** step)}
        ok(session.json_frame(timestamp=step / 25, detections=[on_line]))
    assert ok(session.get("/counts"))["lines"]["door"] == {"in": 0, "out": 0, "labels": {}}


def test_labels_and_names_stay_text(api):
    text = '=1+1,"<b>&\n\ndata: x'
    session = api.session(lines=[LINE | {"name": text}])
    ok(session.frame(jpeg(0), box=BOXES[0], label=text))
    [row] = csv.DictReader(io.StringIO(session.get("/results", format="csv").text))
    assert row["label"] == "'" + text
    cvat = ElementTree.fromstring(session.get("/results", format="cvat").content)
    assert cvat.find("track").get("label").startswith('=1+1,"<b>&')
    assert session.get("/events", follow=False).text.count("\ndata: ") == 1
    session.walk()
    assert list(ok(session.get("/counts", interval=60))["periods"][0]["lines"]) == [text]


@pytest.mark.parametrize(
    ("codec", "container", "options"),
    [
        ("libx264", "mov", {"times": [0, 40, 50, 200, 900], "audio_seconds": 1}),
        ("libx264", "mpegts", {}),
        ("libx265", "matroska", {"options": {"x265-params": "log-level=none:pools=none"}}),
        ("libvpx-vp9", "webm", {"size": (97, 65)}),
        ("libsvtav1", "mp4", {"options": {"preset": "12", "svtav1-params": "lp=1"}}),
        ("mjpeg", "avi", {"pixels": "yuvj420p"}),
        ("mpeg1video", "mpeg", {}),
    ],
)
def test_any_video_is_tracked_with_its_own_timestamps(api, session, codec, container, options):
    options = {"times": range(0, 200, 40)} | options
    job = ok(session.upload(samples.video(codec, container, **options), box="8,8,16,16"), 202)
    results = api.job_results(api.finished(job))
    assert [round(result["timestamp"] * 1000) for result in results] == list(options["times"])
    assert Box(**results[-1]["tracks"][0]["box"]).overlap(Box(12, 8, 16, 16)) > 0.5


def test_a_phone_video_is_tracked_as_displayed(api, session):
    upright = samples.video(times=[0, 40], prepare=lambda stream: stream.set_display_rotation(90))
    job = api.finished(ok(session.upload(upright, box="8,72,16,16"), 202))
    sizes = {(each["width"], each["height"]) for each in (job, *api.job_results(job))}
    assert (job["status"], sizes) == ("done", {(64, 96)})


def test_a_detections_file_as_people_save_it_gives_the_tracks_of_a_clean_one(api):
    rows = [(frame + 1, -1, 8 + frame, 8, 16, 16, 0.9) for frame in range(8)]
    clip = samples.video(times=range(0, 320, 40))

    def results(text):
        job = ok(api.session().upload_form(clip, detections=text.encode()), 202)
        return api.job_results(api.finished(job))

    def table(separator, ending, rows):
        return ending.join(separator.join(map(str, row)) for row in rows)

    clean = results(table(",", "\n", rows))
    assert clean[-1]["tracks"]
    header = ("frame", "id", "x", "y", "width", "height", "score")
    assert results("\ufeff" + table(";", "\r\n", [header, *rows])) == clean
    assert results(table("\t", "\n\n", rows[::-1])) == clean


def test_a_playlist_is_refused_and_nothing_that_it_names_is_opened(session, tmp_path):
    (tmp_path / "private.mp4").write_bytes(video())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile '{tmp_path}/private.mp4'\n",
            "",
        ):
            response = session.upload_form(("clip.mp4", text), {"objects": [{"box": box(5)}]})
            refused(response, 422, "invalid_video")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert ok(session.get("/jobs"))["items"] == []


def part(name, data):
    return b'--b\r\nContent-Disposition: form-data; name="%b"\r\n\r\n%b\r\n' % (name, data)


def test_a_form_must_be_whole_and_have_known_parts(api, session):
    def send(content):
        return api.post(session.path + "/frames", content=content, headers=FORM)

    refused(send(part(b"image", jpeg(0))), 400, "invalid_form")
    assert (
        "'file'" in refused(send(part(b"file", b"") + b"--b--"), 422, "invalid_request")["detail"]
    )
    refused(send(part(b"image", jpeg(0)) * 2 + b"--b--"), 422, "invalid_request")
    whole = part(b"image", jpeg(0)) + b"--b--\r\n"
    assert ok(send(whole[at : at + 7] for at in range(0, len(whole), 7)))["frame"] == 0


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(0, 200), st.integers(0, 9), st.binary(max_size=9)), max_size=4)
)
def test_a_damaged_form_never_breaks_the_server(api, session, edits):
    body = bytearray(part(b"meta", b'{"detections":[],"width":9,"height":9}') + b"--b--\r\n")
    for at, length, data in edits:
        body[at % len(body) : at % len(body) + length] = data
    response = api.post(session.path + "/frames", content=bytes(body), headers=FORM)
    assert response.status_code in (200, 400, 422), response.text
