"""Live cameras: the wall, their set-up and reports, and following the server."""

import re
import time

import pytest
from playwright.sync_api import expect

from service.client import Client
from service.media import scene
from tests.api.test_health import fall_silent
from tests.media.samples import video
from tests.servers import wait_for
from tracker_core import Box, Detection

DOOR = {"name": "door", "start": (0.5, 0.1), "end": (0.5, 0.9), "inside": (1, 0.5)}
EVERYWHERE = {"name": "yard", "points": [(0, 0), (1, 0), (1, 1), (0, 1)]}


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


def walk(session):
    now = time.time()
    for step, x in enumerate(range(100, 200, 4)):
        van = Detection(Box(x, 50, 30, 60), 0.9, "van")
        session.track(detections=[van], size=(320, 240), timestamp=now + step / 25)


def test_the_wall_leads_to_a_camera_with_its_reports_and_its_outage(server, visit, client):
    session = client.create_session(
        "wall", lines=[DOOR], zones=[EVERYWHERE], time_zone="Asia/Tokyo"
    )
    walk(session)
    session.track(scene.image(0))
    console = visit(server.url, "/#cameras")
    tile = console.page.locator(".wall a", has_text="wall")
    expect(tile).to_contain_text("door1 in0 out")
    expect(tile.get_by_role("img")).to_be_visible()
    tile.click()
    reports = console.card("Reports")
    expect(reports.get_by_role("img", name="1 in, 0 out")).to_have_count(1)
    expect(reports.get_by_role("img")).to_have_count(2 * 24)
    assert b"+09:00" in console.download("Counts as CSV")
    console.page.get_by_label("Period").select_option("day")
    expect(reports.get_by_role("img")).to_have_count(2 * 30)
    console.page.get_by_label("Show the heat map").check()
    expect(console.page.get_by_alt_text("Heat map")).to_be_visible()
    console.page.get_by_label("Type of event").select_option("line_crossed")
    expect(console.rows("Events")).to_have_count(1)

    expect(console.rows("Tracks")).to_have_count(1)
    expect(console.rows("Counts").last).to_contain_text("1 inside")
    fall_silent(server, session)
    expect(console.page.locator(".workspace > header")).to_contain_text("Offline since")
    expect(console.rows("Tracks")).to_have_count(0)
    expect(console.rows("Counts").last).to_contain_text("? inside")
    console.page.get_by_role("link", name="Cameras").click()
    expect(tile).to_contain_text(re.compile(r"Offline since .* GMT\+9"))


def test_a_double_click_on_a_cross_ends_one_track(server, visit, client):
    session = client.create_session()
    session.track(scene.image(0), scene.boxes(0)[:2])
    console = visit(server.url, f"/#session={session.id}")
    console.button("End track 1").click()
    expect(console.rows("Tracks")).to_have_count(1)
    ended = []
    console.page.on("request", lambda sent: sent.method == "DELETE" and ended.append(sent.url))
    console.page.mouse.down(click_count=2)  # The second click, on the row that has moved up.
    console.page.mouse.up(click_count=2)
    expect(console.button("End track 2")).to_be_focused()
    console.page.wait_for_event("response")
    assert not ended


def test_events_before_the_latest_thousand_are_fetched_on_demand(server, visit, client):
    zones = [EVERYWHERE | {"name": f"zone {number}"} for number in range(100)]
    session = client.create_session(zones=zones)
    session.track(scene.image(0), [Box(20 + 50 * index, 100, 30, 30) for index in range(11)])
    for index in range(1, 12):
        session.track(scene.image(0), timestamp=index / 5)
    total = session.read()["last_event_id"]
    assert total > 1100
    console = visit(server.url, f"/#session={session.id}")
    expect(console.card("Events")).to_contain_text("1,000 events, and earlier ones")
    console.button("Show more events").click()
    expect(console.rows("Events")).to_have_count(total)
    expect(console.rows("Events").first).to_contain_text("#1 appeared")


def test_a_count_follows_its_line(server, visit, client):
    session = client.create_session(lines=[DOOR | {"name": "line 1"}])
    walk(session)
    console = visit(server.url, f"/#session={session.id}")
    for name in "gate", "line 1":
        console.page.get_by_label("Name").fill(name)
        console.page.keyboard.press("Enter")
        expect(console.rows("Counts")).to_have_text([f"{name}1 in0 out"])
    console.button("Remove this line").click()
    console.drag("Line", (0.2, 0.2), (0.2, 0.8))
    expect(console.rows("Counts")).to_have_text(["line 20 in0 out"])


def test_shapes_are_drawn_and_moved_by_mouse_and_keys(server, visit, client):
    session = client.create_session(lines=[DOOR])
    console = visit(server.url, f"/#session={session.id}")
    page = console.page
    console.drag("Select", (0.5, 0.5), (0.6, 0.5))
    console.button("Ignore").click()
    page.mouse.click(*console.on_screen((0.9, 0.9)))  # A stray click is no corner.
    console.drag("Ignore", (0.1, 0.1), (0.3, 0.3))
    console.button("Line").click()
    console.canvas.focus()
    for key in "Space", "Shift+ArrowDown", "Shift+ArrowDown", "Space":
        page.keyboard.press(key)
    console.button("Ground").click()
    for number, (x, y) in enumerate([(0, 0), (1, 0), (1, 1), (0, 1)], 1):
        page.mouse.click(*console.on_screen((0.2 + 0.6 * x, 0.6 + 0.3 * y)))
        page.get_by_label(f"x of ground point {number}").fill(str(10 * x))
        page.get_by_label(f"y of ground point {number}").fill(str(5 * y))
        page.keyboard.press("Enter")
    assert wait_for(lambda: session.read()["ground"])[2]["metres"] == [10, 5]
    settings = session.read()
    door, by_keys = settings["lines"]
    assert door["start"] + door["end"] == pytest.approx([0.6, 0.1, 0.6, 0.9], abs=0.01)
    assert door["inside"][0] > 0.6
    assert by_keys["start"] + by_keys["end"] == pytest.approx([0.3, 0.3, 0.3, 0.5], abs=0.01)
    [area] = settings["detector_options"]["ignore"]
    assert area[0] + area[2] == pytest.approx([0.1, 0.1, 0.3, 0.3], abs=0.01)


def test_the_picture_shows_what_the_server_has(server, visit, client):
    session = client.create_session()
    console = visit(server.url, f"/#session={session.id}")
    page, path = console.page, f"**/v1/sessions/{session.id}"
    console.button("Line").wait_for()
    page.route(path, lambda route: route.abort())
    console.drag("Line", (0.2, 0.2), (0.2, 0.8))
    expect(console.card("Lines, zones and areas")).to_contain_text("Saving")
    assert not console.painted((0.2, 0.7))
    session.configure(lines=[DOOR])
    page.unroute(path)
    expect(console.rows("Counts")).to_have_text(["door0 in0 out", "line 10 in0 out"])
    assert console.painted((0.2, 0.7))

    page.get_by_label("Name").last.fill("door")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Another line is named")
    expect(page.get_by_label("Name").last).to_have_value("line 1")


def test_the_page_follows_a_session_that_is_made_deleted_and_made_again(server, visit, client):
    console = visit(server.url, "/#session=phoenix")
    expect(console.page.locator("main")).to_contain_text("does not exist")
    walk(client.create_session("phoenix", lines=[DOOR]))
    expect(console.card("Events")).to_contain_text("crossed door")
    expect(console.button("Delete phoenix")).to_be_visible()
    client.session("phoenix").delete()
    session = client.create_session("phoenix")
    expect(console.card("Events")).to_contain_text("Nothing has happened")

    session.upload(video(), [Box(8, 8, 16, 16)]).cancel()
    expect(console.button("Zone")).to_have_count(0)
    session.track(scene.image(0))
    expect(console.page.get_by_alt_text("The latest frame")).to_be_visible()
