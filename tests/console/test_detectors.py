"""Choosing the detector, on a server with the weights and on one without."""

import re
from itertools import islice

import httpx
from playwright.sync_api import expect

from service.media.encoding import write_video
from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames


def find_name_and_forget_someone(console, url):
    page, address = console.page, console.page.url
    console.seek(8)
    console.button("Find track 1 elsewhere").click()
    console.card("Elsewhere").get_by_text("Unlikely ones").click()
    console.card("Elsewhere").get_by_role("link").first.click()
    expect(page).to_have_url(re.compile("track="))
    page.get_by_role("link", name="People", exact=True).click()
    page.locator(".gallery a").first.click()
    person = f"{url}/v1/people/{page.url.rpartition('=')[2]}"
    expect(page.locator(".gallery").get_by_alt_text("Track").first).to_be_visible()
    page.get_by_label("Name").fill("Ann")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Ann")
    assert httpx.get(person).json()["name"] == "Ann"
    page.once("dialog", lambda dialog: dialog.accept())
    console.button("Forget this person").click()
    expect(page.locator("h1")).to_have_text("People")
    assert httpx.get(person).status_code == 404
    page.goto(address)


def test_people_are_found_by_default_and_the_options_apply(visit, seeing, shared, tmp_path):
    with (shared / "data" / "multi" / "PETS09-S2L1" / "video.mp4").open("rb") as file:
        write_video(tmp_path / "walkers.mp4", islice(read_frames(file, MAX_PIXELS), 20))
    console = visit(seeing.url)
    page = console.page
    console.choose("Choose a video", tmp_path / "walkers.mp4")
    expect(page.get_by_label("Detector")).to_have_value("people-vehicles")
    console.track()
    expect(page.locator(".workspace > header")).to_contain_text("people-vehicles")
    expect(console.card("Events")).to_contain_text("person appeared")
    expect(console.card("Nobody found")).to_have_count(0)

    find_name_and_forget_someone(console, seeing.url)

    console.button("Edit and track again").click()
    for label in "person", "vehicle", "bike":  # The last one stays on.
        page.get_by_label(label, exact=True).click()
    page.get_by_label("Best quality").check()
    page.get_by_label("Least height").fill("50")
    console.zone((0.1, 0.1), (0.3, 0.1), (0.3, 0.3), tool="Ignore")
    session = httpx.get(f"{seeing.url}/v1/sessions/{console.track()}").json()
    options = session["detector_options"]
    assert (options["labels"], options["effort"], options["least_size"]) == (["bike"], "best", 0.5)
    assert (session["zones"], [*map(len, options["ignore"])]) == ([], [3])
    expect(console.card("Nobody found")).to_contain_text("try the motion detector")

    console.button("Edit and track again").click()
    expect(page.get_by_label("Least height")).to_have_value("50")
    expect(page.get_by_label("person", exact=True)).not_to_be_checked()


def test_without_weights_the_page_uses_motion_and_says_how_to_get_them(visit, server, clip):
    console = visit(server.url)
    console.choose("Choose a video", clip)
    expect(console.page.get_by_label("Detector")).to_have_value("motion")
    expect(console.card("What to track")).to_contain_text("keepsight models install")
    expect(console.page.locator("option[value=people-vehicles]")).to_have_attribute("disabled", "")
