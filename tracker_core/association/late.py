"""Late detections: boxes that belong to an earlier frame than the one that they come with.

Each box is carried to the present, where it is associated like any other: through the recent
pictures or, failing that, along the path or the velocity of the track that was at its place.
"""

import numpy as np

from tracker_core.appearance.protocol import Appearance
from tracker_core.arrays import Doubles
from tracker_core.association.affinity import motion_affinity
from tracker_core.association.assignment import assign
from tracker_core.association.trail import OPTIONS, Trail
from tracker_core.association.update import Detected, DetectorHistory, associate
from tracker_core.detectors.protocol import DetectorRun
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import box_of
from tracker_core.tracks.track_set import TrackSet


def associate_late(
    step: Timestep,
    run: DetectorRun,
    history: DetectorHistory,
    tracks: TrackSet,
    appearance: Appearance,
    trail: Trail,
) -> list[Detected]:
    """Apply a run that looked at an earlier frame. Returns the tracks whose place is now known."""
    trail.delay = max(trail.delay, step.moment.time - run.moment.time)
    delay, then = (step.moment.time - run.moment.time) * step.pace, trail.places(run.moment.frame)
    places, velocities = _pairs(tracks, "x", "y"), _pairs(tracks, "velocity_x", "velocity_y")
    followed = [track.key in then and track.status == "tracking" for track in tracks]
    shifts = velocities * delay
    for row in np.flatnonzero(followed).tolist():
        shifts[row] = places[row] - then[tracks[row].key]
    past, boxes = tracks.estimates.copy(), run.found.boxes.copy()
    past["x"], past["y"] = (places - shifts).T
    affinity = motion_affinity(past, boxes, history.noise_model, step.area, 0.0)

    unplaced, extrapolated = np.zeros(len(boxes), np.bool_), set()
    for column, row in enumerate(assign(past, boxes, affinity)["track"].tolist()):
        box = boxes[column]
        on_path = row >= 0 and followed[row]
        velocity = velocities[row] * step.pace if row >= 0 else np.zeros(2)
        if centre := trail.replay(step, box_of(box), velocity, run.moment.frame):
            box["x"], box["y"] = centre
        elif row >= 0:
            box["x"], box["y"] = box["x"] + shifts[row, 0], box["y"] + shifts[row, 1]
            if not on_path:
                extrapolated.add(tracks[row])
                unplaced[column] = past[row]["detected_height"] == 0  # It has no velocity yet.
        else:
            unplaced[column] = True

    rows = {track: row for row, track in enumerate(tracks)}
    if step.frame and delay > OPTIONS.longest_extrapolation:
        boxes, unplaced = boxes[~unplaced], unplaced[~unplaced]  # A later run will do better.
    carried = run._replace(found=run.found._replace(boxes=boxes))
    found = associate(step, carried, history, tracks, appearance, unplaced=unplaced)
    for track, _, _ in found:
        if track not in rows:
            continue
        row, estimate = rows[track], track.estimate
        if track in extrapolated:  # What the box has taught of its velocity moves it on too.
            estimate["x"] += delay * (estimate["velocity_x"] - velocities[row, 0])
            estimate["y"] += delay * (estimate["velocity_y"] - velocities[row, 1])
            track.box = track.estimated_box
        trail.shift(track.key, estimate["x"] - places[row, 0], estimate["y"] - places[row, 1])
    # A new track's box that was not carried says where it was, but not where it has gone.
    return [one for one in found if one.track in rows or one.feature is not None]


def _pairs(tracks: TrackSet, first: str, second: str) -> Doubles:
    return np.stack([tracks.estimates[first], tracks.estimates[second]], axis=1)
