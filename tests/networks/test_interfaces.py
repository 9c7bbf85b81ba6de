"""The network detector, its options and late detections, through every interface."""

import json
import os
import signal
from dataclasses import asdict
from itertools import islice

import pytest
from websockets.sync.client import connect

from service.client import ApiError, Box, Client, Detection
from service.formats.exports import decode_result
from service.media.encoding import write_video
from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames
from tests.networks import graphs
from tracker_core import Tracker
from tracker_core.networks.added import add_detector

FRAMES = 24
OPTIONS = {
    "labels": ["person"],
    "ignore": [[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]],
    "least_size": 0.05,
}
SETTINGS = {"detector": "people-vehicles", "detector_options": OPTIONS}
ARGUMENTS = "--label=person", "--ignore=0,0,0.5,0,0.5,1,0,1", "--least-size=0.05"


def pictures_of(path):
    with path.open("rb") as file:
        return list(islice(read_frames(file, MAX_PIXELS), FRAMES))


@pytest.fixture(scope="module")
def walkers(campus, tmp_path_factory):
    path = tmp_path_factory.mktemp("walkers") / "walkers.mp4"
    write_video(path, pictures_of(campus[0] / "video.mp4"))
    return path


def test_every_interface_gives_the_same_tracks(installed, seeing, walkers, keepsight):
    tracker, pictures = Tracker(**SETTINGS), pictures_of(walkers)
    expected = [tracker.update(one.image, timestamp=one.timestamp) for one in pictures]
    assert {track.label for result in expected for track in result.tracks} == {"person"}
    assert len(expected[-1].tracks) >= 2

    done = keepsight("track", walkers, *ARGUMENTS)
    assert list(map(decode_result, done.out.encode().splitlines())) == expected
    with Client(seeing.url) as client:
        job = client.create_session(**SETTINGS).upload(walkers)
        job.wait()
        assert list(job.results()) == expected
        session = client.create_session(**SETTINGS)
        for picture, result in zip(pictures, expected, strict=True):
            if picture.frame == 9:
                os.kill(seeing.pid("worker-1"), signal.SIGKILL)
            assert (
                session.track(picture.image, timestamp=picture.timestamp, lossless=True) == result
            )


def test_the_commands_default_to_it_and_say_when_it_finds_nobody(
    installed, seeing, walkers, keepsight, processes, tmp_path
):
    empty = tmp_path / "empty.mp4"
    write_video(empty, (one._replace(image=one.image * 0) for one in pictures_of(walkers)[:5]))
    for clip in walkers, empty:
        relay = processes.keepsight(clip.stem, "camera", clip, "--url", seeing.url)
        assert relay.wait(120) == 0
        for said in processes.log(clip.stem), "".join(keepsight("track", clip)[1:]):
            assert ('"label":"person"' in said) == (clip == walkers)
            assert ("try --detector motion" in said) == (clip == empty)


def test_an_added_detector_tracks(models, keepsight, walkers, tmp_path):
    add_detector("own", graphs.detector(tmp_path / "own.onnx", "yolov8"), graphs.LABELS)
    red = graphs.lit("yolov8").repeat(2, 0).repeat(2, 1)
    write_video(tmp_path / "red.mp4", (one._replace(image=red) for one in pictures_of(walkers)))
    done = keepsight("track", "red.mp4", "--detector=own", "--label=Käfer")
    [track] = decode_result(done.out.encode().splitlines()[-1]).tracks
    assert track.label == "Käfer"
    assert track.box.overlap(Box(80, 40, 80, 160)) > 0.9


def test_what_a_server_cannot_detect_is_refused_with_the_cure(server, seeing):
    unicorns = {"detector": "people-vehicles", "detector_options": {"labels": ["unicorn"]}}
    for url, settings, code, cure in (
        (server.url, {"detector": "people-vehicles"}, "weights_missing", "models install"),
        (server.url, {"detector": "forklifts"}, "weights_missing", "models add"),
        (seeing.url, unicorns, "invalid_input", "vehicle, person, bike"),
    ):
        with Client(url) as client:
            session = client.create_session(detector="motion")
            for send in client.create_session, session.configure:
                with pytest.raises(ApiError, match=cure) as caught:
                    send(**settings)
                assert (caught.value.status, caught.value.code) == (422, code)
            assert session.read()["detector"] == "motion"


def test_late_detections_give_the_librarys_tracks(server):
    def late(frame):
        """From frame 5 on, the box of a walker five frames earlier."""
        if frame < 5:
            return {}
        box = Box(20.0 + 4 * (frame - 5), 40.0, 30.0, 80.0)
        return {"detections": [Detection(box, 0.9)], "detections_frame": frame - 5}

    tracker, size = Tracker(fps=25), (320, 240)
    expected = [tracker.update(size=size, **late(frame)) for frame in range(30)]
    assert expected[-1].tracks[0].box.x == pytest.approx(20 + 4 * 29, abs=5)
    with Client(server.url) as client:
        session = client.create_session(fps=25)
        assert [session.track(size=size, **late(frame)) for frame in range(30)] == expected
        with pytest.raises(ApiError, match="detections_frame") as caught:
            session.track(size=size, **late(99))
        assert caught.value.status == 422

        address = f"{server.url}/v1/sessions/{client.create_session(fps=25).id}/stream"
    with connect(address.replace("http", "ws", 1)) as socket:
        for frame, result in enumerate(expected):
            meta = {"frame": frame, "width": 320, "height": 240, **late(frame)}
            socket.send(json.dumps(meta, default=asdict))
            assert decode_result(socket.recv().encode()) == result
