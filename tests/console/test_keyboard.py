"""The main jobs with no pointer, and a picture that stays readable."""

from itertools import combinations

from playwright.sync_api import expect

from service.client import Client
from service.media import scene
from tests.media.samples import video
from tests.servers import wait_for
from tracker_core import Box, Object


def test_a_video_is_tracked_reviewed_and_mended_by_keys_alone(server, visit):
    console = visit(server.url)
    page = console.page

    def use(name):
        console.tab_to(console.button(name))
        console.press("Enter")

    console.drop(keys_mp4=video())
    console.button("Line").wait_for()
    console.tab_to(console.canvas)
    console.press(*["Shift+ArrowLeft"] * 4, *["Shift+ArrowUp"] * 4, "Space")
    console.press(*["Shift+ArrowRight"] * 2, *["Shift+ArrowDown"] * 3, "Space")
    use("Start tracking")
    console.button("Edit and track again").wait_for()
    console.press("ArrowRight", "ArrowRight")
    console.expect_frame(2)
    use("Edit and track again")
    console.button("End track 1").wait_for()
    console.tab_to(page.get_by_label("Label of track 1"))
    page.keyboard.type("square\n")
    use("Start tracking")
    expect(console.rows("Seen")).to_have_text(["square1 in view1 track"])


def test_a_long_list_is_one_stop_for_tab(server, visit):
    with Client(server.url) as client:
        session = client.create_session()
        session.track(scene.image(0), scene.boxes(0))
    console = visit(server.url, f"/#session={session.id}")
    events = console.rows("Events").get_by_role("button")
    expect(events).to_have_count(len(scene.boxes(0)))
    console.page.get_by_label("Label of event").focus()
    console.press("Tab", "ArrowDown")
    expect(events.nth(1)).to_be_focused()
    console.press("Home", "Tab")
    expect(console.button("Find track 1 elsewhere")).to_be_focused()
    console.press("Enter")
    expect(console.card("Elsewhere")).to_be_focused()
    console.press("Tab", "Enter")
    expect(console.button("Find track 1 elsewhere")).to_be_focused()


def test_no_label_covers_another(server, visit):
    zone = {"name": "till", "points": [(0.3, 0.5), (0.6, 0.5), (0.6, 0.9)]}
    crowd = [Object(Box(190 + 9 * index, 180 + index, 30, 80), "person") for index in range(5)]
    with Client(server.url) as client:
        session = client.create_session(zones=[zone])
        session.track(scene.image(0), crowd)
    console = visit(server.url, f"/#session={session.id}")
    expect(console.rows("Tracks")).to_have_count(len(crowd))
    console.page.evaluate(
        """() => {
            window.tags = [];
            CanvasRenderingContext2D.prototype.fillRect = (...sides) => tags.push(sides);
        }"""
    )
    tags = wait_for(lambda: console.page.evaluate("tags"))[: len(crowd) + 1]
    assert not any(Box(*one).overlap(Box(*other)) > 1e-6 for one, other in combinations(tags, 2))
