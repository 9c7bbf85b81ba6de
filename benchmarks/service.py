"""The whole path of a frame, beside a plain FastAPI and OpenCV server.

python -m benchmarks.service [--only MEASURE...] [--write]
"""

from benchmarks.serving import growth, pressure, speed, storage
from benchmarks.serving.bench import Bench
from benchmarks.serving.options import PAGE, announced, machine, parse_options
from benchmarks.tables import publish, table
from tracker_core import warm_up

MEASURES = {
    "frames": speed.frames,
    "job": speed.job,
    "latency": pressure.latency,
    "overload": pressure.overload,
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
    options = parse_options(__doc__, list(MEASURES))
    warm_up()
    with Bench(options.shared) as bench:
        rows = [row for name in announced(options.only) for row in MEASURES[name](bench)]
    header = ["Measure", "Keepsight", "Compared with", "Result", "Target"]
    publish(PAGE, "service", f"{table(header, rows)}\n\n{machine()}", options.write)


if __name__ == "__main__":
    main()
