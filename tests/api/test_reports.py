import csv
import io

import pytest
from PIL import Image

from service.client import Client
from tests.api.support import LINE, ZONE, lines, ok, refused
from tests.docs import run_examples
from tracker_core import Box, Detection, Object

MIDNIGHT = 1792879200  # 25 October 2026 in Paris, a day of 25 hours.
SIZE = 640, 480
GROUND = [{"point": [x, y], "metres": [64 * x, 48 * y]} for x in (0, 1) for y in (0, 1)]


@pytest.fixture
def client(server):
    with Client(server.url) as opened:
        yield opened


def pace(session, times):
    """Walks track 1 to and fro over the line, with a crossing at each time but the first."""
    for step, time in enumerate(times):
        walker = Object(
            Box(450 if step % 2 else 100, 200, 20, 45), "person", id=1 if step else None
        )
        session.track(objects=[walker], timestamp=time, size=SIZE)


def test_counts_follow_the_local_clock(api, client, tmp_path):
    session = client.create_session(lines=[LINE], time_zone="Europe/Paris", forget_after=1e6)
    pace(session, [MIDNIGHT + 1800 + 3600 * hour for hour in range(-2, 26)])

    def crossings(periods):
        return [one["lines"]["door"]["in"] + one["lines"]["door"]["out"] for one in periods]

    assert crossings(session.counts("day")["periods"]) == [1, 25, 1]
    assert crossings(session.counts("day", time_zone="UTC")["periods"]) == [3, 24]
    hours = session.counts("hour", "2026-10-25", "2026-10-25")["periods"]
    assert crossings(hours) == [1] * 25
    assert [one["local_start"][11:] for one in hours[2:4]] == ["02:00:00+02:00", "02:00:00+01:00"]
    assert crossings(session.counts(30, "2026-10-25T23:00", "2026-10-25T23:59")["periods"]) == [1]

    saved = session.save_counts(tmp_path / "day.csv", "day", "2026-10-25", "2026-10-25")
    (row,) = csv.DictReader(saved.read_text().splitlines())
    assert (row["start"], row["label"]) == ("2026-10-25T00:00:00+02:00", "person")
    assert int(row["in"]) + int(row["out"]) == 25

    path = f"/v1/sessions/{session.id}/counts?interval=day"
    for query in ("from=25.10.2026", "time_zone=Paris"):
        refused(api.get(f"{path}&{query}"), 422, "invalid_input")


def test_the_heat_map_of_a_period(client, tmp_path):
    session = client.create_session(forget_after=1e6)
    assert not any(map(any, session.heat_map()))
    pace(session, [MIDNIGHT + offset for offset in (0, 0.5, 1, 1.5, 7200, 7200.5)])
    later = session.heat_map("2026-10-25T00:00Z", "2026-10-25T00:01Z")
    assert (later[24][11], later[24][46], sum(map(sum, later))) == (0.5, 0.5, 1)
    assert session.heat_map(last="2026-10-24T23:00Z")[24][46] == 1

    image = Image.open(io.BytesIO(session.save_heat_map(tmp_path / "heat.png").read_bytes()))
    assert image.size == SIZE
    assert image.getpixel((465, 245))[3] > 150
    assert image.getpixel((300, 100))[3] == 0


def test_ground_reaches_results_events_and_exports(api, client):
    session = client.create_session(lines=[LINE], zones=[ZONE], ground=GROUND, fps=10)
    for frame in range(20):
        found = [Detection(Box(260 + 5 * frame, 200, 20, 40))]
        (track,) = session.track(detections=found, frame=frame, size=SIZE).tracks
    assert (track.position.x, track.position.y, track.speed) == pytest.approx((36.5, 24, 5), 0.02)
    (crossing,) = [event for event in session.events() if event.line]
    assert (crossing.speed, crossing.box.height) == pytest.approx((5, 40), 0.05)
    path = f"/v1/sessions/{session.id}"
    assert ok(api.get(path))["tracks"][0]["speed"] == track.speed
    *_, row = csv.DictReader(api.get(f"{path}/results?format=csv").text.splitlines())
    assert float(row["speed"]) == pytest.approx(5, 0.02)


@pytest.mark.parametrize("ended", [False, True])
def test_exports_have_a_tracks_latest_label(api, client, ended):
    session = client.create_session(fps=25)
    pace(session, [0, 0.04])
    session.relabel(1, "staff")
    if ended:
        session.end_track(1)
    path = f"/v1/sessions/{session.id}/results"
    assert [one["tracks"][0]["label"] for one in lines(api.get(path))] == ["staff"] * 2
    for format in ("csv", "cvat"):
        text = api.get(path, params={"format": format}).text
        assert "staff" in text
        assert "person" not in text


def test_the_reports_page(server, tmp_path):
    run_examples("docs/reports.md", "sh", tmp_path, server.url)
    assert (tmp_path / "day.csv").read_text().startswith("start,end,kind")
    assert (tmp_path / "morning.png").read_bytes().startswith(b"\x89PNG")
