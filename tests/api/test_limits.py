import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from itertools import islice

import numpy as np
import psutil
import pytest
import redis
from websockets.client import ClientProtocol
from websockets.frames import Opcode
from websockets.uri import parse_uri

from service.media import scene
from service.media.images import encode_jpeg
from tests.api.support import (
    BOXES,
    LINE,
    Api,
    box,
    jpeg,
    lines,
    ok,
    refused,
    server_events,
    video,
)
from tests.servers import Server, wait_for

LIMITS = {
    "MAX_FRAME_BYTES": 300_000,
    "MAX_QUEUE_BYTES": 400_000,
    "MAX_PIXELS": 400_000,
    "MAX_VIDEO_BYTES": 1_000_000,
    "MAX_DETECTIONS_BYTES": 1000,
    "MAX_OBJECTS": 3,
    "MAX_DETECTIONS": 3,
    "MAX_SESSIONS": 12,
    "MAX_PENDING_JOBS": 2,
    "MAX_QUEUE": 8,
    "MAX_SESSION_QUEUE": 3,
    "MAX_STREAMS": 3,
    "HISTORY_FRAMES": 5,
    "HISTORY_EVENTS": 2,
    "HISTORY_TRACKS": 1,
    "WORKER_CACHE_BYTES": 1,
    "JOB_NICENESS": 0,
    "JOB_COMMIT_SECONDS": 0.001,
}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    env = {f"KEEPSIGHT_{name}": str(value) for name, value in LIMITS.items()}
    folder = tmp_path_factory.mktemp("small")
    with Server(folder, env=env | {"KEEPSIGHT_MODEL_DIR": str(folder / "models")}) as running:
        yield running


@pytest.fixture
def limited(small):
    with Api(small.url) as client:
        yield client
        for item in ok(client.get("/v1/sessions"))["items"]:
            ok(client.delete(f"/v1/sessions/{item['id']}"), 204)


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def connected(server):
    return socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60)


@contextmanager
def half_sent(server, path, length, body):
    """A connection on which a request's body has begun."""
    with connected(server) as link:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        link.sendall(head.encode() + body)
        yield link


def media_files(server):
    return [path for path in (server.data_dir / "media").rglob("*") if path.is_file()]


def test_8k_fits_the_default_limits(session):
    picture = encode_jpeg(np.zeros((4320, 7680, 3), np.uint8))
    assert ok(session.frame(picture, box="100,100,400,900"))["width"] == 7680


def test_what_is_too_large_is_refused(limited, small):
    session = limited.session()
    refused(session.frame(bytes(300_001)), 413, "too_large")
    refused(session.frame(iter([bytes(100_000)] * 4)), 413, "too_large")
    refused(session.frame(b'{"objects":[' + b"0," * 140_000 + b"0]}"), 413, "too_large")
    refused(session.frame(encode_jpeg(np.zeros((700, 700, 3), np.uint8))), 413, "too_many_pixels")
    refused(session.json_frame(objects=[{"box": box(5)}] * 4), 422, "too_many_objects")
    refused(session.json_frame(detections=[{"box": box(5)}] * 4), 422, "too_many_detections")
    refused(session.upload(iter([bytes(400_000)] * 3), box=BOXES), 413, "too_large")
    refused(session.upload_form(video(), detections="1,-1,5,5,9,9\n" * 99), 413, "too_large")
    refused(
        session.upload_form(video(), detections="1,-1,5,5,9,9\n" * 4), 422, "too_many_detections"
    )
    with half_sent(small, session.path + "/videos", 10**12, b"") as link:
        assert link.recv(100).startswith(b"HTTP/1.1 413")
    assert (ok(session.get())["last_frame"], media_files(small)) == (None, [])
    ok(session.scene_frame(0))
    refused(session.frame(jpeg(1), box=BOXES[0]), 422, "too_many_objects")
    refused(session.upload(video(), box=BOXES[0]), 422, "too_many_objects")


def test_neural_says_how_to_get_its_weights_and_works_once_they_are_there(limited, small, shared):
    session, neural = limited.session(), {"engine": "neural"}
    for response in (
        limited.post("/v1/sessions", json=neural),
        limited.patch(session.path, json=neural),
    ):
        assert "keepsight models install" in refused(response, 422, "weights_missing")["detail"]
    (small.folder / "models").symlink_to(shared.resolve() / "models")
    session = limited.session(**neural)
    results = [ok(session.scene_frame(frame)) for frame in range(3)]
    assert [track["status"] for track in results[-1]["tracks"]] == ["tracking"] * 3


def test_sessions_and_streams_are_limited(limited):
    sessions = [limited.session() for _ in range(12)]
    refused(limited.post("/v1/sessions"), 409, "too_many_sessions")
    with ExitStack() as streams:
        for _ in range(3):
            streams.enter_context(limited.stream("GET", sessions[0].path + "/events"))
        refused(sessions[0].get("/events"), 503, "too_many_streams")
    wait_for(lambda: sessions[0].get("/events", follow=False).status_code == 200)


def test_overload_is_shed_and_a_busy_session_leaves_room_for_others(limited, small):
    busy, *quiet = (limited.session() for _ in range(8))
    with ThreadPoolExecutor(20) as pool, frozen(psutil.Process(small.pid("worker-1"))):
        flood = [pool.submit(busy.json_frame, detections=[]) for _ in range(10)]
        for shed in islice(as_completed(flood), 7):
            refused(shed.result(), 429, "session_busy")
        others = [pool.submit(session.json_frame, detections=[]) for session in quiet]
        for shed in islice(as_completed(others), 2):
            refused(shed.result(), 503, "overloaded")
        psutil.Process(small.pid("worker-1")).send_signal(signal.SIGCONT)
    assert [sum(f.result().status_code == 200 for f in sent) for sent in (flood, others)] == [3, 5]
    assert ok(busy.get())["last_frame"] == 2


def test_bodies_in_memory_are_limited_and_small_frames_still_pass(limited, small):
    session = limited.session()

    def is_crowded_out():
        """Not always: if the whole body overtakes the half-sent one, that is the one refused."""
        with half_sent(small, session.path + "/frames", 300_000, bytes(200_000)):
            ok(session.get())
            status = session.frame(bytes(150_000)).status_code
            ok(session.json_frame(detections=[]))
        return status == 503

    wait_for(is_crowded_out)
    wait_for(lambda: session.frame(bytes(150_000)).status_code == 422)


def test_stalled_bodies_hold_up_nobody(limited, small):
    session, other = limited.session(), limited.session()
    with ExitStack() as stack:
        links = [
            stack.enter_context(half_sent(small, session.path + "/frames", 200_000, bytes(30_000)))
            for _ in range(2 * LIMITS["MAX_QUEUE"])
        ]
        ok(session.json_frame(detections=[]))
        wait_for(lambda: other.frame(bytes(190_000)).status_code == 422, 15)
        assert links[0].recv(100).startswith(b"HTTP/1.1 408")


def test_a_websocket_holds_a_fast_sender_back_and_drops_nothing(limited, small):
    session, picture = limited.session(), jpeg(0).ljust(190_000, b"\0")
    client = ClientProtocol(parse_uri(session.stream_url))
    with connected(small) as link:
        client.send_request(client.connect())
        link.sendall(b"".join(client.data_to_send()))
        while not client.events_received():
            client.receive_data(link.recv(1))
        client.send_binary(picture)
        message, sent = b"".join(client.data_to_send()), 0
        link.settimeout(0.5)
        with frozen(psutil.Process(small.pid("worker-1"))), pytest.raises(TimeoutError):
            while sent < 500:  # Far more than the kernel buffers.
                link.sendall(message)
                sent += 1
        link.settimeout(60)
        replies = []
        while len(replies) < sent:
            client.receive_data(link.recv(65536) or pytest.fail("the server closed the socket"))
            replies += [f.data for f in client.events_received() if f.opcode is Opcode.TEXT]
    assert [json.loads(reply)["frame"] for reply in replies] == list(range(sent))


def test_a_long_session_of_short_tracks_stores_no_more_than_a_young_one(limited, small):
    session = limited.session(forget_after=0.2)

    def stored_after(frames):
        for frame in frames:
            passer = {"box": box(10 + 40 * (frame // 5 % 4)), "score": 0.95}
            ok(session.json_frame(frame=frame, timestamp=frame / 10, detections=[passer]))
        with redis.from_url(small.redis_url) as state, redis.from_url(small.queue_url) as queue:
            sizes = {b"stream": state.xlen, b"hash": state.hlen, b"zset": state.zcard}
            # The heat map's few bytes a frame wait for the archiver, which folds them into days.
            keys = [key for key in state.keys(f"*:{session.id}") if b":heat:" not in key]
            wait_for(lambda: not queue.keys("*:request:*"))
            return {key: sizes.get(state.type(key), state.llen)(key) for key in keys}

    young = stored_after(range(60))
    # Both readings come at the same point in the cycle of the journal, which has 51 commits.
    assert stored_after(range(60, 60 + 255)) == young
    assert ok(session.get("/tracks"))["dropped"] > 30


def test_history_is_a_window_that_says_what_is_gone(limited):
    session = limited.session(lines=[LINE], forget_after=1)
    results = [result for start in (0, 100, 200) for result in session.walk(start)]
    assert refused(session.get("/results"), 410, "history_gone")["first_frame"] == 55
    refused(session.get("/results", **{"from": 54}), 410, "history_gone")
    assert lines(session.get("/results", **{"from": 55})) == results[55:]
    assert lines(session.get("/results", partial=True)) == results[55:]
    gap, *kept = server_events(session.get("/events", follow=False).text.splitlines())
    assert gap[1:] == ("gap", {"type": "gap", "after_id": 0, "next_id": kept[0][2]["id"]})
    assert [event for *_, event in kept] == [e for r in results for e in r["events"]][-2:]
    periods = ok(session.get("/counts", interval="minute"))["periods"]
    assert [period["lines"]["door"]["in"] for period in periods] == [1, 1, 1]
    refused(session.get("/counts", interval=10), 410, "history_gone")
    rows = ok(session.get("/tracks"))
    assert ([row["id"] for row in rows["items"]], rows["dropped"]) == ([2, 3], 1)


def test_pending_jobs_hold_off_frames_until_they_are_cancelled(limited, small):
    session = limited.session()
    ok(session.scene_frame(0))
    [runner] = psutil.Process(small.pid("worker-1")).children()
    with frozen(runner):
        first, second = (ok(session.upload(video()), 202) for _ in range(2))
        refused(session.upload(video()), 429, "too_many_jobs")
        assert refused(session.scene_frame(1), 409, "job_pending")["job_id"] == first["id"]
        ok(session.scene_frame(0))
        refused(limited.get(f"/v1/jobs/{first['id']}/video"), 409, "job_pending")
        for job in (first, second):
            ok(limited.delete(f"/v1/jobs/{job['id']}"), 204)
            assert limited.job(job)["status"] == "cancelled"
        ok(session.scene_frame(1))


def test_jobs_take_turns_and_survive_edits_and_cancelling(limited):
    long, short = limited.session(), limited.session()
    # The second is long enough to be still running when it is cancelled.
    first, second, third = video(60), video(scene.FRAMES), video(3)
    long_jobs = [ok(long.upload(first, box=BOXES), 202), ok(long.upload(second), 202)]
    short_job = ok(short.upload(third, box=BOXES), 202)
    ok(limited.patch(long.path, json={"lines": [LINE]}))
    assert limited.finished(short_job)["status"] == "done"
    assert limited.job(long_jobs[1])["status"] != "done"
    wait_for(lambda: limited.job(long_jobs[1])["frames_done"])
    ok(limited.delete(f"/v1/jobs/{long_jobs[1]['id']}"), 204)
    cancelled = limited.job(long_jobs[1])
    assert [r["frame"] for r in limited.job_results(long_jobs[0])] == list(range(60))
    assert len(limited.job_results(cancelled)) == cancelled["frames_done"]
    assert ok(long.frame(jpeg(0)))["frame"] == 60 + cancelled["frames_done"]


def test_deleting_removes_the_media(limited, small):
    before = set(media_files(small))
    session = limited.session()
    jobs = [limited.finished(ok(session.upload(video(3), box=BOXES[0]), 202)) for _ in range(2)]
    limited.post("/v1/previews", content=video(3))
    both = set(media_files(small)) - before
    ok(limited.delete(f"/v1/jobs/{jobs[0]['id']}"), 204)
    refused(limited.get(f"/v1/jobs/{jobs[0]['id']}"), 404, "job_not_found")
    left = set(media_files(small)) - before
    [folder] = {path.parent for path in left}
    assert left == {path for path in both if path.parent == folder} < both
    assert len(limited.job_results(jobs[1])) == 3
    ok(limited.delete(session.path), 204)
    assert set(media_files(small)) <= before


def test_live_frames_never_reach_the_disk(limited, small):
    session, marker = limited.session(), b"not for the disk" * 4
    files = {"image": jpeg(0) + marker, "meta": json.dumps({"objects": [{"box": box(5)}]})}
    ok(limited.post(session.path + "/frames", files=files))
    written = b"".join(path.read_bytes() for path in small.folder.rglob("*") if path.is_file())
    assert session.id.encode() in written
    assert marker not in written
