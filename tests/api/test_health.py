"""Cameras that fall silent, and their snapshots."""

import json
import time

import cv2
import numpy as np
import pytest
import redis

from service.media import scene
from service.media.images import decode_image
from service.media.pictures import MAX_PIXELS
from service.store.health import Arrivals
from service.store.keys import SessionKey
from tests.api.support import BOXES, ZONE, box, jpeg, ok, refused, server_events, video
from tests.servers import wait_for


def fall_silent(server, session, seconds=25, owner=""):
    """As if the session's latest frame had come that long ago."""
    record = SessionKey(owner, session.id).keys.session
    with redis.from_url(server.redis_url) as state:
        last, *rest = json.loads(state.hget(record, "+arrivals"))
        state.hset(
            record, mapping={"+arrivals": json.dumps([last - seconds, *rest]), "version": '"new"'}
        )


def events(session):
    return [event for *_, event in server_events(session.get("/events", follow=False).iter_lines())]


def offline_cameras(api):
    return float(
        api.get("/metrics").text.partition('keepsight_cameras{state="offline"}')[2].split()[0]
    )


def test_a_silent_camera_goes_offline_once_and_comes_back(api, server):
    session = api.session(zones=[ZONE], ttl=9999)
    assert (ok(session.get())["online"], ok(session.get())["last_frame_at"]) == (None, None)
    session.walk()
    before = ok(session.get())
    assert before["online"] and before["last_frame_at"] == pytest.approx(time.time(), abs=20)
    assert before["counts"]["zones"]["right"]["occupancy"] == 1

    fall_silent(server, session)
    zone = ok(session.get("/counts"))["zones"]["right"]
    assert (zone["entered"], zone["occupancy"]) == (1, None)
    assert zone["labels"]["person"]["occupancy"] is None
    wait_for(lambda: events(session)[-1]["type"] == "camera_offline")
    after = ok(session.get())
    assert (after["online"], after["updated_at"]) == (False, before["updated_at"])
    assert after["last_event_id"] == before["last_event_id"] + 1
    assert offline_cameras(api) >= 1
    [row] = ok(api.get("/v1/sessions", params={"cursor": session.id[:-1], "limit": 1}))["items"]
    assert (row["id"], row["online"]) == (session.id, False)

    ok(session.json_frame(timestamp=2.0, detections=[{"box": box(160), "score": 0.95}]))
    after = ok(session.get())
    assert (after["online"], after["counts"]["zones"]["right"]["occupancy"]) == (True, 1)
    told = events(session)
    assert [event["id"] for event in told] == list(range(1, len(told) + 1))
    assert [e["type"] for e in told if e["track_id"] is None] == ["camera_offline", "camera_online"]


def test_a_video_is_no_camera_and_its_occupancy_stands(api, server):
    session = api.session(zones=[ZONE])
    ok(session.scene_frame(0))
    api.finished(ok(session.upload(video(3)), 202))
    fall_silent(server, session)
    assert ok(session.get("/counts"))["zones"]["right"]["occupancy"] is not None


@pytest.mark.parametrize(
    ("gaps", "silence", "overdue"),
    [
        ([], 15, False),
        ([0, 1, 0], 21, True),
        ([60, 60], 170, False),
        ([60], 190, True),
        ([0, 900], 21, True),
    ],
)
def test_silence_is_judged_by_the_usual_interval(gaps, silence, overdue):
    assert Arrivals(time.time() - silence, gaps, False).are_overdue == overdue


def test_the_snapshot_is_the_latest_frame_in_any_format_with_or_without_tracks(session):
    refused(session.get("/snapshot"), 404, "no_snapshot")
    for frame in (0, 1, 0):  # The last is a repeat.
        ok(session.scene_frame(frame))
    refused(session.frame(b"\xff\xd8\xff damaged"), 422, "invalid_image")
    assert session.get("/snapshot").content == jpeg(1)

    ok(session.frame(cv2.imencode(".png", scene.image(2))[1].tobytes(), box=BOXES[0]))
    plain, drawn = (session.get("/snapshot", tracks=tracks) for tracks in (False, True))
    assert plain.headers["content-type"] == "image/jpeg" and plain.content.startswith(b"\xff\xd8")
    plain, drawn = (decode_image(each.content, MAX_PIXELS).astype(int) for each in (plain, drawn))
    assert np.abs(plain - scene.image(2)).mean() < 5
    changed = np.abs(drawn - plain).max(axis=2) > 60
    assert changed[190:310, 55:115].any() and changed.mean() < 0.1


def test_the_snapshot_expires_and_goes_with_its_setting_and_its_session(api, server):
    session = api.session()
    with redis.from_url(server.queue_url) as queue:

        def kept():
            return queue.keys(f"*:snapshot:*{session.id}")

        ok(session.scene_frame(0))
        assert 0 < queue.ttl(kept()[0]) <= 60
        ok(api.patch(session.path, json={"snapshot": False}))
        assert not kept()
        ok(session.scene_frame(1))
        assert not kept()
        refused(session.get("/snapshot"), 404, "no_snapshot")

        ok(api.patch(session.path, json={"snapshot": True}))
        ok(session.scene_frame(2))
        ok(api.delete(session.path), 204)
        assert not kept()
