import json
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.support import BOXES, LINE, ZONE, Session, jpeg, library_results, ok, refused, video
from tests.servers import wait_for
from tracker_core import Settings


def test_every_field_is_optional(api):
    response = api.post("/v1/sessions")
    created = ok(response, 201)
    assert (created["last_frame"], created["tracks"], created["ttl"]) == (None, [], None)
    assert ok(api.get(response.headers["location"])) == created


def test_repeating_an_id_gives_the_session_or_a_conflict(api):
    settings = {"id": secrets.token_hex(), "fps": 10, "lines": [LINE]}
    with ThreadPoolExecutor(4) as pool:
        responses = list(pool.map(lambda _: api.post("/v1/sessions", json=settings), range(4)))
    assert sorted(response.status_code for response in responses) == [200, 200, 200, 201]
    assert len({response.text for response in responses}) == 1
    conflict = api.post("/v1/sessions", json=settings | {"fps": 11})
    assert "fps" in refused(conflict, 409, "session_exists")["detail"]


def test_json_is_read_whatever_its_content_type(api):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    created = api.post("/v1/sessions", content='\ufeff{"fps": 7}\r\n', headers=headers)
    assert ok(created, 201)["fps"] == 7


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"colour": 1}', "colour"),
        ('{"engine": "magic"}', "engine"),
        ('{"engine_options": {"magic": 1}}', "magic"),
        ('{"id": "a/b"}', "id"),
        ('{"id": ".."}', "id"),
        ('{"ttl": 0}', "ttl"),
        ('{"fps": NaN}', "fps"),
        ('{"zones": [{"name": "z", "points": [[0, 0], [640, 0], [640, 480]]}]}', "fractions"),
        ("{", "Invalid JSON"),
    ],
)
def test_bad_settings_are_named(api, body, cause):
    assert (
        cause in refused(api.post("/v1/sessions", content=body), 422, "invalid_request")["detail"]
    )


@pytest.mark.parametrize("engine", ["adasr", "parts", "fused"])
def test_each_engine_tracks_and_another_can_take_over(api, engine):
    session = api.session(engine=engine)
    results = [ok(session.scene_frame(frame)) for frame in range(3)]
    assert ok(api.patch(session.path, json={"engine": "parts"}))["engine"] == "parts"
    results.append(ok(session.scene_frame(3)))
    assert [[track["id"] for track in result["tracks"]] for result in results] == [[1, 2, 3]] * 4


@pytest.mark.parametrize("name", ['{x}:"a b"*', "=<b>é🎥", "%2F?#\\"])
def test_an_id_stays_text(api, name):
    session = api.session(id=name)
    ok(session.scene_frame(0))
    assert ok(session.get())["id"] == name
    assert session.get("/results").status_code == 200
    ok(api.delete(session.path), 204)


def test_listing_pages_through_all_sessions_in_order(api):
    prefix = "page-" + secrets.token_hex(4)
    ids = [api.session(id=f"{prefix} & {number:02}").id for number in range(12)]
    listed, cursor = [], prefix
    while cursor and len(listed) < len(ids):
        page = ok(api.get("/v1/sessions", params={"limit": 5, "cursor": cursor}))
        listed += [item["id"] for item in page["items"]]
        cursor = page["next_cursor"]
    assert listed[: len(ids)] == ids


def test_a_patch_changes_only_what_it_names(api, session):
    tracks = ok(session.scene_frame(0))["tracks"]
    patched = ok(api.patch(session.path, json={"zones": [ZONE], "forget_after": 5}))
    assert (patched["forget_after"], patched["tracks"]) == (5, tracks)
    assert (list(patched["counts"]["zones"]), list(patched["counts"]["lines"])) == (
        ["right"],
        ["door"],
    )
    for bad in ({"forget_after": -1}, {"engine": None}, {"id": "other"}):
        refused(api.patch(session.path, json=bad), 422, "invalid_request")
    assert ok(session.get()) == patched


def test_counts_have_one_shape_before_and_after_a_worker_has_seen_the_session(api):
    session = api.session(lines=[LINE], zones=[ZONE])
    before = ok(session.get("/counts"))
    ok(session.json_frame(detections=[]))
    assert ok(session.get("/counts")) == before


def test_deleting_one_session_leaves_another_as_it_was(api, session):
    doomed, results = api.session(), []
    for frame in range(6):
        results.append(ok(session.scene_frame(frame)))
        if frame < 3:
            ok(doomed.scene_frame(frame))
        elif frame == 3:
            ok(api.delete(doomed.path), 204)
    assert results == library_results(30)[:6]
    refused(doomed.scene_frame(3), 404, "session_not_found")


def test_a_reused_id_remembers_nothing(api, session):
    for _ in range(2):
        assert ok(session.post("/tracks", jpeg(0), key="k", box=BOXES[0]), 201) == {"id": 1}
        assert len(ok(session.frame(jpeg(0), frame=0, key="k"))["tracks"]) == 1
        assert ok(session.get())["last_frame"] == 0
        ok(api.delete(session.path), 204)
        api.session(id=session.id)


def test_a_session_shows_its_trackers_present_warnings(api):
    session = api.session(detector="motion", lines=[LINE | {"labels": ["person"]}])
    ok(session.scene_frame(1))
    assert [warning["code"] for warning in ok(session.get())["warnings"]] == ["labels_under_motion"]
    assert ok(api.patch(session.path, json={"lines": [LINE]}))["warnings"] == []


def test_an_idle_session_expires_unless_its_ttl_is_lifted(api):
    kept = api.session(ttl=3600)
    ok(api.patch(kept.path, json={"ttl": None}))
    idle = api.session()
    job = api.finished(ok(idle.upload(video(), box=BOXES), 202))
    api.patch(idle.path, json={"ttl": 0.01})
    wait_for(lambda: idle.get().status_code == 404)
    refused(api.get(f"/v1/jobs/{job['id']}"), 404, "job_not_found")
    assert ok(kept.get())["ttl"] is None


def test_what_does_not_exist_gets_a_problem_document(api):
    nobody = Session(api, "nobody")
    for suffix in ("", "/tracks", "/counts", "/jobs", "/results", "/events"):
        refused(nobody.get(suffix), 404, "session_not_found")
    refused(nobody.upload(video(), box=BOXES), 404, "session_not_found")
    refused(api.get("/v1/jobs/%7Bnone%7D"), 404, "job_not_found")
    refused(api.post("/v1/nothing"), 404, "not_found")
    refused(api.put("/v1/sessions"), 405, "method_not_allowed")
    refused(api.get("/v1/sessions?limt=3"), 422, "invalid_request")


def test_health_metrics_and_request_ids(api, session, server):
    ok(session.scene_frame(0))
    assert ok(api.get("/healthz")) == {"status": "alive"}
    assert ok(api.get("/readyz"))["workers"] >= 1
    metrics = api.get("/metrics").text
    assert 'keepsight_requests_total{operation="track_frame",status="200"}' in metrics
    assert 'keepsight_queue_depth{lane="frames"}' in metrics
    assert session.id not in metrics
    response = api.delete(session.path, headers={"X-Request-ID": f"trace-{session.id}"})
    assert response.headers["x-request-id"] == f"trace-{session.id}"
    wait_for(lambda: f'"request_id":"trace-{session.id}"' in server.log())


def test_every_setting_can_be_given_at_creation_and_changed(api):
    schemas = ok(api.get("/openapi.json"))["components"]["schemas"]
    names = schemas["SessionPatch"]["properties"].keys() - {"renamed"}
    assert names == schemas["SessionIn"]["properties"].keys() - {"id"}
    assert names > Settings.model_fields.keys()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_on_windows_read_the_same(api, encoding):
    text = json.dumps({"lines": [LINE | {"name": "entrée"}]}, ensure_ascii=False)
    created = ok(api.post("/v1/sessions", content=text.encode(encoding)), 201)
    assert created["lines"][0]["name"] == "entrée"
