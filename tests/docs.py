"""Runs the examples of a documentation page as they are typed."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCUMENTED_ADDRESS = re.compile(r"(?:127\.0\.0\.1|localhost):8000")
_BLOCK = re.compile(r"^(<!-- not run -->\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page, language):
    """The page's code blocks in `language`, less those under a `<!-- not run -->` line."""
    blocks = _BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
    return [code for skipped, marked, code in blocks if marked == language and not skipped]


def run_examples(page, language, folder, url=None, env=None):
    """Run the page's `sh` or `python` blocks as one program in `folder`, and return its output.

    `url` takes the place of the default address.
    """
    code = "\n".join(examples(page, language))
    assert code, f"{page} has no {language} examples"
    if url:
        code = DOCUMENTED_ADDRESS.sub(url.removeprefix("http://"), code)
    if language == "sh":
        keepsight = f'keepsight() {{ "{sys.executable}" -m service "$@"; }}\n'
        command = ["bash", "-euo", "pipefail", "-c", keepsight + code]
    else:
        command = [sys.executable, "-c", code]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, "PYTHONPATH": str(ROOT), "PATH": path, **(env or {})}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
