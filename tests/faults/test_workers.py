"""Workers that take turns, freeze, crash and drain."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
import pytest
import redis

from service.media.encoding import write_video
from service.media.images import encode_jpeg
from service.media.pictures import Picture
from service.store.state import RECEIPTS
from tests.api.support import (
    BOXES,
    LINE,
    Api,
    box,
    jpeg,
    library_job_results,
    library_results,
    lines,
    ok,
    refused,
    until_answered,
    video,
)
from tests.docs import ROOT
from tests.servers import Stack, wait_for

ENV = {"KEEPSIGHT_JOB_NICENESS": "0", "KEEPSIGHT_JOB_COMMIT_SECONDS": "0.001"}
POISON = np.zeros((66, 66, 3), np.uint8)
SLOW = np.zeros((88, 88, 3), np.uint8)
FREEZER = np.zeros((77, 77, 3), np.uint8)


class Pair(Stack):
    """One API and two workers with the bugs of `fragile_worker`."""

    def __init__(self, folder):
        super().__init__(folder, ENV)
        command = sys.executable, "-m", "tests.faults.fragile_worker"
        env = self.env | {"PYTHONPATH": str(ROOT), "FROZEN_MARK": str(self.folder / "frozen")}
        self.workers = [self.start(f"worker-{n}", *command, env=env) for n in range(2)]
        self.server = self.api()
        self.client = self.enter_context(Api(self.server.url))

    def revive(self):
        for process in (self.server, *self.workers):
            if process.exit_code is not None:
                process.start()

    def gauge(self, name, lane="frames"):
        prefix = f'keepsight_{name}{{lane="{lane}"}} '
        metrics = until_answered(lambda: self.client.get("/metrics")).text.splitlines()
        return next(float(line.removeprefix(prefix)) for line in metrics if line.startswith(prefix))


@pytest.fixture(scope="module")
def processes_of_module(tmp_path_factory):
    with Pair(tmp_path_factory.mktemp("pair")) as running:
        yield running


@pytest.fixture
def pair(processes_of_module):
    processes_of_module.revive()
    wait_for(lambda: processes_of_module.gauge("workers") == 2, 240)
    return processes_of_module


def test_two_workers_taking_turns_give_the_tracks_of_the_library(pair):
    session, results = pair.client.session(lines=[LINE]), []
    with redis.from_url(pair.queue.url) as queue:
        names = queue.zrange("keepsight:{queue}:frames:leases", 0, -1)
        for frame in range(30):
            # A session goes to the worker that had it last, so tell the queue that the other did.
            wait_for(lambda: queue.zcard("keepsight:{queue}:frames:idle") == 2)
            queue.set(f"keepsight:{{queue}}:frames:home::{session.id}", names[frame % 2])
            results.append(ok(session.scene_frame(frame)))
            assert queue.get(f"keepsight:{{queue}}:frames:home::{session.id}") == names[frame % 2]
    assert results == library_results(30)


def test_a_frozen_worker_is_replaced_and_changes_nothing_when_it_wakes(pair):
    session = pair.client.session()
    ok(session.frame(jpeg(0), box=BOXES))
    # With no number and no key, only the service can know that this frame was applied.
    assert ok(session.frame(encode_jpeg(FREEZER)))["frame"] == 1
    [sleeper] = [w for w in pair.workers if psutil.Process(w.pid).status() == "stopped"]
    for _ in range(RECEIPTS + 1):
        ok(session.json_frame(detections=[]))
    before = ok(session.get()), lines(session.get("/results"))
    sleeper.signal(signal.SIGCONT)
    with redis.from_url(pair.queue.url) as queue:
        wait_for(lambda: queue.zcard("keepsight:{queue}:frames:idle") == 2)
    assert (ok(session.get()), lines(session.get("/results"))) == before


def test_a_frame_with_very_many_boxes_keeps_its_lease_and_is_done_once(pair):
    detections = [{"box": box(n % 60, n // 60, 9, 9), "score": 0.01} for n in range(600)]
    files = {"image": encode_jpeg(SLOW), "meta": json.dumps({"detections": detections})}
    ok(pair.client.post(pair.client.session().path + "/frames", files=files))
    assert (pair.folder / "slow").read_text() == "x"


def test_a_restart_of_the_workers_and_the_queue_gives_identical_tracks(pair):
    session = pair.client.session(lines=[LINE])
    results = [ok(session.scene_frame(frame)) for frame in range(5)]
    for worker in pair.workers:
        worker.signal(signal.SIGTERM)
    assert [worker.wait(60) for worker in pair.workers] == [0, 0]
    pair.queue.process.kill()
    pair.queue.process.start()
    pair.revive()
    results += [ok(until_answered(partial(session.scene_frame, frame))) for frame in range(5, 10)]
    assert results == library_results(30)[:10]


def test_a_frame_that_kills_workers_fails_alone(pair):
    session, other = pair.client.session(lines=[LINE]), pair.client.session(lines=[LINE])
    results = [ok(session.scene_frame(0))]
    with ThreadPoolExecutor() as pool:
        poisoned = pool.submit(until_answered, lambda: session.frame(encode_jpeg(POISON)))
        bystander = pool.submit(
            lambda: [ok(until_answered(partial(other.scene_frame, frame))) for frame in range(30)]
        )
        wait_for(lambda: pair.revive() or (poisoned.done() and bystander.done()), 240)
    refused(poisoned.result(), 500, "worker_crashed")
    results += [ok(until_answered(partial(session.scene_frame, frame))) for frame in range(1, 30)]
    assert results == bystander.result() == library_results(30)


def test_a_video_that_kills_workers_fails_alone(pair, tmp_path):
    write_video(tmp_path / "poison.mp4", [Picture(0, 0.0, POISON)])
    session = pair.client.session()
    poisoned = ok(session.upload((tmp_path / "poison.mp4").read_bytes(), box="5,5,20,20"), 202)
    following = ok(session.upload(video(), box=BOXES), 202)
    assert pair.client.finished(poisoned)["error"]["code"] == "worker_crashed"
    assert pair.client.finished(following)["status"] == "done"
    assert [worker.exit_code for worker in pair.workers] == [None, None]


def test_sigterm_finishes_the_frames_in_hand_and_hands_on_a_job(pair):
    api, session = pair.client, pair.client.session(lines=[LINE])
    job = ok(api.session(lines=[LINE]).upload(video(60), box=BOXES), 202)
    wait_for(lambda: api.job(job)["frames_done"])
    children = [c for worker in pair.workers for c in psutil.Process(worker.pid).children()]
    with ThreadPoolExecutor() as pool, api.stream("GET", session.path + "/events") as events:
        for worker in pair.workers:
            worker.signal(signal.SIGSTOP)
        reply = pool.submit(session.scene_frame, 0)
        wait_for(lambda: pair.gauge("queue_depth") == 1)
        for process in (pair.server, *pair.workers):
            process.signal(signal.SIGTERM)
            process.signal(signal.SIGCONT)
        assert ok(reply.result()) == library_results(30)[0]
        events.read()
    assert [process.wait(60) for process in (pair.server, *pair.workers)] == [0, 0, 0]
    wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))

    pair.server.start()
    ok(until_answered(lambda: api.get("/healthz")))
    # The API answers before it has subscribed to the queue.
    wait_for(lambda: api.get("/readyz").json()["code"] != "queue_unavailable")
    refused(api.get("/readyz"), 503, "no_worker")
    queued = ok(api.session(lines=[LINE]).upload(video(60), box=BOXES), 202)
    pair.workers[0].start()
    for each in (job, queued):
        assert api.job_results(api.finished(each)) == library_job_results(60)
