import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from service.media import scene
from service.media.encoding import write_video
from tests.console.driving import Console
from tests.servers import Server, missing

PATIENCE_MS = 40_000
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Not the shared one, whose sessions would push ours off the first page of the list."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        missing("Chromium is not on PATH; install it, or name it in CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a page. No script on it may fail, and nothing may be asked of another host."""
    contexts, faults = [], []

    def visit(url, address="/", **device):
        contexts.append(browser.new_context(**device))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        page = contexts[-1].new_page()
        own = (url, "blob:", "data:")
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.goto(url + address)
        return Console(page)

    yield visit
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="package")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("console") / "square.mp4"
    write_video(path, scene.pictures())
    return path
