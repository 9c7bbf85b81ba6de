"""A Redis without memory and a disk without space: a clear error, then recovery."""

import resource
from contextlib import contextmanager, suppress

import psutil
import pytest
import redis

from tests.api.support import (
    BOXES,
    LINE,
    Api,
    library_job_results,
    library_results,
    ok,
    refused,
    until_answered,
    video,
)
from tests.servers import Server, missing, wait_for


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("tight"), env={"KEEPSIGHT_JOB_NICENESS": "0"}) as running:
        yield running


@pytest.fixture
def api(tight):
    with Api(tight.url) as client:
        yield client


@contextmanager
def without_memory(url):
    with redis.from_url(url) as server:
        server.config_set("maxmemory", 1)
        try:
            yield
        finally:
            server.config_set("maxmemory", 0)


@contextmanager
def without_space(pid, size):
    """The process cannot make a file longer than `size`."""
    if not hasattr(resource, "prlimit"):
        missing("limiting another process's files needs Linux")
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("url", ["redis_url", "queue_url"])
def test_a_full_redis_refuses_frames_and_still_reads_and_deletes(tight, api, url):
    session, spare = api.session(lines=[LINE]), api.session()
    results = [ok(session.scene_frame(0))]
    with without_memory(getattr(tight, url)):
        refused(session.scene_frame(1), 507, "store_full")
        assert ok(session.get())["last_frame"] == 0
        ok(api.delete(spare.path), 204)
    results += [ok(session.scene_frame(frame)) for frame in range(1, 5)]
    assert results == library_results(30)[:5]


def test_a_full_disk_refuses_an_upload_and_keeps_none_of_it(tight, api):
    session = api.session()
    with without_space(tight.pid("api"), 1000):
        refused(session.upload(video(), box=BOXES), 507, "disk_full")
    assert not list(tight.data_dir.rglob("video"))
    assert api.finished(ok(session.upload(video(), box=BOXES), 202))["status"] == "done"


def test_a_job_waits_for_space_and_says_why(tight, api):
    [runner] = psutil.Process(tight.pid("worker-1")).children()
    with without_space(runner.pid, 100):
        job = ok(api.session(lines=[LINE]).upload(video(), box=BOXES), 202)
        waiting = wait_for(lambda: (now := api.job(job))["error"] and now)
        assert (waiting["status"], waiting["error"]["code"]) == ("running", "disk_full")
    job = api.finished(job)
    assert (job["error"], api.job_results(job)) == (None, library_job_results(20))


def test_a_commit_that_redis_cannot_write_is_not_acknowledged(tight, api):
    session = api.session(lines=[LINE])
    results = [ok(session.scene_frame(0))]
    written = max(path.stat().st_size for path in tight.data_dir.rglob("*.incr.aof"))
    with without_space(tight.pid("state"), written + 100):
        refused(session.scene_frame(1), 503, "store_unavailable")
    results += [ok(until_answered(lambda n=frame: session.scene_frame(n))) for frame in range(1, 5)]
    assert results == library_results(30)[:5]
