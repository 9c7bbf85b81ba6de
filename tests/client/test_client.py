from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest

from service.client import (
    ApiError,
    Box,
    Client,
    Detection,
    JobError,
    Object,
    UnreachableError,
)
from service.media import encoding, scene
from service.media.images import encode_jpeg
from service.media.videos import probe_video
from tests.client.proxy import LossyProxy
from tests.docs import run_examples
from tests.servers import usable_port
from tracker_core import Line, Tracker

FRAMES = 25


@pytest.fixture
def proxy(server):
    with LossyProxy(server.url) as proxy:
        yield proxy


@pytest.fixture
def client(proxy):
    with Client(proxy.url) as client:
        yield client


def test_lossless_frames_give_the_results_of_the_library(client):
    session, tracker = client.create_session(fps=25), Tracker(fps=25)
    for frame in range(4):
        image, objects = scene.image(frame), [] if frame else scene.objects()
        assert session.track(image, objects, lossless=True) == tracker.update(image, objects)


def test_arrays_bytes_and_paths_are_numbered_in_turn(client, tmp_path):
    session, image = client.create_session(), scene.image(0)
    path = tmp_path / "frame.jpg"
    path.write_bytes(encode_jpeg(image))
    results = [session.track(image, [Box(*np.float32([60, 200, 40, 100]))])]
    results += [session.track(form) for form in (path.read_bytes(), path, str(path))]
    assert [result.frame for result in results] == [0, 1, 2, 3]
    assert results[-1].tracks[0].box.overlap(scene.boxes(0)[0]) > 0.7
    assert list(session.results(first=1, last=2)) == results[1:3]


def test_a_refused_frame_raises_its_code_and_takes_no_number(client):
    session = client.create_session()
    with pytest.raises(ApiError, match="not a JPEG") as caught:
        session.track(b"text")
    assert caught.value.code == "invalid_image"
    assert session.track(scene.image(0)).frame == 0


def test_two_senders_share_the_numbers(client):
    first = client.create_session()
    second = client.session(first.id)
    frames = [sender.track(scene.image(n)).frame for n, sender in enumerate([first, second, first])]
    assert frames == [0, 1, 2]
    with pytest.raises(ApiError, match="frame_out_of_order"):
        first.track(scene.image(3), frame=1)


def test_nothing_is_applied_twice_when_its_answer_is_lost(client, proxy, clip):
    def lossily(call, *arguments):
        proxy.cut_after(0)
        return call(*arguments)

    session = lossily(client.create_session)
    assert lossily(session.track, scene.image(0), scene.objects()[:1]).frame == 0
    assert lossily(session.add_track, scene.image(0), scene.objects()[1]) == 2
    assert [track.id for track in lossily(session.track, scene.image(1)).tracks] == [1, 2]
    job = lossily(session.upload, clip).wait()
    assert [listed.id for listed in session.jobs()] == [job.id]
    assert session.track(scene.image(FRAMES)).frame == 2 + FRAMES
    lossily(session.delete)
    assert proxy.cuts == 6
    assert session.id not in {listed.id for listed in client.sessions()}


def test_a_job_and_its_downloads_survive_broken_connections(client, proxy, clip, tmp_path):
    first, *others = scene.objects()
    job = client.create_session().upload(clip, {0: [first], 2: others}).wait()
    whole = list(job.results())
    assert [len(result.tracks) for result in whole[:3]] == [1, 1, 3]
    assert len(whole) == job.frames_done == FRAMES

    proxy.cut_after(3000)
    assert list(job.results()) == whole
    proxy.cut_after(1000)
    rows = job.save_results(tmp_path / "tracks.csv").read_text().splitlines()
    assert len(rows) == 1 + sum(len(result.tracks) for result in whole)
    assert proxy.cuts == 2
    with job.save_video(tmp_path / "tracks.mp4").open("rb") as video:
        assert probe_video(video, 10**6).frames == FRAMES


def test_a_failed_job_raises_its_cause(client, clip):
    job = client.create_session().upload(
        clip.read_bytes()[: clip.stat().st_size * 9 // 10], scene.objects()
    )
    with pytest.raises(JobError, match="cut short"):
        job.wait()
    assert list(job.results())


def test_followed_events_resume_after_a_broken_connection(client, proxy, server):
    label = "next\u2028line"
    with Client(server.url) as direct, ThreadPoolExecutor(1) as pool:
        session = direct.create_session()
        session.track(scene.image(0), [Object(scene.boxes(0)[0], label)])
        events = client.session(session.id).events(follow=True)
        assert next(events).label == label
        proxy.cut_after(10)
        following = pool.submit(list, islice(events, 2))
        session.track(scene.image(1), scene.boxes(1)[1:])
        assert [event.id for event in following.result(60)] == [2, 3]
        events.close()
    assert proxy.cuts == 1


def test_detections_without_pixels_are_counted_across_a_line(client):
    session = client.create_session("a.b", fps=10)
    session.configure(lines=[Line(name="door", start=(0.5, 0), end=(0.5, 1), inside=(1, 0.5))])
    for step in range(30):
        walker = Detection(Box(20 + 5 * step, 40, 30, 80), 0.9, "person")
        session.track(detections=[walker], size=(200, 200))
    assert session.counts()["lines"]["door"]["in"] == 1

    session.relabel(1, "guest")
    session.end_track(1)
    [row] = session.tracks()
    assert (row.label, row.status, row.best_box.height > 0) == ("guest", "ended", True)


def test_a_wrong_address_fails_without_retries():
    retries = []
    with (
        Client(f"http://127.0.0.1:{usable_port()}", on_retry=retries.append) as client,
        pytest.raises(UnreachableError, match="running there"),
    ):
        client.create_session()
    assert not retries


def test_the_examples_of_the_page_run(server, tmp_path):
    encoding.write_video(tmp_path / "scene.mp4", scene.pictures())
    output = run_examples("docs/client.md", "python", tmp_path, server.url)
    assert "line_crossed" in output
    assert (tmp_path / "tracks.csv").stat().st_size
