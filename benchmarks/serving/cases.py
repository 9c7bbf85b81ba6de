"""The small and large inputs of the wide benchmark."""

from benchmarks.serving.footage import HD, SMALL, UHD

FRAMES = {SMALL: 100, HD: 60, UHD: 20}
SPAN = [(SMALL, 1), (HD, 10), (UHD, 100)]
"""Sizes with their numbers of objects."""

_EDGES = [step / 10 + 0.05 for step in range(10)]
REGIONS = {
    "lines": [
        {"name": f"line {x:.2f}", "start": [x, 0], "end": [x, 1], "inside": [1, 0.5]}
        for x in _EDGES
    ],
    "zones": [{"name": f"zone {x:.2f}", "points": [[0, 1], [x, 0], [1, 1]]} for x in _EDGES],
}


def named(size):
    return "×".join(map(str, size))
