from itertools import islice

from tests.api.support import LINE, ZONE, ok, refused, server_events


def stored_events(session, **params):
    return list(server_events(session.get("/events", follow=False, **params).text.splitlines()))


def test_events_arrive_as_they_happen_and_end_with_the_session(api, session):
    with api.stream("GET", session.path + "/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        stream = server_events(response.iter_lines())
        events = [event for result in session.walk() for event in result["events"]]
        assert [event["type"] for event in events] == ["track_started", "line_crossed"]
        assert list(islice(stream, 2)) == [(str(e["id"]), e["type"], e) for e in events]
        ok(api.delete(session.path), 204)
        assert list(stream) == []


def test_a_stream_resumes_after_the_last_event_seen(api, session):
    session.walk()
    everything = stored_events(session)
    assert stored_events(session, after=1) == everything[1:]
    resumed = api.get(session.path + "/events?follow=false", headers={"Last-Event-ID": "1"})
    assert list(server_events(resumed.text.splitlines())) == everything[1:]
    gap, *rest = stored_events(session, after=99)
    assert (gap[1], rest) == ("gap", everything)


def test_counts_by_period_add_up_to_the_totals(api):
    session = api.session(lines=[LINE], zones=[ZONE], forget_after=1)
    for start in (100, 200, 7300):
        session.walk(start)
    totals = ok(session.get("/counts"))
    assert totals == ok(session.get())["counts"]
    assert totals["lines"]["door"] == {"in": 3, "out": 0, "labels": {"person": {"in": 3, "out": 0}}}

    def crossings(**params):
        periods = ok(session.get("/counts", **params))["periods"]
        return {(p["start"], p["end"]): p["lines"]["door"]["in"] for p in periods}

    assert crossings(interval="hour") == {(0, 3600): 2, (7200, 10800): 1}
    assert crossings(interval=60) == {(60, 120): 1, (180, 240): 1, (7260, 7320): 1}
    assert crossings(interval=10) == {(100, 110): 1, (200, 210): 1, (7300, 7310): 1}
    for interval in (10, 60):
        assert sum(crossings(interval=interval, **{"from": 205, "to": 205}).values()) == 1
    [day] = ok(session.get("/counts", interval="day"))["periods"]
    assert day["lines"] == totals["lines"]
    for measure in ("entered", "left", "dwell"):
        assert abs(day["zones"]["right"][measure] - totals["zones"]["right"][measure]) < 1e-6
    refused(session.get("/counts", interval="week"), 422, "invalid_request")

    rows = ok(session.get("/tracks"))["items"]
    assert [row["status"] for row in rows] == ["ended", "ended", "tracking"]
