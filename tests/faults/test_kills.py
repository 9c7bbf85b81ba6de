"""kill -9 under load, with `keepsight serve` restarting what dies."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import pytest

from tests.api.support import (
    BOXES,
    LINE,
    Api,
    library_job_results,
    library_results,
    lines,
    ok,
    server_events,
    until_answered,
    video,
)
from tests.servers import Server, is_ready, wait_for
from tracker_core import Box

FRAMES = 30
CLIP_FRAMES = 60
# A commit after each frame makes a job long, and a kill likely to fall within a commit.
ENV = {"KEEPSIGHT_JOB_NICENESS": "0", "KEEPSIGHT_JOB_COMMIT_SECONDS": "0.001"}
EVERYTHING = ("worker-1", "worker-2", "api", "state", "queue")


@pytest.fixture(scope="module")
def victim(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("victim"), workers=2, env=ENV) as running:
        yield running


def run_cameras(url, started, stop):
    """Send the scene to one new session after another, and return them with their replies."""
    runs = []
    with Api(url) as api:
        while not stop.is_set():
            session, replies = api.session_through_outages(lines=[LINE]), []
            for frame in range(FRAMES):
                replies.append(ok(until_answered(partial(session.scene_frame, frame))))
                started.set()
            runs.append((session.path, replies))
    return runs


def assert_same_tracks(results, expected):
    """The same ids on the same objects, though not to the last digit."""
    for result, wanted in zip(results, expected, strict=True):
        assert result["events"] == wanted["events"]
        for track, twin in zip(result["tracks"], wanted["tracks"], strict=True):
            assert (track["id"], track["status"]) == (twin["id"], twin["status"])
            assert Box(**track["box"]).overlap(Box(**twin["box"])) > 0.7


@pytest.mark.parametrize(
    "names", [("worker-1",), ("api",), ("state",), ("queue",), EVERYTHING], ids="+".join
)
def test_frames_and_jobs_come_out_as_if_nothing_had_happened(victim, names):
    clip, started, stop = video(CLIP_FRAMES), Event(), Event()
    with Api(victim.url) as api, ThreadPoolExecutor(3) as pool:
        wait_for(lambda: until_answered(lambda: api.get("/readyz")).json()["workers"] == 2)
        cameras = [pool.submit(run_cameras, victim.url, started, stop) for _ in range(3)]
        try:
            assert started.wait(60)
            sessions = [api.session(lines=[LINE]) for _ in range(2)]
            jobs = [ok(session.upload(clip, box=BOXES), 202) for session in sessions]
            wait_for(lambda: api.job(jobs[-1])["frames_done"])
            for pid in [victim.pid(name) for name in names]:
                os.kill(pid, signal.SIGKILL)
            jobs = [api.finished(job) for job in jobs]
        finally:
            stop.set()
        runs = [run for camera in cameras for run in camera.result()]
        wait_for(lambda: is_ready(victim.url))

        for path, replies in runs:
            assert replies == lines(api.get(path + "/results"))
            if "queue" in names:  # It had the latest appearance.
                assert_same_tracks(replies, library_results(FRAMES))
            else:
                assert replies == library_results(FRAMES)
        expected = library_job_results(CLIP_FRAMES)
        for session, job in zip(sessions, jobs, strict=True):
            assert (job["status"], api.job_results(job)) == ("done", expected)
            events = server_events(session.get("/events", follow=False).text.splitlines())
            assert [event for *_, event in events] == [e for r in expected for e in r["events"]]
