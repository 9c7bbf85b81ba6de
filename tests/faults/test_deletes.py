"""Deleting and cancelling, while something else is going on."""

import json
import os
import signal
import tempfile

import httpx
import psutil
import pytest
import redis

from service.client import ApiError, Client
from service.media import scene
from service.queue.broker import Broker
from service.queue.queues import RENDERS
from service.settings import ServiceSettings
from service.store import Store
from service.store.keys import SessionKey
from service.worker import scratch
from tests.api.support import BOXES, LINE, Api, ok, refused, video
from tests.media import samples
from tests.servers import Server, wait_for
from tests.store.test_history import crossing, write


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("deletes")) as running:
        yield running


@pytest.fixture
def api(service):
    with Api(service.url) as client:
        yield client


@pytest.fixture
def store(service):
    urls = {"redis_url": service.redis_url, "queue_url": service.queue_url}
    return Store(ServiceSettings(**urls, data_dir=service.data_dir))


def jobs_process(service):
    children = psutil.Process(service.pid("worker-1")).children()
    [child] = [each for each in children if "resource_tracker" not in " ".join(each.cmdline())]
    return child


def test_repeating_a_cancel_changes_nothing(api, service):
    job = ok(api.session().upload(video(), box=BOXES), 202)
    path = f"/v1/jobs/{job['id']}"
    done = api.finished(job)
    assert ok(api.post(path + "/cancel")) == done

    jobs_process(service).suspend()
    try:
        path = f"/v1/jobs/{ok(api.session().upload(video(), box=BOXES), 202)['id']}"
        for _ in range(2):
            ok(api.delete(path), 204)
            assert ok(api.get(path))["status"] == "cancelled"
    finally:
        jobs_process(service).resume()
    ok(api.delete(path, params={"remove": True}), 204)
    refused(api.get(path), 404, "job_not_found")


def test_the_client_cancels_without_removing_and_removes_when_told(service):
    with Client(service.url) as client:
        jobs_process(service).suspend()
        try:
            job = client.create_session().upload(video(), scene.objects())
            assert job.cancel().status == "cancelled"
        finally:
            jobs_process(service).resume()
        job.delete()
        assert job.cancel().status == "cancelled"
        job.delete(remove=True)
        with pytest.raises(ApiError, match="no job"):
            job.refresh()


def test_deleting_a_session_during_an_upload_gives_404_and_leaves_no_file(api, service):
    session, media = api.session(), service.data_dir / "media"
    before = set(media.rglob("video"))

    def body():
        yield video()[:100]
        wait_for(lambda: set(media.rglob("video")) - before)
        ok(api.delete(session.path), 204)
        yield video()[100:]

    refused(session.upload(body(), box=BOXES), 404, "session_not_found")
    assert set(media.rglob("video")) <= before


@pytest.mark.parametrize("suffix", ["/results", "/events?follow=false"])
def test_deleting_a_session_breaks_its_downloads(api, store, suffix):
    session = api.session()
    record, padding = store.sessions.read(SessionKey("", session.id)), "x" * 4000
    transaction = store.archive.begin(record)
    for frame in range(5000):  # Far more than the kernel buffers.
        store.results.write(transaction, record, frame, "digest", json.dumps([padding]).encode())
        record.update(transaction, last_frame=frame, last_live_frame=frame)
    store.events.write(transaction, record, [crossing(n + 1, 0, padding) for n in range(5000)])
    transaction.commit()
    with api.stream("GET", session.path + suffix) as download:
        ok(api.delete(session.path), 204)
        with pytest.raises(httpx.RemoteProtocolError):
            download.read()


def test_counts_by_seconds_are_whole_or_gone_when_timestamps_go_back(api, store):
    session = api.session(lines=[LINE])
    record = store.sessions.read(SessionKey("", session.id))
    store.events.window = 3
    write(store, record, events=[crossing(n + 1, at) for n, at in enumerate([5000, 10, 40, 45])])
    for query in ({}, {"from": 4000}):
        refused(session.get("/counts", interval=30, **query), 410, "history_gone")
    periods = ok(session.get("/counts", interval=30, to=100))["periods"]
    assert [(each["start"], each["lines"]["door"]["in"]) for each in periods] == [(0, 1), (30, 2)]


def test_a_job_of_a_later_format_stops_no_other_render(api, service, store):
    later, usual = (api.finished(ok(api.session().upload(video(3), box=BOXES), 202)) for _ in "ab")
    key = SessionKey("", later["session_id"])
    with redis.from_url(service.redis_url) as state:
        state.set(key.shard.job(later["id"]), '{"format": 99}')
    Broker(service.queue_url).submit(RENDERS, key.name, f"{later['id']}.tracks")
    wait_for(lambda: "format 99" in service.log())
    refused(api.get(f"/v1/jobs/{later['id']}/video"), 503, "newer_format")
    assert api.get(f"/v1/jobs/{usual['id']}/video").status_code == 200


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_render_leaves_no_pixels_when_its_process_ends(api, service, ending):
    session = api.session()
    clip = samples.video(times=range(0, 4000, 40), size=(960, 540), options={"preset": "ultrafast"})
    job = api.finished(ok(session.upload_form(clip, detections="1,-1,5,5,9,9\n"), 202))
    child, folder = jobs_process(service), service.data_dir / "tmp"
    api.get(f"/v1/jobs/{job['id']}/video", params={"wait": False})
    [path] = wait_for(lambda: list(folder.rglob("video.mp4")))
    child.send_signal(ending)
    ok(api.delete(session.path), 204)
    wait_for(lambda: not path.parent.exists())


def test_only_scratch_folders_that_nobody_holds_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch.scratch_folder() as held:
        abandoned, other = held.with_name(held.name + "x"), tmp_path / "other"
        for folder in (held, abandoned, other):
            folder.mkdir(exist_ok=True)
            os.utime(folder, (0, 0))
        scratch.remove_abandoned()
        assert set(tmp_path.iterdir()) == {held, other}
