"""Each engine and feature through each interface, on small and large inputs.

python -m benchmarks.wide [--only NAME...] [--write]
"""

import os
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.serving import footage, interfaces, outputs, reports
from benchmarks.serving.cases import FRAMES, REGIONS, SPAN, named
from benchmarks.serving.footage import SMALL, UHD
from benchmarks.serving.interfaces import Case
from benchmarks.serving.measured import Keepsight, milliseconds
from benchmarks.serving.options import announced, machine, parse_options
from benchmarks.serving.rows import publish_rows
from tracker_core import warm_up

STRETCH = "MOT16-09", 300

_UNAIDED = [(size, 0) for size in FRAMES]
_NETWORK = {"detector": "people-vehicles"}
_CORNERS = [(0, 0), (1, 0), (1, 1), (0, 1)]
_GROUND = [{"point": [x, y], "metres": [20 * x, 20 * y]} for x, y in _CORNERS]
# Name: the arguments of its cases, and its sizes with their numbers of objects.
TRACKING = {
    "fused": ({"settings": {"engine": "fused"}}, [*SPAN, (SMALL, 100), (UHD, 1)]),
    "neural": ({"settings": {"engine": "neural"}}, SPAN),
    "adasr": ({"settings": {"engine": "adasr"}}, SPAN),
    "parts": ({"settings": {"engine": "parts"}}, SPAN),
    "motion": ({"given": "nothing", "settings": {"detector": "motion"}}, _UNAIDED),
    "people-vehicles": ({"given": "nothing", "settings": _NETWORK}, _UNAIDED),
    "remember": (
        {
            "given": "nothing",
            "settings": _NETWORK | REGIONS | {"remember": 3600},
            "reports": {"people": "people.json"},
        },
        _UNAIDED,
    ),
    "detections": ({"given": "detections"}, SPAN),
    "late detections": ({"given": "late"}, SPAN),
    "no pixels": ({"given": "detections", "pixels": False}, SPAN),
    "counting": (
        {
            "settings": REGIONS | {"ground": _GROUND},
            "reports": {"counts": "counts.csv", "heatmap": "heat.png"},
        },
        SPAN,
    ),
}
OTHER = {
    "exports": outputs.export_rows,
    "videos": outputs.video_rows,
    "snapshots": outputs.snapshot_rows,
    "reports": reports.report_rows,
    "search": reports.search_rows,
    "sessions": outputs.session_rows,
}


def tracking_rows(name, load, server):
    arguments, points = TRACKING[name]
    for size, objects in points:
        frames = FRAMES[size] if objects < 100 else FRAMES[UHD]
        case = Case(load(size), objects, frames, **arguments)
        with tempfile.TemporaryDirectory() as folder:
            seconds = [
                interfaces.decoding(case) if case.pixels else None,
                interfaces.library(case),
                interfaces.command_line(case, Path(folder)),
                interfaces.http(case, server),
                interfaces.websocket(case, server),
            ]
        yield name, named(size), objects or "", *(milliseconds(s, frames) for s in seconds)


def main():
    options = parse_options(__doc__, [*TRACKING, *OTHER], writes_parts=True)
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(options.shared / "models")
    load = partial(footage.load, options.shared / "data", *STRETCH)
    warm_up()
    rows = {}
    with tempfile.TemporaryDirectory() as folder, Keepsight(Path(folder) / "server") as server:
        for name in announced(options.only):
            if name in TRACKING:
                rows[name] = list(tracking_rows(name, load, server))
            else:
                rows[name] = list(OTHER[name](load, server, Path(folder)))
    header = ["Case", "Picture", "Objects", "Decoding", "Library", "Command", "HTTP", "WebSocket"]
    publish_rows("wide", header, rows, TRACKING, options.write, machine())
    header = ["Work", "Per", "Library", "Command", "HTTP"]
    publish_rows("other", header, rows, OTHER, options.write)


if __name__ == "__main__":
    main()
