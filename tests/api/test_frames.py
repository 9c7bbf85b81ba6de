import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.api.support import (
    BOXES,
    OBJECTS,
    Session,
    box,
    jpeg,
    library_results,
    lines,
    ok,
    refused,
)


def meta_of(frame):
    return {"frame": frame, "timestamp": frame / 25, "objects": [] if frame else OBJECTS}


def in_json(frame):
    return json.dumps(meta_of(frame) | {"image": base64.b64encode(jpeg(frame)).decode()})


def test_each_form_of_a_frame_gives_the_results_of_the_library(api, session):
    def as_form(frame):
        files = {"image": jpeg(frame), "meta": (None, json.dumps(meta_of(frame)))}
        return api.post(session.path + "/frames", files=files)

    forms = as_form, session.scene_frame, lambda frame: session.frame(in_json(frame))
    results = [ok(forms[frame % 3](frame)) for frame in range(30)]
    assert results == library_results(30)
    assert lines(session.get("/results")) == results
    assert lines(session.get("/results", **{"from": 3, "to": 5})) == results[3:6]
    assert ok(session.get())["tracks"] == results[-1]["tracks"]


def test_the_websocket_gives_the_same_results_in_order(session):
    with connect(session.stream_url, proxy=None, max_queue=None) as socket:
        for frame in range(10):
            line = json.dumps(meta_of(frame)).encode() + b"\n"
            socket.send(in_json(frame) if frame % 2 else line + jpeg(frame))
        assert [json.loads(socket.recv(60)) for _ in range(10)] == library_results(30)[:10]

        def ask(message):
            socket.send(message)
            return json.loads(socket.recv(60))

        assert ask(in_json(4)) == library_results(30)[4]
        assert ask(b"no picture")["code"] == "invalid_image"
        assert ask('{"frame": 2, "detections": []}')["last_frame"] == 9
        keyed = b'{"idempotency_key": "k"}\n' + jpeg(10)
        assert ask(keyed) == ask(keyed)
        assert ask(jpeg(11))["frame"] == 11


def test_a_websocket_needs_its_session(api):
    with (
        pytest.raises(InvalidStatus) as refusal,
        connect(Session(api, "nobody").stream_url, proxy=None),
    ):
        pass
    assert refusal.value.response.status_code == 404


def test_a_repeated_frame_returns_the_stored_result(session):
    results = [ok(session.scene_frame(frame)) for frame in (0, 1, 5)]
    before = ok(session.get())
    assert [ok(session.scene_frame(frame)) for frame in (0, 1, 5)] == results
    for other in (session.scene_frame(3), session.frame(jpeg(2), frame=5, timestamp=0.2)):
        assert refused(other, 409, "frame_out_of_order")["last_frame"] == 5
    assert ok(session.get()) == before
    assert ok(session.frame(jpeg(6)))["frame"] == 6


def test_an_idempotency_key_applies_a_frame_once(session):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: ok(session.frame(jpeg(0), key="a")), range(4)))
    assert results == [results[0]] * 4
    assert ok(session.frame(jpeg(0), key="b"))["frame"] == 1
    assert ok(session.frame(jpeg(0), key="a")) == results[0]
    refused(session.frame(jpeg(1), key="a"), 409, "idempotency_conflict")
    refused(session.frame(jpeg(0), key="a", frame=7), 409, "idempotency_conflict")


def test_frames_sent_at_once_are_each_applied_once(session):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: ok(session.json_frame(detections=[])), range(40)))
    assert sorted(result["frame"] for result in results) == list(range(40))


def test_a_missing_timestamp_comes_from_fps_or_from_the_clock(api, session):
    timed, started = api.session(fps=10), time.time()
    assert ok(timed.frame(jpeg(0), frame=25))["timestamp"] == 2.5
    assert started <= ok(timed.frame(jpeg(0)))["timestamp"] <= time.time()
    assert started <= ok(session.frame(jpeg(0), frame=25))["timestamp"] <= time.time()


def test_boxes_are_scaled_from_the_picture_that_they_refer_to(api, session):
    meta = {"objects": [{"box": box(30, 100, 20, 50), "ref": "r"}], "width": 384, "height": 216}
    response = api.post(
        session.path + "/frames", files={"image": jpeg(0), "meta": json.dumps(meta)}
    )
    [track] = ok(response)["tracks"]
    assert (track["box"], track["ref"]) == (box(60, 200, 40, 100), "r")


def test_an_object_with_an_id_corrects_its_track(session):
    ok(session.json_frame(objects=[{"box": box(10), "label": "cart"}]))
    [track] = ok(session.json_frame(objects=[{"box": box(90), "id": 1}]))["tracks"]
    assert (track["id"], track["label"], track["box"]) == (1, "cart", box(90))
    refused(session.json_frame(objects=[{"box": box(90), "id": 2}]), 404, "track_not_found")


def test_an_operator_adds_relabels_and_ends_a_track(api, session):
    for frame in range(0, 7, 2):
        ok(session.frame(jpeg(frame), timestamp=frame / 25))
    for _ in range(2):
        added = session.post("/tracks", jpeg(0), key="once", box=BOXES[0], label="walker")
        assert ok(added, 201) == {"id": 1}
    results = [ok(session.frame(jpeg(frame), timestamp=frame / 25)) for frame in range(7, 12)]
    assert [event["type"] for event in results[0]["events"]][:1] == ["track_started"]
    assert [(t["id"], t["label"]) for t in results[-1]["tracks"]] == [(1, "walker")]

    body = OBJECTS[1] | {"image": base64.b64encode(jpeg(0)).decode()}
    assert ok(api.post(session.path + "/tracks", json=body), 201) == {"id": 2}
    files = {"image": jpeg(0), "meta": json.dumps(OBJECTS[2])}
    assert ok(api.post(session.path + "/tracks", files=files), 201) == {"id": 3}
    refused(session.post("/tracks", jpeg(0)), 422, "invalid_request")
    refused(api.post(session.path + "/tracks", json=OBJECTS[0]), 422, "invalid_image")

    assert ok(api.patch(session.path + "/tracks/2", json={"label": "guest"}))["label"] == "guest"
    ok(api.delete(session.path + "/tracks/1"), 204)
    refused(api.delete(session.path + "/tracks/1"), 404, "track_not_found")
    assert [track["id"] for track in ok(session.get())["tracks"]] == [2, 3]
    events = ok(session.frame(jpeg(12), timestamp=0.48))["events"]
    assert ("track_ended", 1) in [(event["type"], event["track_id"]) for event in events]

    first = ok(session.get("/tracks", limit=2))
    rest = ok(session.get("/tracks", cursor=first["next_cursor"]))
    assert [(row["id"], row["label"]) for row in first["items"]] == [(1, "walker"), (2, "guest")]
    assert first["items"][0]["status"] == "ended"
    assert ([row["id"] for row in rest["items"]], rest["next_cursor"]) == ([3], None)
