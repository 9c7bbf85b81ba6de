"""What each stored format's release left in Redis and in the media store must still open.

After raising `FORMAT`, add its fixture with `python -m tests.store.test_formats`.
"""

import base64
import json
import tempfile
from pathlib import Path

import pytest
import redis

from service.store.keys import FORMAT
from tests.api.support import LINE, ZONE, Api, Session, ok
from tests.media import samples
from tests.servers import Stack

READS = "", "/tracks", "/counts?interval=60", "/jobs", "/results", "/events?follow=false"


def fixture_path(version):
    return Path(__file__).with_name(f"format-{version}.json")


def read_all(session):
    return {suffix: session.api.get(session.path + suffix).text for suffix in READS}


def holds(answer, recorded):
    """Responses may grow."""
    if isinstance(recorded, dict):
        return all(name in answer and holds(answer[name], recorded[name]) for name in recorded)
    if isinstance(recorded, list):
        return len(answer) == len(recorded) and all(map(holds, answer, recorded))
    return answer == recorded


def values_in(text):
    lines = (line.removeprefix("data: ") for line in text.splitlines())
    return [json.loads(line) for line in lines if line.startswith("{")]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_session_reads_as_it_did_and_carries_on(server, version):
    stored = json.loads(fixture_path(version).read_text())
    for name, content in stored["files"].items():
        path = server.data_dir / "media" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(content))
    with redis.from_url(server.redis_url) as state, state.pipeline() as restore:
        for command in stored["commands"]:
            restore.execute_command(*(word.encode("latin-1") for word in command))
        restore.execute()

    with Api(server.url) as api:
        session, waiting = (Session(api, f"{name}-{version}") for name in ("format", "waiting"))
        for suffix, text in read_all(session).items():
            assert holds(values_in(text), values_in(stored["answers"][suffix])), suffix
        before = ok(session.get())
        repeated = ok(session.frame(stored["last_request"], key="last"))
        assert repeated["frame"] == before["last_frame"]
        assert session.walk(300)[-1]["tracks"][0]["id"] == before["tracks"][0]["id"] + 1
        crossed = [each["counts"]["lines"]["door"]["in"] for each in (before, ok(session.get()))]
        assert crossed == [2, 3]
        [job] = ok(waiting.get("/jobs"))["items"]
        assert len(api.job_results(api.finished(job))) == 3


def commands_for(state, key):
    """Plain commands that rebuild a key: unlike `DUMP`, any Redis or Valkey reads them."""
    match state.type(key):
        case b"string":
            return [(b"SET", key, state.get(key))]
        case b"hash":
            return [(b"HSET", key, *pair) for pair in state.hgetall(key).items()]
        case b"list":
            return [(b"RPUSH", key, *state.lrange(key, 0, -1))]
        case b"set":
            return [(b"SADD", key, *state.smembers(key))]
        case b"zset":
            members = state.zrange(key, 0, -1, withscores=True)
            return [(b"ZADD", key, b"%r" % score, member) for member, score in members]
    return [(b"XADD", key, id_, *sum(entry.items(), ())) for id_, entry in state.xrange(key)]


def record(folder):
    """A session with a finished job, ended tracks and counts, and one whose job is queued."""
    clip = samples.video(times=[0, 40, 80])
    with Stack(folder) as stack:
        worker, process = stack.worker(), stack.api()
        stack.wait_until_ready(process)
        with Api(process.url) as api, redis.from_url(stack.state.url) as state:
            session = api.session(id=f"format-{FORMAT}", lines=[LINE], zones=[ZONE], forget_after=1)
            api.finished(ok(session.upload(clip, box="8,8,16,16"), 202))
            ok(api.delete(session.path + "/tracks/1"), 204)
            session.walk(100)
            session.walk(200)
            last_request = json.dumps({"timestamp": 202, "detections": []})
            ok(session.frame(last_request, key="last"))
            worker.signal(15)
            worker.wait(60)
            ok(api.session(id=f"waiting-{FORMAT}").upload(clip, box="8,8,16,16"), 202)
            commands = [each for key in sorted(state.keys()) for each in commands_for(state, key)]
            media = stack.data_dir / "media"
            return {
                "commands": [[word.decode("latin-1") for word in each] for each in commands],
                "files": {
                    str(path.relative_to(media)): base64.b64encode(path.read_bytes()).decode()
                    for path in media.rglob("*")
                    if path.is_file()
                },
                "last_request": last_request,
                "answers": read_all(session),
            }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        fixture_path(FORMAT).write_text(json.dumps(record(scratch)) + "\n")
