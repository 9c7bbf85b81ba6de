import json
import re
from fractions import Fraction

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from service.client import Client
from service.media import scene
from tests.media.samples import read, video
from tests.servers import Server, wait_for
from tracker_core import Box, Detection

MARKUP = '<img src=x onerror="throw 1">'
SIZE = scene.WIDTH, scene.HEIGHT


def results_of(console):
    return [json.loads(line) for line in console.download("JSON lines").splitlines()]


def right_edge(box):
    return (box["x"] + box["width"]) / scene.WIDTH, (box["y"] + box["height"] / 2) / scene.HEIGHT


def test_draw_track_review_download_and_delete(server, visit, clip):
    console = visit(server.url)
    page = console.page
    console.choose("Choose a video", clip)
    for box in scene.boxes(0)[1:]:
        console.box(box, *SIZE)
    page.get_by_label("Label of box 1").fill(MARKUP)
    console.drag("Line", (0.4, 0.35), (0.4, 0.99))
    console.zone((0.6, 0.4), (0.75, 0.4), (0.75, 0.6), (0.6, 0.6))
    page.get_by_label("Name").first.fill(MARKUP)
    page.get_by_label("Loitering after").fill("0.5")
    expect(page.get_by_label("Detector")).to_have_value("")
    name = console.track()

    counts = console.card("Counts").get_by_role("listitem")
    expect(counts).to_have_text([f"{MARKUP}2 in0 out", "zone 11 entered0 inside1 loitered"])
    expect(console.card("Events")).to_contain_text(f"#1 {MARKUP} loiters in zone 1")
    expect(console.rows("Seen").first).to_have_text(f"{MARKUP}1 in view1 track")
    results = results_of(console)
    assert Box(**results[0]["tracks"][0]["box"]).overlap(scene.boxes(0)[1]) > 0.9

    console.seek(40)
    assert console.painted(right_edge(results[40]["tracks"][1]["box"]))
    assert not console.painted(right_edge(results[20]["tracks"][1]["box"]))
    console.button("Next frame").click()
    console.expect_frame(41)
    console.card("Events").get_by_text("crossed").last.click()
    crossings = [e for one in results for e in one["events"] if e["type"] == "line_crossed"]
    console.expect_frame(crossings[-1]["frame"])
    console.seek(0)
    page.keyboard.press("Space")  # The timeline has the focus.
    page.wait_for_function("() => document.querySelector('video').currentTime > 0.3")
    console.button("Pause").click()
    page.wait_for_timeout(300)  # A last picture may still be on its way to the screen.
    paused_at = int(page.get_by_label("Frame", exact=True).input_value())
    console.button("Next frame").click()
    console.expect_frame(paused_at + 1)
    console.seek(140)
    console.button("Play").click()
    console.expect_frame(149)

    assert console.download("CSV", f"{name}.csv").startswith(b"frame,")
    assert console.download("MOT", f"{name}.txt").startswith(b"1,1,")
    assert b"<annotations>" in console.download("CVAT", f"{name}.xml")
    assert b",line," in console.download("Counts as CSV", f"{name}-counts.csv")
    assert console.download("Heat map", f"{name}-heat-map.png").startswith(b"\x89PNG")
    drawn = console.download("Video with tracks", f"{name}-tracks.mp4")
    assert len(read(drawn)) == scene.FRAMES

    page.on("dialog", lambda dialog: dialog.accept())
    console.button(f"Delete {name}").click()
    expect(console.button(f"Delete {name}")).to_have_count(0)
    assert httpx.get(f"{server.url}/v1/sessions/{name}").status_code == 404

    # The browser's own decoder opens the annotated video, with no help from the server.
    clip.with_name("drawn.mp4").write_bytes(drawn)
    page.get_by_role("link", name="New session").click()
    console.choose("Choose a video", clip.with_name("drawn.mp4"))
    expect(page.locator(".picture video")).to_be_visible()


def test_a_video_that_the_browser_cannot_play_works_on_a_phone(server, visit, tmp_path):
    path = tmp_path / "old camera.mpg"
    path.write_bytes(video("mpeg1video", "mpeg"))
    console = visit(server.url, viewport={"width": 360, "height": 740}, has_touch=True)
    console.choose("Choose a video", path)
    expect(console.page.get_by_alt_text("The frame to draw on")).to_be_visible()
    console.button("Box").tap()
    for corner in (8 / 96, 8 / 64), (24 / 96, 24 / 64):
        console.page.touchscreen.tap(*console.on_screen(corner))
    assert console.page.evaluate("document.documentElement.scrollWidth") <= 360
    name = console.track()
    expect(console.canvas).to_be_in_viewport(ratio=1)
    console.seek(20)
    expect(console.card("Tracks").get_by_role("listitem")).to_have_text(["#1tracking"])
    assert console.page.evaluate("document.documentElement.scrollWidth") <= 360
    for far_below in console.rows("Events").first, console.page.get_by_role("link", name=name):
        far_below.evaluate("element => element.scrollIntoView()")
        expect(console.canvas).not_to_be_in_viewport()
        far_below.tap()
        expect(console.canvas).to_be_in_viewport(ratio=0.99)


def test_boxes_on_stretched_video_reach_the_stored_pixels(server, visit, tmp_path):
    def stretch(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    path = tmp_path / "wide.mp4"
    path.write_bytes(video(prepare=stretch))
    console = visit(server.url)
    console.choose("Choose a video", path)
    console.box(Box(8, 8, 16, 16), 96, 64)
    console.track()
    assert Box(**results_of(console)[0]["tracks"][0]["box"]).overlap(Box(8, 8, 16, 16)) > 0.9


def test_a_long_video_with_a_variable_rate_shows_the_right_frames(server, visit, tmp_path):
    times = np.cumsum([500] + [800] * 99 + [40] * 600).tolist()
    (tmp_path / "uneven.mkv").write_bytes(video(container="matroska", times=times))
    (tmp_path / "det.txt").write_text("1,-1,8,8,16,16,0.9\n")
    console = visit(server.url)
    console.choose("Choose a video", tmp_path / "uneven.mkv")
    console.choose("Add a detections file", tmp_path / "det.txt")
    console.track()
    for frame in (650, 3, 400, 199, 200, 699):
        console.seek(frame)
        shown = console.page.locator("video").evaluate("video => video.currentTime")
        assert shown == pytest.approx(times[frame] / 1000, abs=0.005)


def test_bad_files_get_their_cause(server, visit, tmp_path):
    (tmp_path / "notes.mp4").write_text("some notes\n" * 9)
    whole = video("mjpeg", "avi", pixels="yuvj420p")
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) * 3 // 4])
    console = visit(server.url)
    alert = console.page.locator("main").get_by_role("alert")

    console.choose("Choose a video", tmp_path / "notes.mp4")
    expect(alert).to_contain_text("not a video")

    console.choose("Choose a video", tmp_path / "cut.avi")
    console.choose("Add a detections file", tmp_path / "notes.mp4")
    console.button("Start tracking").click()
    expect(alert).to_contain_text("Line 1")
    console.button("Remove the detections").click()
    console.track()
    expect(alert).to_contain_text("cut short")
    assert len(results_of(console)) > 10


def test_a_job_shows_its_progress_and_can_be_cancelled(stack, visit):
    url = stack.api().url  # With no worker, the job stays queued.
    with Client(url) as client:
        job = client.create_session("waiting").upload(video(), [Box(8, 8, 16, 16)])
        console = visit(url, "/#session=waiting")
        expect(console.card("Tracking")).to_contain_text("Waiting for a worker")
        console.button("Cancel").click()
        expect(console.page.locator("main")).to_contain_text("The job was cancelled.")
        assert job.refresh().status == "cancelled"


def test_the_webcam_is_tracked_live(server, visit):
    console = visit(server.url)
    console.button("Use the webcam").click()
    expect(console.page.locator(".picture video")).to_be_visible()
    console.drag("Box", (0.35, 0.2), (0.65, 0.8))
    expect(console.card("Events")).to_contain_text("1 appeared")
    console.drag("Line", (0.1, 0.1), (0.1, 0.9))
    expect(console.card("Counts")).to_contain_text("line 1")
    console.button("End track 1").click()
    expect(console.card("Events")).to_contain_text("1 ended")
    console.button("Stop the camera").click()
    expect(console.page.get_by_alt_text("The latest frame")).to_be_visible()
    console.page.reload()
    console.button("Resume the webcam").click()
    expect(console.page.locator(".picture video")).to_be_visible()
    console.drag("Box", (0.35, 0.2), (0.65, 0.8))
    expect(console.card("Events")).to_contain_text("2 appeared")
    console.button("Stop the camera").click()
    assert any(result["tracks"] for result in results_of(console))


def test_another_programs_session_is_followed(server, visit):
    line = {"name": "door", "start": (0.5, 0), "end": (0.5, 1), "inside": (1, 0.5)}
    with Client(server.url) as client:
        session = client.create_session(lines=[line], fps=25)
        console = visit(server.url, f"/#session={session.id}")
        expect(console.page.locator("main").get_by_text("No frames yet")).to_be_visible()
        for x in range(100, 200, 4):
            session.track(detections=[Detection(Box(x, 50, 30, 60), 0.9, "van")], size=(320, 240))
    expect(console.card("Counts")).to_contain_text("door1 in0 out")
    expect(console.card("Events")).to_contain_text("1 van crossed door: in")
    expect(console.card("Tracks")).to_contain_text("1 vantracking")


def test_shapes_and_boxes_are_drawn_on_a_cameras_latest_picture(server, visit):
    zone = {"name": "till", "points": [(0.7, 0.7), (0.9, 0.7), (0.9, 0.9)], "labels": ["person"]}
    with Client(server.url) as client:
        session = client.create_session(zones=[zone])
        session.track(scene.image(0))
        zones = session.read()["zones"]
        console = visit(server.url, f"/#session={session.id}")
        expect(console.page.get_by_alt_text("The latest frame")).to_be_visible()
        console.drag("Line", (0.5, 0.1), (0.5, 0.9))
        expect(console.card("Counts")).to_contain_text("line 1")
        console.box(scene.boxes(0)[0], *scene.image(0).shape[1::-1])
        expect(console.button("End track 1")).to_be_visible()
        assert session.read()["zones"] == zones
        assert session.track(scene.image(1)).tracks[0].box.overlap(scene.boxes(1)[0]) > 0.6


def test_the_open_session_is_listed_once_however_many_come_before_it(server, visit):
    with Client(server.url) as client:
        sessions = [client.create_session(f"00-{number:03}") for number in range(103)]
        console = visit(server.url, "/#session=00-000")
        rows = console.page.locator("#session-list li")
        expect(rows).to_have_count(50 + 1)
        for clicks in 1, 2:  # A double click, wherever the first has moved the button to.
            console.button("Show more").dispatch_event("click", {"detail": clicks})
        expect(rows).to_have_count(100 + 1)
        expect(console.button("Delete 00-000")).to_have_count(1)
        console.page.get_by_label("Search sessions").fill("00-007")
        expect(rows).to_have_count(1)
        for session in sessions:
            session.delete()
        expect(console.button("Delete 00-007")).to_have_count(0)


def play_past_the_end_of_a_token(console):
    """As with a long video, the browser gets a first part, and must come back for the rest."""
    page, held = console.page, []

    def serve_a_part(route):
        body = route.fetch().body()
        part = body[: len(body) * 2 // 3]
        headers = {"Content-Range": f"bytes 0-{len(part) - 1}/{len(body)}"}
        page.route(lambda url: url == route.request.url, lambda later: held.append(later))
        route.fulfill(status=206, headers=headers, body=part, content_type="video/mp4")

    page.route(re.compile(r"/video\?.*token="), serve_a_part, times=1)
    page.reload()
    console.seek(60)
    console.button("Play").click()
    wait_for(lambda: page.title() and held)
    page.locator("video").evaluate(
        "video => (video.onloadeddata = () => (window.resumed = video.currentTime))"
    )
    expired = held[0].fetch(url=re.sub(r"token=\d+", "token=1", held[0].request.url))
    assert expired.status == 401
    page.route(
        lambda url: url == held[0].request.url, lambda route: route.fulfill(response=expired)
    )
    held[0].fulfill(response=expired)
    assert wait_for(lambda: page.evaluate("window.resumed")) >= 60 / 25
    console.expect_frame(scene.FRAMES - 1)


def test_a_key_is_asked_for_and_stays_out_of_addresses(visit, clip, tmp_path):
    secret = "correct-horse-battery"
    env = {"KEEPSIGHT_API_KEYS": f"ann:{secret}", "KEEPSIGHT_HISTORY_FRAMES": "2"}
    with Server(tmp_path, env=env) as server:
        with Client(server.url, secret) as client:
            client.create_session("gate").upload(clip, scene.boxes(0)[:1])
        console = visit(server.url, "/#session=gate")
        addresses = []
        console.page.on("request", lambda request: addresses.append(request.url))
        for key, reason in ("wrong", "Enter a secret"), (secret, "does not know that key"):
            expect(console.page.get_by_role("dialog")).to_contain_text(reason)
            console.page.get_by_label("Secret").fill(key)
            console.button("Use this key").click()
        console.seek(10)
        assert console.download("MOT").startswith(b"1,1,")
        play_past_the_end_of_a_token(console)

        # Live frames that have left the history are no reason to withhold the rest.
        with Client(server.url, secret) as client:
            session = client.create_session("yard")
            for _ in range(5):
                session.track(detections=[], size=(320, 240))
        console.page.on("dialog", lambda dialog: dialog.accept())
        console.page.goto(f"{server.url}/#session=yard")
        expect(console.page.locator("h1")).to_have_text("yard")
        assert [result["frame"] for result in results_of(console)] == [3, 4]
        expect(console.button("Key: ann")).to_be_visible()
        console.page.get_by_role("link", name="Cameras").click()
        expect(console.page.locator("code")).to_contain_text(f"--url {server.url} --key SECRET")
        console.button("Sign out").click()
        expect(console.page.get_by_role("dialog")).to_be_visible()
        expect(console.page.locator("#session-list")).not_to_contain_text("yard")
    assert any("/video?" in address for address in addresses)
    assert not any(secret in address for address in addresses)


def test_the_api_documentation_needs_no_other_host(server, visit):
    page = visit(server.url, "/docs").page
    expect(page.get_by_text("/v1/sessions/").first).to_be_visible()
    expect(page.locator(".opblock-tag").first).to_contain_text("Sessions")
    frames = page.locator('.opblock-post:has([data-path$="/frames"])')
    frames.locator(".opblock-summary-control").click()
    frames.get_by_text("Try it out").click()
    kind = frames.locator(".body-param-content-type select")
    kind.select_option("multipart/form-data")
    frames.locator(".parameters textarea").fill('{"frame": 1}')
    page.wait_for_timeout(500)  # The form takes its value after a pause in typing.
    kind.select_option("application/json")
    expect(frames.locator("textarea")).to_have_value(re.compile('"detections"'))


def test_joined_recordings_of_wide_pixels_play_as_one_with_a_warning(server, visit, tmp_path):
    def stretch(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    def shape():
        area = console.canvas.bounding_box()
        return area["width"] / area["height"]

    path = tmp_path / "joined.ts"
    path.write_bytes(video(container="mpegts", prepare=stretch) * 2)
    console = visit(server.url)
    console.choose("Choose a video", path)
    console.box(Box(8, 8, 16, 16), 96, 64)
    wide = shape()
    name = console.track()
    assert shape() == pytest.approx(wide, rel=0.02)
    assert wide == pytest.approx(3, rel=0.1)
    expect(console.page.get_by_label("Warnings")).to_contain_text("timestamps go back")
    console.seek(10)
    console.seek(35)
    with Client(server.url) as client:
        (job,) = client.session(name).jobs()
    assert [warning.code for warning in job.warnings] == ["timestamps_go_back"]
