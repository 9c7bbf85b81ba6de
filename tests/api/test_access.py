import re
import time

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from service.api import check_exposure
from service.api.access import Access
from service.problems import Problem
from service.settings import ServiceSettings
from tests.api.support import BOXES, Api, Session, jpeg, ok, refused, video
from tests.servers import Server

FRIEND = "https://friend.example"
LONG = "hunter2-hunter2-hunter2"
ENV = {
    "KEEPSIGHT_API_KEYS": "ann:a-long-secret-one, ann:a-long-secret-two,bob:a-long-secret-three",
    "KEEPSIGHT_CORS_ORIGINS": FRIEND,
    "KEEPSIGHT_LOG_LEVEL": "debug",
    "KEEPSIGHT_JOB_NICENESS": "0",
}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("locked"), env=ENV) as running:
        yield running


@pytest.fixture(scope="module")
def ann(locked):
    with Api(locked.url, "a-long-secret-one") as client:
        yield client


@pytest.fixture(scope="module")
def anns_session(ann):
    return ann.session(id="door")


@pytest.fixture(scope="module")
def routes(ann, anns_session):
    """Every operation under /v1, aimed at Ann's session, job and track, with a valid body."""
    job = ann.finished(ok(anns_session.upload(video(), box=BOXES), 202))
    names = {"session_id": anns_session.id, "job_id": job["id"], "track_id": 1}
    names |= {"event_id": 1, "person_id": 1}
    bodies = {"track_frame": jpeg(0), "add_track": jpeg(0), "relabel_track": '{"label": "x"}'}
    bodies["name_person"] = '{"name": "x"}'
    queries = {"add_track": f"?box={BOXES[0]}", "stream_events": "?follow=false"}
    return [
        (method, path.format(**names) + queries.get(name, ""), bodies.get(name), "{" in path)
        for path, operations in ok(ann.get("/openapi.json"))["paths"].items()
        for method, operation in operations.items()
        if path.startswith("/v1/") and (name := operation["operationId"])
    ]


def handshake(url, **options):
    try:
        with connect(url, proxy=None, **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


@pytest.mark.parametrize("key", [None, "wrong", "ann", "ann:a-long-secret-one"])
def test_every_route_needs_a_key(locked, routes, anns_session, key):
    assert len(routes) > 15
    with Api(locked.url, key) as stranger:
        for method, path, body, _ in routes:
            refused(stranger.request(method, path, content=body), 401, "unauthorized")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        assert handshake(anns_session.stream_url, additional_headers=headers) == 401
        assert ok(stranger.get("/healthz"))


def test_a_key_reaches_only_its_own_sessions_and_jobs(locked, routes, anns_session):
    before = ok(anns_session.get())
    with Api(locked.url, "a-long-secret-three") as bob:
        for method, path, body, names_a_thing in routes:
            if names_a_thing:
                kind = {"jobs": "job", "people": "person", "sessions": "session"}
                code = f"{kind[path.split('/')[2]]}_not_found"
                refused(bob.request(method, path, content=body), 404, code)
        token = ok(bob.post("/v1/tokens"), 201)["token"]
        assert handshake(f"{anns_session.stream_url}?token={token}") == 404
        assert ok(bob.get("/v1/sessions"))["items"] == []
        namesake = bob.session(id=anns_session.id)
        assert ok(namesake.frame(jpeg(0)))["frame"] == 0
        ok(bob.delete(namesake.path), 204)
    with Api(locked.url, "a-long-secret-two") as same_name:
        assert ok(Session(same_name, anns_session.id).get()) == before


def test_a_token_opens_only_what_a_browser_cannot_send_a_key_to(locked, ann, routes, anns_session):
    token = ok(ann.post("/v1/tokens"), 201)["token"]
    with Api(locked.url) as browser:
        for method, path, body, _ in routes:
            url = f"{path}{'&' if '?' in path else '?'}token={token}"
            if path.endswith("/picture"):  # The token lets it in, but this session keeps none.
                refused(browser.get(url), 404, "no_picture")
                continue
            opens = re.search("/(video|results|events|counts|heatmap)(?!s)", path)
            assert browser.request(method, url, content=body).status_code == (200 if opens else 401)
        expiry, signature = token.split(".")
        extended = f"{anns_session.path}/results?token={int(expiry) + 1}.{signature}"
        refused(browser.get(extended), 401, "unauthorized")
    assert handshake(f"{anns_session.stream_url}?token={token}") == 101
    assert anns_session.path in locked.log()
    assert not re.search(f"secret-|{signature}", locked.log())


def test_a_token_expires_and_dies_with_its_key(monkeypatch):
    access = Access(ServiceSettings(api_keys="ann:a-long-secret-one"))
    query = b"token=" + access.issue_token(b"Bearer a-long-secret-one").encode()
    scope = {"path": "/v1/sessions/a/events", "query_string": query}
    assert access.identify(scope, {}) == "ann"
    with pytest.raises(Problem):
        Access(ServiceSettings(api_keys="ann:a-long-secret-two")).identify(scope, {})
    later = time.time() + 902
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(Problem):
        access.identify(scope, {})


def test_other_origins_are_let_in_only_by_the_setting(ann):
    preflight = {"Origin": FRIEND, "Access-Control-Request-Method": "PATCH"}
    assert ann.options("/v1/sessions/door", headers=preflight).status_code == 200
    response = ann.get("/v1/sessions/none", headers={"Origin": FRIEND})
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (404, FRIEND)
    refused(
        ann.get("/v1/sessions", headers={"Origin": "https://a.example"}), 403, "origin_not_allowed"
    )
    ok(ann.get("/v1/sessions", headers={"Host": "a.example", "Origin": "https://a.example"}))


def test_without_keys_foreign_hosts_and_origins_are_refused(api, session, server):
    for host in ("a.example", "localhost.a.example", "127.0.0.1.a.example:80", ""):
        refused(api.get("/v1/sessions", headers={"Host": host}), 403, "host_not_allowed")
    for host in ("localhost:1", "[::1]:1", "127.0.0.1"):
        ok(api.get("/healthz", headers={"Host": host}))
    for origin in ("https://a.example", "null", "http://127.0.0.1:1"):
        refused(api.post("/v1/sessions", headers={"Origin": origin}), 403, "origin_not_allowed")
        assert handshake(session.stream_url, origin=origin) == 403
    assert handshake(session.stream_url, origin=server.url) == 101


def test_pages_come_only_from_the_console_folder(api):
    assert "default-src 'self'" in api.get("/docs").headers["content-security-policy"]
    for path in ("/%2e%2e/__init__.py", "/swagger/%2e%2e/__init__.py", "/%00"):
        refused(api.get(path), 404, "not_found")


def test_only_loopback_is_served_without_keys():
    for host in ("0.0.0.0", "::", "", "a.example"):
        with pytest.raises(ValueError, match="KEEPSIGHT_API_KEYS"):
            check_exposure(ServiceSettings(), host)
        check_exposure(ServiceSettings(api_keys="ann:a-long-secret-one"), host)
    check_exposure(ServiceSettings(), "::1")


@pytest.mark.parametrize(
    "keys",
    [
        "hunter2",
        "ann:",
        ":hunter2",
        f"ann:{LONG},bob:{LONG}",
        ",",
        " ",
        "ann:hunter2",
        "a:" + "x" * 40,
    ],
)
def test_malformed_and_weak_keys_are_refused_without_being_shown(keys):
    with pytest.raises(ValueError, match="api_keys") as error:
        ServiceSettings(api_keys=keys)
    assert "hunter2" not in str(error.value)
