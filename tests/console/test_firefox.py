"""The main paths in Firefox, through Selenium: Playwright drives only a Firefox of its own."""

import shutil
import socket

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from service.client import Client
from service.media import scene
from tests.media.samples import video
from tests.servers import program
from tracker_core import Box

PATIENCE_SECONDS = 60


class Geckodriver(webdriver.FirefoxService):
    def send_remote_shutdown_command(self):
        """Geckodriver has none, and Selenium leaves its refusal open, which is a warning."""


@pytest.fixture
def firefox(tmp_path):
    """Whatever it asks of another host goes to a proxy on loopback, which refuses."""
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or str(program("firefox"))
    options.add_argument("--headless")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        preferences = {
            "network.proxy.type": 1,
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
            "network.dns.disabled": True,
            "network.trr.mode": 5,
            "browser.download.dir": str(tmp_path),
            "browser.download.folderList": 2,
        }
        for scheme in "http", "ssl":
            preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
            preferences[f"network.proxy.{scheme}_port"] = deaf.getsockname()[1]
        for name, value in preferences.items():
            options.set_preference(name, value)
        service = Geckodriver(str(program("geckodriver")))
        with webdriver.Firefox(options, service) as driver:
            driver.set_window_size(1280, 900)
            yield Firefox(driver)


class Firefox:
    def __init__(self, driver):
        self.driver = driver
        stale = [StaleElementReferenceException]
        self.until = WebDriverWait(driver, PATIENCE_SECONDS, 0.05, stale).until

    def find(self, selector):
        return self.until(lambda driver: driver.find_element(By.CSS_SELECTOR, selector))

    def click(self, name):
        path = f"//*[self::button or self::a][.='{name}' or @aria-label='{name}']"
        self.until(lambda driver: driver.find_element(By.XPATH, path).click() or True)

    def expect(self, selector, text):
        self.until(lambda _: text in self.find(selector).get_property("textContent"), text)

    def drag(self, tool, start, end):
        """Points are in fractions of the picture."""
        self.click(tool)
        canvas, pointer = self.find(".picture canvas"), webdriver.ActionChains(self.driver, 0)
        width, height = canvas.size["width"], canvas.size["height"]
        start, end = (
            (round((x - 0.5) * width), round((y - 0.5) * height)) for x, y in (start, end)
        )
        pointer.move_to_element_with_offset(canvas, *start).click_and_hold()
        pointer.move_to_element_with_offset(canvas, *end).release().perform()


def test_a_video_is_tracked_and_mended_and_a_camera_is_set_up(server, firefox, tmp_path):
    (tmp_path / "fox.mp4").write_bytes(video())
    firefox.driver.get(server.url)
    firefox.find("input[type=file]").send_keys(str(tmp_path / "fox.mp4"))
    firefox.drag("Box", (8 / 96, 8 / 64), (24 / 96, 24 / 64))
    firefox.drag("Line", (0.28, 0.9), (0.28, 0.1))
    assert firefox.find(".picture video"), "Firefox plays H.264 only with libavcodec"
    firefox.click("Start tracking")
    firefox.expect("[aria-label=Counts]", "line 11 in0 out")
    firefox.click("Play")
    firefox.expect(".transport", "frame 24")

    firefox.driver.refresh()  # From here on it plays the server's copy.
    firefox.expect(".transport", "frame 0")
    for frame in 1, 2:
        firefox.click("Next frame")
        firefox.expect(".transport", f"frame {frame}")
    firefox.click("Edit and track again")
    firefox.drag("Box", (70 / 96, 44 / 64), (86 / 96, 60 / 64))
    firefox.click("Start tracking")
    firefox.expect("[aria-label=Seen]", "2 tracks")
    name = firefox.find("h1").text
    firefox.click("CSV")
    saved = tmp_path / f"{name}.csv"
    firefox.until(lambda _: saved.exists() and saved.read_text().startswith("frame,"))

    with Client(server.url) as client:
        added = list(client.session(name).results())[2].tracks[1]
        assert added.box.overlap(Box(70, 44, 16, 16)) > 0.8
        client.create_session("foxhole").track(scene.image(0))
    firefox.click("Cameras")
    firefox.find(".wall img[alt$=foxhole]").click()
    firefox.drag("Zone", (0.2, 0.2), (0.6, 0.6))
    firefox.expect("[aria-label=Counts]", "zone 1")
    firefox.expect("[aria-label=Reports]", "Nothing counted")
    assert not firefox.find("#toast").is_displayed()
