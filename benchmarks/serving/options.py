"""The command line of both benchmarks."""

import argparse
import os
from pathlib import Path

from benchmarks.tables import ROOT


def parse_options(description, parts):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    default = os.environ.get("KEEPSIGHT_TEST_DATA", ROOT.parent / "shared")
    parser.add_argument("--shared", type=Path, default=default, help="holds data/ and models/")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", nargs="+", choices=parts, default=parts)
    choice.add_argument("--write", action="store_true", help="put the tables into the docs")
    options = parser.parse_args()
    if not (options.shared / "data" / "multi").is_dir():
        parser.error("no clips: set KEEPSIGHT_TEST_DATA to a folder with data/ and models/")
    return options
