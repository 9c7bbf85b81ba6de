"""The annotated single-object clips, and their division into a tuning and a held-out part."""

import argparse
import csv
import os
from pathlib import Path

from benchmarks.tables import ROOT

HELD_OUT = frozenset(
    [
        "Car1",
        "caviar_Browse1",
        "Crossing",
        "Deer",
        "dtb_Surfing06",
        "Football1",
        "Human5",
        "lt_car9",
        "Sail",
        "tir_birds",
        "uav_person12_1",
        "uavdt_S1301",
        "vot_bolt1",
        "vot_zebrafish1",
        "Walking2",
    ]
)
"""Never tune on these: every third source video in alphabetical order, and the last."""


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that benchmarks on the annotated clips have in common."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "--shared",
        type=Path,
        default=os.environ.get("KEEPSIGHT_TEST_DATA", ROOT.parent / "shared"),
        help="the folder with data/ and models/ (default: KEEPSIGHT_TEST_DATA, or ../shared)",
    )
    arguments.add_argument("--jobs", type=int, default=1, help="clips to run at once")
    arguments.add_argument("--write", action="store_true", help="put the tables into the docs")
    return arguments


def marked(shared: Path, attribute: str) -> set[str]:
    """The clips to which the manifest gives this attribute."""
    with (shared / "data" / "manifest.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["name"] for row in rows if attribute in row["attributes"].split(",")}
