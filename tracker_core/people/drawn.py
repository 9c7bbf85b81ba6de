"""Drawn people in doubt: the detector proposes boxes, and signatures say whose each is.

An engine that follows a person through a crossing may come out on the other one, and cannot tell.
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracker_core.engines.protocol import Sighting
from tracker_core.errors import MissingWeightsError
from tracker_core.frame import Frame
from tracker_core.networks.detection import load_detector
from tracker_core.networks.weights import PEOPLE_VEHICLES
from tracker_core.people.memory import Memory
from tracker_core.people.options import DRAWN
from tracker_core.people.signatures import PERSON
from tracker_core.people.views import covered
from tracker_core.timestep import Timestep
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box

_INPUT_STEP = 32


def review_drawn(
    step: Timestep,
    frame: Frame,
    tracks: TrackSet,
    sightings: Mapping[Tracklet, Sighting],
    memory: Memory,
) -> tuple[dict[Tracklet, Sighting], dict[Tracklet, Sighting]]:
    """The engine's sightings that stand, and the drawn people who were found at another box."""
    kept = dict(sightings)
    drawn = [track for track in tracks if track.drawn and not track.seen_now]
    people = [track for track in drawn if memory.has_signature(track)]
    for track in people:
        sighting = kept.get(track)
        is_return = sighting and (sighting.jumped or track.status == "lost")
        if sighting and is_return and _likeness(frame, sighting.box, track, memory) < DRAWN.same:
            del kept[track]
        if is_return or track not in kept or _is_crowded(track, kept):
            memory.doubt(track, True)

    now = step.moment.time
    unknown = [
        t for t in drawn if t.label is None and now - t.first_seen.time < DRAWN.label_seconds
    ]
    recent = [t for t in people if t.estimate["seconds_unseen"] < DRAWN.search_seconds]
    period = DRAWN.period / step.pace
    if not (recent or unknown) or now // period == (now - step.interval) // period:
        return kept, {}
    boxes = _detect_people(frame)
    for track in unknown:
        if track in kept and any(kept[track].box.overlap(box) > DRAWN.same_box for box in boxes):
            track.vote(PERSON, 1.0)

    places = {track: sighting.box for track, sighting in kept.items()}
    places |= {track: track.box for track in tracks if track.id and track.seen_now}
    doubted, moved = [], {}
    for track in people:
        own = max(boxes, key=places[track].overlap, default=None) if track in places else None
        if memory.is_doubted(track) or not own or own.overlap(places[track]) < DRAWN.good_box:
            doubted.append(track)
    trusted = [box for track, box in places.items() if track not in doubted]
    free = [box for box in boxes if all(box.overlap(one) < DRAWN.same_box for one in trusted)]
    found = _assign(frame, doubted, free, places, memory)
    for track in doubted:
        if box := found.get(track):
            memory.doubt(track, False)
            if track not in kept or box.overlap(kept[track].box) < DRAWN.good_box:
                is_far = track not in kept or box.overlap(kept[track].box) < DRAWN.same_box
                moved[track] = Sighting(box, True, 1.0, DRAWN.confidence, 1.0, jumped=is_far)
                kept.pop(track, None)
        elif track in kept and _is_astray(frame, track, kept, found, memory):
            del kept[track]
            memory.doubt(track, True)
    return kept, moved


def _likeness(frame: Frame, box: Box, track: Tracklet, memory: Memory) -> float:
    return float(memory.likeness([track], memory.embed(frame, box)[None])[0, 0])


def _is_crowded(track: Tracklet, sightings: Mapping[Tracklet, Sighting]) -> bool:
    others = (sighting.box for other, sighting in sightings.items() if other is not track)
    return any(covered(sightings[track].box, box) > DRAWN.crowded for box in others)


def _is_astray(
    frame: Frame,
    track: Tracklet,
    sightings: Mapping[Tracklet, Sighting],
    found: Mapping[Tracklet, Box],
    memory: Memory,
) -> bool:
    """Whether a track that no detection suits is unlike its person, and not just hidden."""
    box = sightings[track].box
    is_hidden = any(covered(box, other) > DRAWN.crowded for other in found.values())
    if is_hidden or _is_crowded(track, sightings):
        return False
    return _likeness(frame, box, track, memory) < DRAWN.stranger


def _assign(
    frame: Frame,
    tracks: list[Tracklet],
    boxes: list[Box],
    places: Mapping[Tracklet, Box],
    memory: Memory,
) -> dict[Tracklet, Box]:
    """Each track's box, if one shows its person. A box where the track is needs less likeness."""
    if not (tracks and boxes):
        return {}
    nearest = sorted(boxes, key=lambda box: -max(box.overlap(track.box) for track in tracks))
    boxes = nearest[: DRAWN.most_boxes]
    gains = memory.likeness(tracks, np.array([memory.embed(frame, box) for box in boxes]))
    for row, track in enumerate(tracks):
        unseen = min(float(track.estimate["seconds_unseen"]) / DRAWN.search_seconds, 1)
        near = [box.overlap(places.get(track, track.estimated_box)) for box in boxes]
        gains[row] += DRAWN.near_gain * np.array(near) - DRAWN.same - DRAWN.absence_loss * unseen
    pairs = zip(*linear_sum_assignment(gains.clip(min=0), maximize=True), strict=True)
    return {tracks[row]: boxes[column] for row, column in pairs if gains[row, column] > 0}


def _detect_people(frame: Frame) -> list[Box]:
    """The people in the whole frame; none if the detector is not installed."""
    try:
        network = load_detector(PEOPLE_VEHICLES.name)
    except MissingWeightsError:
        return []
    width, height = _input_size(frame.width, frame.height)
    rows = network.detect(frame.patch(Box(0, 0, frame.width, frame.height), width, height))
    across, down = frame.width / width, frame.height / height
    return [
        Box(left * across, top * down, (right - left) * across, (bottom - top) * down)
        for left, top, right, bottom, score, kind in rows.tolist()
        if network.labels[int(kind)] == PERSON
        and score >= DRAWN.least_score
        and min(right - left, bottom - top) >= 1
    ]


def _input_size(width: int, height: int) -> tuple[int, int]:
    steps = DRAWN.input_side / max(width, height) / _INPUT_STEP
    return _INPUT_STEP * max(round(width * steps), 1), _INPUT_STEP * max(round(height * steps), 1)
