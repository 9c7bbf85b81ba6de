"""`scripts/setup`'s choice of a Python, among stand-ins that claim other versions."""

import shutil
import subprocess
import sys

import pytest

from tests.docs import ROOT

PYTHON = """#!/bin/sh
[ "$1" = -c ] && exec {real} -c "import sys; sys.version_info = (3, {minor}, 0); $2"
echo "chose 3.{minor}"; exit 1
"""


def run_setup(folder, minors, system="Linux", machine="x86_64", macos=""):
    (folder / "scripts").mkdir()
    shutil.copy(ROOT / "scripts" / "setup", folder / "scripts")
    shutil.copy(ROOT / ".python-version", folder)
    programs = {name: PYTHON.format(real=sys.executable, minor=minors[name]) for name in minors}
    programs["uname"] = f'#!/bin/sh\n[ "$1" = -s ] && echo {system} || echo {machine}\n'
    programs["sw_vers"] = f"#!/bin/sh\necho {macos}\n"
    for name, text in programs.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    for name in ("cat", "cksum", "cut", "dirname"):
        (folder / name).symlink_to(shutil.which(name))
    done = subprocess.run(
        [folder / "scripts" / "setup"], env={"PATH": str(folder)}, capture_output=True, text=True
    )
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("minors", "computer", "said"),
    [
        ({"python3": 15, "python3.14": 14}, (), "chose 3.14"),
        ({"python3": 15, "python": 13}, (), "needs Python 3.14"),
        ({"python3": 14}, ("Darwin", "arm64", "15.1"), "chose 3.14"),
        ({"python3": 14}, ("Darwin", "arm64", "14.7"), "macOS 15"),
        ({"python3": 14}, ("Darwin", "x86_64", "15.1"), "Apple silicon"),
    ],
)
def test_setup_stays_within_what_the_pinned_wheels_cover(tmp_path, minors, computer, said):
    assert said in run_setup(tmp_path, minors, *computer)
