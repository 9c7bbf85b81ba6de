"""Recognising people across visits and cameras. Fills docs/people.md and part of docs/papers.md."""

import os

from benchmarks import clips
from benchmarks.people import classifiers, scale, vehicles, video
from benchmarks.tables import publish
from tracker_core import warm_up

CASES = {
    "visits": video.visits,
    "cameras": video.cameras,
    "vehicles": vehicles.calibration,
    "strangers": classifiers.strangers,
    "drawn": video.drawn,
    "cost": video.cost,
    "scale": scale.search,
    "people-classifiers": classifiers.compare,
}


def main() -> None:
    parser = clips.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(arguments.shared / "models")
    warm_up()
    for name in arguments.only:
        page = "docs/papers.md" if name == "people-classifiers" else "docs/people.md"
        publish(page, name, CASES[name](arguments.shared), arguments.write)


if __name__ == "__main__":
    main()
