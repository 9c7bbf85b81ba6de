"""What a user does in the console."""

from pathlib import Path

from playwright.sync_api import expect


class Console:
    """Points are in fractions of the picture."""

    def __init__(self, page):
        self.page = page
        self.canvas = page.locator(".picture canvas")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def card(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def choose(self, button, path):
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        chooser.value.set_files(path)

    def drag(self, tool, start, end):
        self.button(tool).click()
        self.page.mouse.move(*self.on_screen(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(end), steps=2)
        self.page.mouse.up()

    def box(self, box, width, height):
        end = (box.x + box.width) / width, (box.y + box.height) / height
        self.drag("Box", (box.x / width, box.y / height), end)

    def zone(self, *corners, tool="Zone"):
        self.button(tool).click()
        for corner in (*corners, corners[0]):
            self.page.mouse.click(*self.on_screen(corner))

    def track(self):
        """Starts the job, waits for the player, and returns the session's id."""
        address = self.page.url
        self.button("Start tracking").click()
        refusal = self.page.locator(":is(.start, .column:has(.primary)) [role=alert]:visible")
        self.button("Edit and track again").or_(refusal).wait_for()
        assert self.page.url != address, refusal.all_inner_texts()
        return self.page.locator("h1").inner_text()

    def drop(self, **files):
        """Drops files, given as `name_suffix=bytes`."""
        self.page.evaluate(
            """(files) => {
                const dataTransfer = new DataTransfer();
                for (const [name, bytes] of files)
                    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
                document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
            }""",
            [(name.replace("_", "."), list(data)) for name, data in files.items()],
        )

    def tab_to(self, target, most=40):
        """Presses Tab until `target` has the focus."""
        for _ in range(most):
            self.page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"{most} presses of Tab did not reach {target}")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def rows(self, card):
        return self.card(card).get_by_role("listitem")

    def seek(self, frame):
        self.page.get_by_label("Frame", exact=True).fill(str(frame))
        self.expect_frame(frame)

    def expect_frame(self, frame):
        expect(self.page.locator(".transport").get_by_text(f"frame {frame}")).to_be_visible()

    def download(self, name, saved_as=None):
        with self.page.expect_download() as download:
            self.button(name).click()
        assert saved_as in (None, download.value.suggested_filename)
        return Path(download.value.path()).read_bytes()

    def painted(self, point):
        """Whether the overlay has anything within two pixels of `point`."""
        return self.canvas.evaluate(
            """(canvas, [x, y]) => canvas.getContext("2d")
                .getImageData(x * canvas.width - 2, y * canvas.height - 2, 5, 5)
                .data.some(Boolean)""",
            list(point),
        )

    def on_screen(self, point):
        self.canvas.scroll_into_view_if_needed()
        area = self.canvas.bounding_box()
        return area["x"] + point[0] * area["width"], area["y"] + point[1] * area["height"]
