"""Inputs, and a thin way to call the API, for the tests of the service."""

import io
import json
import secrets
import tempfile
import time
from dataclasses import asdict
from functools import cache
from pathlib import Path
from urllib.parse import quote

import httpx

from service.clips.loop import Clip, track_clip
from service.formats.exports import encode_result
from service.media import scene
from service.media.encoding import write_video
from service.media.images import decode_image, encode_jpeg
from service.media.pictures import MAX_PIXELS, Picture
from service.media.videos import read_frames
from tests.servers import wait_for
from tracker_core import Tracker

OBJECTS = [{"box": asdict(box)} for box in scene.boxes(0)]
BOXES = [",".join(map(str, given["box"].values())) for given in OBJECTS]
LINE = {"name": "door", "start": [0.5, 0], "end": [0.5, 1], "inside": [1, 0.5]}
ZONE = {"name": "right", "points": [[0.6, 0], [1, 0], [1, 1], [0.6, 1]]}


@cache
def jpeg(frame):
    return encode_jpeg(scene.image(frame))


@cache
def video(frames=20):
    """The start of the generated scene, as MP4."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.mp4")
        write_video(path, (Picture(i, i / scene.FPS, scene.image(i)) for i in range(frames)))
        return path.read_bytes()


def as_json(result):
    return json.loads(encode_result(result))


@cache
def library_results(frames):
    """What the library makes of the JPEG frames that `Session.scene_frame` sends."""
    tracker = Tracker(lines=[LINE])
    return [
        as_json(
            tracker.update(
                decode_image(jpeg(frame), MAX_PIXELS),
                objects=() if frame else scene.boxes(0),
                timestamp=frame / scene.FPS,
            )
        )
        for frame in range(frames)
    ]


@cache
def library_job_results(frames):
    pictures = read_frames(io.BytesIO(video(frames)), MAX_PIXELS)
    steps = track_clip(Tracker(lines=[LINE]), pictures, Clip({0: scene.boxes(0)}))
    return [as_json(result) for _, result in steps]


def box(x, y=40, width=20, height=40):
    return {"x": x, "y": y, "width": width, "height": height}


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refused(response, status, code):
    """The problem document, once it is seen to be the one expected."""
    assert (response.status_code, response.json().get("code")) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert ("retry-after" in response.headers) == (status in (429, 503, 507))
    return response.json()


def lines(response):
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.text.splitlines()]


def until_answered(send):
    """Repeat a request through an outage, as a client should."""

    def attempt():
        try:
            response = send()
        except httpx.TransportError:
            return None
        return response.status_code not in (503, 507) and response

    return wait_for(attempt, 120)


def server_events(text_lines):
    """(id, name, data) of each server-sent event."""
    fields = {}
    for line in text_lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "data" in fields:
            yield fields.get("id"), fields["event"], json.loads(fields["data"])
            fields = {}


class Api(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120, verify=False, trust_env=False)

    def session(self, **settings):
        settings = {"id": secrets.token_hex(6)} | settings
        return Session(self, ok(self.post("/v1/sessions", json=settings), 201)["id"])

    def session_through_outages(self, **settings):
        settings["id"] = secrets.token_hex(6)
        until_answered(lambda: self.post("/v1/sessions", json=settings)).raise_for_status()
        return Session(self, settings["id"])

    def job(self, job):
        return ok(until_answered(lambda: self.get(f"/v1/jobs/{job['id']}")))

    def finished(self, job):
        deadline = time.monotonic() + 180
        while (job := self.job(job))["status"] in ("queued", "running"):
            assert time.monotonic() < deadline, job
            time.sleep(0.05)
        return job

    def job_results(self, job, **params):
        return lines(self.get(f"/v1/jobs/{job['id']}/results", params=params))


class Session:
    def __init__(self, api, session_id):
        self.api = api
        self.id = session_id
        self.path = f"/v1/sessions/{quote(session_id, safe='')}"
        self.stream_url = f"ws://{api.base_url.netloc.decode()}{self.path}/stream"

    def get(self, suffix="", **params):
        return self.api.get(self.path + suffix, params=params)

    def post(self, suffix, content=None, key=None, **params):
        headers = {"Idempotency-Key": key} if key else {}
        return self.api.post(self.path + suffix, content=content, params=params, headers=headers)

    def frame(self, content, **params):
        return self.post("/frames", content, **params)

    def scene_frame(self, frame):
        boxes = [] if frame else BOXES
        return self.frame(jpeg(frame), frame=frame, timestamp=frame / scene.FPS, box=boxes)

    def json_frame(self, **fields):
        return self.frame(json.dumps({"width": 200, "height": 100} | fields))

    def walk(self, start=0.0):
        """A person, seen by a detector alone, crosses LINE inward and enters ZONE, in 2 s."""
        return [
            ok(self.json_frame(timestamp=start + step / 10, detections=[person]))
            for step in range(20)
            for person in [{"box": box(40 + 6 * step), "score": 0.95, "label": "person"}]
        ]

    def upload(self, content, **params):
        return self.post("/videos", content, **params)

    def upload_form(self, content, meta=None, **files):
        data = {} if meta is None else {"meta": json.dumps(meta)}
        return self.api.post(self.path + "/videos", files={"video": content, **files}, data=data)
