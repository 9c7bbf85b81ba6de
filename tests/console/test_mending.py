"""Mending a result, and keeping the work that has not been sent."""

import httpx
import pytest
from playwright.sync_api import expect

from service.client import Client
from tests.media.samples import video
from tests.servers import wait_for
from tracker_core import Box

SIZE = 96, 64
ROWS = b"1,-1,8,8,16,16,0.9\n"


def test_a_track_is_corrected_relabelled_and_ended_on_a_result_made_elsewhere(server, visit):
    with Client(server.url) as client:
        session = client.create_session(detector="motion")
        session.upload(video(), [Box(70, 44, 16, 16)]).wait()
        console = visit(server.url, f"/#session={session.id}")
        console.seek(10)
        console.page.get_by_label("Show the heat map").check()
        expect(console.page.get_by_alt_text("Heat map")).to_be_visible()
        console.button("Edit and track again").click()
        expect(console.page.get_by_alt_text("Heat map")).to_be_hidden()
        console.button("Correct track 1").click()
        console.box(Box(18, 8, 16, 16), *SIZE)
        console.page.get_by_label("Label of track 1").fill("square")
        console.seek(20)
        console.button("End track 1").dblclick()
        console.box(Box(70, 10, 16, 16), *SIZE)
        mended = client.session(console.track())
        assert mended.read()["detector"] == "motion"
        results = list(mended.results())
    first = results[10].tracks[0]
    assert (first.id, first.label) == (1, "square")
    assert first.box.overlap(Box(18, 8, 16, 16)) > 0.8
    assert results[15].tracks[0].box.overlap(Box(23, 8, 16, 16)) > 0.8
    assert 1 not in [track.id for track in results[20].tracks]
    assert any(track.box.overlap(Box(70, 10, 16, 16)) > 0.8 for track in results[20].tracks)


def test_drawings_and_files_are_not_dropped_unasked(server, visit):
    console = visit(server.url)
    page, questions = console.page, []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    console.drop(clip_mp4=video(), first_txt=ROWS)
    expect(console.card("What to track")).to_contain_text("first.txt")
    console.drag("Zone", (0.1, 0.1), (0.5, 0.5))
    console.drop(second_txt=ROWS)
    expect(console.card("What to track")).to_contain_text("second.txt")
    console.drop(other_mp4=video())
    page.get_by_role("link", name="Cameras").click()
    page.evaluate("history.back()")
    wait_for(lambda: page.evaluate("location.hash") == "#new" and len(questions) == 3)
    expect(page.locator("h1")).to_have_text("clip.mp4")
    expect(page.get_by_label("Name")).to_have_value("zone 1")


@pytest.mark.parametrize("way_out", ["link", "tab"])
def test_an_abandoned_upload_leaves_no_session(server, visit, way_out):
    def sessions():
        return "abandoned" in httpx.get(f"{server.url}/v1/sessions").text

    console = visit(server.url)
    page = console.page
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 20_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    page.on("dialog", lambda dialog: dialog.accept())
    console.drop(abandoned_mp4=video())
    console.page.locator("input[type=file]").set_input_files(
        {"name": "long.txt", "mimeType": "text/plain", "buffer": ROWS * 200_000}
    )
    with page.expect_request("**/videos"):
        console.button("Start tracking").click()
    assert sessions()
    if way_out == "link":
        page.get_by_role("link", name="New session").click()
    else:
        with page.expect_event("close"):
            page.close(run_before_unload=True)
    wait_for(lambda: not sessions(), 20)


def test_a_dropped_folder_is_named_as_one(server, visit, tmp_path):
    page = visit(server.url).page
    page.get_by_text("Drop a video here").wait_for()
    browser = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for kind in "dragEnter", "dragOver", "drop":
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})
    expect(page.locator("#toast")).to_contain_text("That is a folder")


def test_all_events_are_listed_and_inside_follows_the_playhead(server, visit):
    zone = {"name": "left", "points": [(0, 0), (0.3, 0), (0.3, 1), (0, 1)]}
    points = [(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99)]
    others = [{"name": f"all {number}", "points": points} for number in range(99)]
    boxes = [Box(8, 8, 16, 16), Box(70, 44, 16, 16), Box(40, 44, 16, 16), Box(70, 8, 16, 16)]
    with Client(server.url) as client:
        session = client.create_session(zones=[zone, *others])
        session.upload(video(), boxes).wait()
        counted = sum(event.zone is not None for event in session.events())
    console = visit(server.url, f"/#session={session.id}")
    console.seek(2)
    assert counted > 300
    expect(console.rows("Events")).to_have_count(counted)
    expect(console.rows("Counts").first).to_have_text("left1 entered1 inside")
    console.page.get_by_label("Place of event").select_option("left")
    expect(console.rows("Events")).to_have_count(2)
    console.seek(24)
    expect(console.rows("Counts").first).to_have_text("left1 entered0 inside")
