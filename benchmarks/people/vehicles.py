"""How well HOGC tells vehicles apart, and the calibration of its search score."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.people.footage import clips_in, second_camera
from benchmarks.tables import table
from tracker_core import people, signature_of
from tracker_core.frame import Frame
from tracker_core.people.options import HOGC_SCORE
from tracker_core.people.signatures import crop

_LEAST_FRAMES = 30
_EARLY, _LATE = (0.05, 0.2, 0.35), (0.65, 0.8, 0.95)


def calibration(shared: Path) -> str:
    """Each vehicle's last third, from true boxes, searches the first thirds of all."""
    early, late = _crops(shared)
    known = np.array([_signature(crops) for crops in early])
    same, rows, pooled = np.eye(len(known), dtype=bool), [], []
    kind = signature_of(early[0][0], label="vehicle")["kind"]
    for name, camera in ("The same", lambda image: image), ("The second", second_camera):
        cosines = np.array([_signature(map(camera, crops)) for crops in late]) @ known.T
        scores = [people.score(best, kind, len(known)) for best in cosines.max(axis=1)]
        right = cosines.argmax(axis=1) == range(len(known))
        rows.append((name, len(known), float(right.mean()), float(np.mean(scores))))
        pooled.append(cosines)
    slope, even = _fit(np.ravel(pooled), np.ravel([same, same]))
    header = "Camera", "Vehicles", "Right one first", "Mean score of the first"
    return (
        f"{table(header, rows)}\n\nFitted: a slope of {slope:.0f}, even at a cosine of {even:.3f}. "
        f"In use: {HOGC_SCORE.slope:.0f} and {HOGC_SCORE.even:.3f}."
    )


def _signature(crops) -> np.ndarray:
    visits = [signature_of(one, label="vehicle") for one in crops]
    total = sum(visit["signature"] * visit["scale"] for visit in visits)
    return total / np.linalg.norm(total)


def _fit(cosines: np.ndarray, same: np.ndarray) -> tuple[float, float]:
    """The most likely constants of `people.score`: logistic regression, by Newton's method."""
    inputs = np.stack([cosines, np.ones(len(cosines))], axis=1)
    line = np.zeros(2)
    for _ in range(20):
        chance = 1 / (1 + np.exp(-inputs @ line))
        curvature = inputs.T * (chance * (1 - chance)) @ inputs
        line += np.linalg.solve(curvature, inputs.T @ (same - chance))
    return line[0], (np.log(same.mean()) - line[1]) / line[0]


def _crops(shared: Path) -> tuple[list, list]:
    (clip,), wanted = clips_in(shared, "vehicle"), defaultdict(list)
    early, late = defaultdict(list), defaultdict(list)
    for who, path in clip.paths.items():
        whole = [f for f, box in path.items() if 0 < box.x < clip.size[0] - box.width]
        for share in _EARLY + _LATE if len(whole) >= _LEAST_FRAMES else ():
            frame = whole[int(share * len(whole))]
            wanted[frame].append(((early if share in _EARLY else late)[who], path[frame]))
    for frame, image in enumerate(clip.images()):
        for crops, box in wanted[frame]:
            crops.append(crop(Frame(image), box).copy())
    return list(early.values()), list(late.values())
