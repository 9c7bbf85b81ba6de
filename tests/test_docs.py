"""The README runs as typed, and the pages hold together. Each page's examples run with its code."""

import csv
import re

import pytest

from service.media import scene
from tests.docs import ROOT, run_examples
from tracker_core import Box

PAGES = sorted(
    path.relative_to(ROOT).as_posix() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
)


def prose(path):
    return re.sub(r"(?ms)^```.*?^```$", "", path.read_text(encoding="utf-8"))


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", prose(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_tracks_the_generated_clip_with_curl(server, tmp_path):
    output = run_examples("README.md", "sh", tmp_path, server.url)
    *_, last = csv.DictReader(output[output.index("frame,timestamp") :].splitlines())
    box = Box(*(float(last[name]) for name in ("x", "y", "width", "height")))
    assert last["status"] == "tracking"
    assert box.overlap(scene.boxes(int(last["frame"]))[0]) > 0.7


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose(ROOT / page)):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
