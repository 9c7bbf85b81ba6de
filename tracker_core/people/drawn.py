"""Drawn people in doubt: signatures check the engine's box, and choose among the detector's.

An engine that follows a person through a crossing may come out on the other one, and cannot tell.
Until a track is first in doubt no network runs for it: a few of its crops are only put by.
"""

from collections.abc import Iterable, Mapping

from tracker_core.arrays import Floats
from tracker_core.engines.protocol import Sighting
from tracker_core.frame import Frame
from tracker_core.networks.embedding import Embedder
from tracker_core.people.figures import Figure
from tracker_core.people.options import DRAWN, VIEWS
from tracker_core.people.proposals import people_near, person_at
from tracker_core.people.signatures import PERSON, EmbedderWatch, describe
from tracker_core.people.views import Crowd, corners, covered_shares, is_upright
from tracker_core.timestep import Timestep
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box

Sightings = dict[Tracklet, Sighting]


class DrawnPeople:
    """The figures of a session's drawn tracks, by id."""

    def __init__(self, weights: EmbedderWatch, stored: Mapping[int, Figure] | None = None) -> None:
        self.by_id, self._weights = dict(stored or {}), weights

    def drop(self, track_ids: Iterable[int]) -> None:
        for track_id in track_ids:
            self.by_id.pop(track_id, None)

    def is_doubted(self, track: Tracklet) -> bool:
        figure = self.by_id.get(track.id or 0)
        return figure is not None and figure.doubted_at is not None

    def observe(
        self, step: Timestep, frame: Frame, shown: list[Tracklet], tracks: TrackSet, labels: bool
    ) -> None:
        """Put by crops of the drawn tracks among `shown`. With `labels`, label the people."""
        now, crowd = step.moment.time, Crowd(tracks, step.size)
        for track in shown:
            if not (track.id and track.corrections and (figure := self._figure(track, now))):
                continue
            if now >= figure.next_crop and figure.doubted_at is None and figure.wants_crops():
                weight = crowd.view_weight(track, upright=True)
                figure.next_crop = now + DRAWN.crop_gap / step.pace
                # The box as it was drawn is always worth having.
                if weight >= VIEWS.poor_weight or not figure.crops:
                    figure.put_by(frame, track.box, max(weight, VIEWS.poor_weight))
            is_ripe = figure.is_person or not figure.wants_crops()
            if labels and track.label is None and is_ripe and figure.classify(None):
                track.vote(PERSON, 1.0)

    def review(
        self, step: Timestep, frame: Frame, tracks: TrackSet, sightings: Sightings
    ) -> tuple[Sightings, Sightings]:
        """The engine's sightings that stand, and the people who were found at another box."""
        now = step.moment.time
        figures = {
            track: figure
            for track in (tracks if self.by_id else ())
            if (figure := self.by_id.get(track.id or 0)) and (figure.crops or figure.profile.views)
        }
        if not figures:
            return sightings, {}
        crowded, due = _crowded(sightings), []
        has_people = any(figure.is_person for figure in figures.values())
        for track, figure in figures.items():
            sighting = sightings.get(track)
            if track.seen_now:  # A detection or an operator has placed it.
                figure.trust()
            elif figure.is_returning(step, _is_return(track, sighting)):
                due.append((0, figure.checked_at, track.key, track))
            elif figure.is_due(step, sighting, track in crowded, has_people):
                due.append((1, figure.checked_at, track.key, track))
        kept = dict(sightings)
        moved: Sightings = {}
        if due and (embedder := self._weights.embedder(now)):
            check = _Check(step, frame, embedder, tracks, figures, kept)
            for *_, track in sorted(due)[: DRAWN.most_checks]:
                if figures[track].classify(track.label) and (found := check.settle(track)):
                    moved[track] = found
        if self._weights.installed(now):
            for track, figure in figures.items():
                if figure.is_refused or track in moved:
                    kept.pop(track, None)
        return kept, moved

    def _figure(self, track: Tracklet, now: float) -> Figure | None:
        assert track.id
        figure = self.by_id.get(track.id)
        if figure is None or figure.corrections != track.corrections:
            self.drop([track.id])
            if is_upright(track.box, DRAWN.most_aspect) and self._weights.installed(now):
                aspect = track.box.width / track.box.height
                self.by_id[track.id] = Figure(track.corrections, aspect, checked_at=now)
        return self.by_id.get(track.id)


class _Check:
    """The checks of one frame."""

    def __init__(
        self,
        step: Timestep,
        frame: Frame,
        embedder: Embedder,
        tracks: TrackSet,
        figures: Mapping[Tracklet, Figure],
        sightings: Sightings,
    ) -> None:
        self._now, self._frame, self._embedder = step.moment.time, frame, embedder
        self._step, self._figures, self._sightings = step, figures, sightings
        self._views: dict[Box, Floats] = {}
        self._taken = [track.box for track in tracks if track.id and track.seen_now]
        self._taken += [
            sighting.box
            for track, sighting in sightings.items()
            if track not in figures or figures[track].doubted_at is None
        ]

    def settle(self, track: Tracklet) -> Sighting | None:
        """Trust or refuse the engine's sighting of a person. Returns a better one, if any."""
        figure, sighting = self._figures[track], self._sightings.get(track)
        figure.checked_at, followed = self._now, sighting.box if sighting else None
        box = person_at(self._frame, followed) if followed else None
        identifies = figure.doubted_at is not None or not box or figure.is_stale(track, self._step)
        if identifies:
            figure.doubt(self._now)
            box = self._identify(track, box or followed, is_detected=bool(box))
        if not box:
            return None
        overlap = followed.overlap(box) if followed else 0.0
        is_near = overlap >= DRAWN.same_box
        moved = None
        if overlap < DRAWN.good_box and (not is_near or self._is_better(figure, box, followed)):
            # The detector's boxes are tighter than those that people draw.
            wide = Box.around(*box.centre, max(box.width, box.height * figure.aspect), box.height)
            moved = Sighting(wide, True, 1.0, DRAWN.confidence, 1.0, jumped=not is_near)
        if identifies:
            figure.trust()
            figure.profile.add(self._view(box), 1.0, self._now)
            self._taken.append(box)
        return moved

    def _identify(self, track: Tracklet, box: Box | None, is_detected: bool) -> Box | None:
        """Where the person is: at the engine's `box`, or at a detection nearby."""
        figure = self._figures[track]
        figure.embed_crops(self._embedder, self._now)
        if box is None:
            return self._find(track, track.estimated_box)
        returns = figure.is_refused or _is_return(track, self._sightings.get(track))
        likeness = self._likeness(figure, box)
        needed = DRAWN.same if returns else DRAWN.same - DRAWN.near_gain
        if likeness >= (needed if is_detected else DRAWN.sure):
            return box
        if found := self._find(track, track.estimated_box if returns else box):
            return found
        if likeness >= DRAWN.alike and not returns:
            return box
        figure.is_refused = likeness < (DRAWN.same if returns else DRAWN.stranger)
        return None

    def _is_better(self, figure: Figure, box: Box, other: Box | None) -> bool:
        """Whether a box shows the person clearly better than another that overlaps it."""
        assert other
        figure.embed_crops(self._embedder, self._now)
        ours, theirs = (figure.profile.likeness(self._view(one)) for one in (box, other))
        return ours > theirs + DRAWN.better

    def _view(self, box: Box) -> Floats:
        if box not in self._views:
            self._views[box] = describe(self._frame, box, self._embedder)
        return self._views[box]

    def _likeness(self, figure: Figure, box: Box) -> float:
        """The cosine of a box and a person, or -1 if it is more like another drawn person."""
        view = self._view(box)
        others = (one.profile for one in self._figures.values() if one is not figure)
        rival = max((one.likeness(view) for one in others if one.views), default=-1.0)
        likeness = figure.profile.likeness(view)
        return likeness if likeness > min(rival, DRAWN.sure) or rival < DRAWN.same else -1.0

    def _find(self, track: Tracklet, place: Box) -> Box | None:
        """The nearest detection that shows the person. One at `place` needs less likeness."""
        if _has_left(track, self._frame):
            return None
        figure = self._figures[track]
        doubt = self._now - (self._now if figure.doubted_at is None else figure.doubted_at)
        wide = DRAWN.wide_after <= doubt < DRAWN.search_seconds
        boxes = [
            box
            for box in people_near(self._frame, place, wide)
            if all(box.overlap(taken) < DRAWN.same_box for taken in self._taken)
        ]
        for box in boxes[: DRAWN.most_boxes]:
            if self._likeness(figure, box) + DRAWN.near_gain * box.overlap(place) > DRAWN.same:
                return box
        return None


def _is_return(track: Tracklet, sighting: Sighting | None) -> bool:
    return sighting is not None and (sighting.jumped or track.status == "lost")


def _has_left(track: Tracklet, frame: Frame) -> bool:
    """Whether a lost track was last seen at the frame's side. Only its engine looks for it."""
    box = track.last_seen_box
    margin = min(box.x, frame.width - box.x - box.width)
    return track.status == "lost" and margin < DRAWN.exit_widths * box.width


def _crowded(sightings: Sightings) -> set[Tracklet]:
    """The tracks whose sighting another covers."""
    if len(sightings) < 2:
        return set()
    boxes = corners([sighting.box for sighting in sightings.values()])
    covering = (covered_shares(boxes, boxes) > DRAWN.crowded).sum(axis=1).tolist()
    return {track for track, count in zip(sightings, covering, strict=True) if count > 1}
