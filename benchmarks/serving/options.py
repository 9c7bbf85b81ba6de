"""What both benchmarks take from the command line, and say about their run."""

import argparse
import os
import platform
import re
import sys
import time
from pathlib import Path

from benchmarks.tables import ROOT
from service.launcher.redis_server import find_server

PAGE = "docs/performance.md"


def parse_options(description, parts, writes_parts=False):
    """`writes_parts` allows --only together with --write."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    default = os.environ.get("KEEPSIGHT_TEST_DATA", ROOT.parent / "shared")
    parser.add_argument("--shared", type=Path, default=default, help="holds data/ and models/")
    choice = parser if writes_parts else parser.add_mutually_exclusive_group()
    choice.add_argument("--only", nargs="+", choices=parts, default=parts)
    choice.add_argument("--write", action="store_true", help="put the tables into the docs")
    options = parser.parse_args()
    if not (options.shared / "data" / "multi").is_dir():
        parser.error("no clips: set KEEPSIGHT_TEST_DATA to a folder with data/ and models/")
    return options


def announced(names):
    """The names, with the time that the caller spent on each told on standard error."""
    for name in names:
        print(name, end=": ", file=sys.stderr, flush=True)
        started = time.perf_counter()
        yield name
        print(f"{time.perf_counter() - started:.0f} s", file=sys.stderr)


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores of "
        f"{model[1] if model else platform.machine()}, with Python {platform.python_version()} "
        f"and `{find_server().name}`."
    )
