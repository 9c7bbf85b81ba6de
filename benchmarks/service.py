"""The whole path of a frame, beside a plain FastAPI and OpenCV server.

python -m benchmarks.service [--only MEASURE...] [--write]
"""

from benchmarks.serving import growth, pressure, speed, storage
from benchmarks.serving.bench import Bench
from benchmarks.serving.options import announced, machine, parse_options
from benchmarks.serving.rows import publish_rows
from tracker_core import warm_up

MEASURES = {
    "frames": speed.frames,
    "job": speed.job,
    "latency": pressure.latency,
    "overload": pressure.overload,
    "crowd": pressure.crowd,
    "writes": storage.writes,
    "year": storage.year,
    "objects": growth.objects,
    "sessions": growth.sessions,
    "length": growth.length,
    "memory": growth.memory,
    "start": speed.start,
    "first-start": speed.first_start,
}


def main():
    options = parse_options(__doc__, list(MEASURES), writes_parts=True)
    warm_up()
    with Bench(options.shared) as bench:
        rows = {name: list(MEASURES[name](bench)) for name in announced(options.only)}
    header = ["Measure", "Keepsight", "Compared with", "Result", "Target"]
    publish_rows("service", header, rows, MEASURES, options.write, machine())


if __name__ == "__main__":
    main()
