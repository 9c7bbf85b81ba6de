"""Records a whole data folder of a release, with all that its API answered about it.

Run it from a checkout of the release, so that its code and its test helpers are the ones in use:

    PYTHONPATH=. python /path/to/record_data_folder.py /path/to/data-0.1.0.tar.xz

The archive holds `data/` and `answers.json`. All pictures in it are generated.
"""

import json
import signal
import sys
import tarfile
import tempfile
import time
from hashlib import sha256
from pathlib import Path

import redis

from service.media.images import encode_jpeg
from tests.api.support import LINE, ZONE, Api, ok
from tests.media import samples
from tests.servers import Stack, wait_for

SQUARE = "8,8,16,16"
LONG_CLIP_FRAMES = 100
SESSION_READS = (
    "",
    "/tracks",
    "/counts",
    "/counts?interval=30",
    "/counts?interval=minute",
    "/counts?interval=day",
    "/jobs",
    "/results",
    "/results?partial=true",
    "/results?partial=true&format=mot",
    "/events?follow=false",
)


def clip(frames):
    return samples.video(times=range(0, 40 * frames, 40))


def fill_window(api):
    """A session that has outgrown small windows of history."""
    session = api.session(id="window", lines=[LINE], forget_after=1)
    for start in (0, 100, 200):
        session.walk(start)


def fill(api):
    """Returns requests that may be repeated, and the job whose video was rendered."""
    door = api.session(id="door", lines=[LINE], zones=[ZONE], forget_after=1, ttl=10**10)
    job = api.finished(ok(door.upload(clip(3), box=SQUARE, label="square"), 202))
    api.get(f"/v1/jobs/{job['id']}/video").raise_for_status()
    ok(api.delete(door.path + "/tracks/1"), 204)
    for start in (100, 200, 90_000):
        door.walk(start)
    body = json.dumps({"timestamp": 90_002, "detections": []})
    repeats = [{"session": "door", "body": body, "key": "last"}]

    drawn = api.session(id="drawn é", fps=25)
    for frame in range(6):
        boxes = [] if frame else [SQUARE]
        ok(drawn.frame(encode_jpeg(samples.picture(frame)), frame=frame, box=boxes))
    motion = api.session(id="motion", detector="motion", fps=25)
    for frame in range(3):
        ok(motion.frame(encode_jpeg(samples.picture(0)), frame=frame))
    api.session(id="unused", zones=[ZONE])
    for repeat in repeats:
        repeat["answer"] = ok(door.frame(repeat["body"], key=repeat["key"]))
    return repeats, job


def stop(worker):
    worker.signal(signal.SIGTERM)
    worker.wait(60)


def read_everything(api):
    paths = ["/v1/sessions"]
    for session in ok(api.get("/v1/sessions"))["items"]:
        root = f"/v1/sessions/{session['id']}"
        paths += [root + suffix for suffix in SESSION_READS]
        for job in ok(api.get(root + "/jobs"))["items"]:
            paths += f"/v1/jobs/{job['id']}", f"/v1/jobs/{job['id']}/results"
    return {path: [(answer := api.get(path)).status_code, answer.text] for path in paths}


def record(stack):
    process = stack.api()
    api = stack.enter_context(Api(process.url))
    state = stack.enter_context(redis.from_url(stack.state.url))
    small = {"FRAMES": "5", "EVENTS": "2", "TRACKS": "1"}
    worker = stack.worker(env={f"KEEPSIGHT_HISTORY_{name}": n for name, n in small.items()})
    stack.wait_until_ready(process)
    fill_window(api)
    stop(worker)

    worker = stack.worker(env={"KEEPSIGHT_JOB_COMMIT_SECONDS": "0.001"})
    stack.wait_until_ready(process)
    repeats, rendered = fill(api)
    halfway = api.session(id="halfway")
    job = ok(halfway.upload(clip(LONG_CLIP_FRAMES), box=SQUARE), 202)
    wait_for(lambda: api.job(job)["frames_done"] >= 5)
    worker.kill()
    time.sleep(1)  # Its process for jobs follows it.
    assert api.job(job)["status"] == "running"

    # A rewrite keeps the archive small. The upload after it lands in the log's incremental file.
    state.bgrewriteaof()
    wait_for(lambda: not state.info("persistence")["aof_rewrite_in_progress"])
    ok(halfway.upload(clip(3)), 202)
    video = f"/v1/jobs/{rendered['id']}/video"
    return {
        "reads": read_everything(api),
        "repeats": repeats,
        "videos": {video: sha256(api.get(video).content).hexdigest()},
    }


def anonymous(member):
    if member.name.endswith(".log"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        with Stack(scratch) as running:
            Path(scratch, "answers.json").write_text(json.dumps(record(running)))
        with tarfile.open(sys.argv[1], "w:xz") as archive:
            for name in ("data", "answers.json"):
                archive.add(Path(scratch, name), name, filter=anonymous)
