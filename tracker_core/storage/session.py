"""A session's state to named parts and back. `parts` describes them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import orjson

from tracker_core.appearance.registry import create_appearance
from tracker_core.appearance.template import SHAPE as TEMPLATE_SHAPE
from tracker_core.arrays import Arrays
from tracker_core.association.noise import NOISE_MODEL
from tracker_core.association.trail import Trail
from tracker_core.association.update import DetectorHistory
from tracker_core.clock import Clock, Moment
from tracker_core.counting.totals import Totals
from tracker_core.detectors.registry import create_detector
from tracker_core.engines.registry import restore_model, save_model
from tracker_core.errors import StateError
from tracker_core.people.memory import Memory
from tracker_core.settings import Settings
from tracker_core.state import SessionState
from tracker_core.storage import encoding
from tracker_core.storage.encoding import read_value, write_json
from tracker_core.storage.migrations import from_version_1
from tracker_core.storage.parts import FORMAT_VERSION
from tracker_core.stored import check_names
from tracker_core.tracks.estimate import ESTIMATE
from tracker_core.tracks.events import PendingEvent
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import EngineModel, Tracklet
from tracker_core.values import Size


def to_parts(settings: bytes, detector: str | None, state: SessionState) -> dict[str, bytes]:
    """A part keeps its bytes for as long as what it holds is unchanged. `settings` is JSON."""
    tracks, totals = state.tracks, state.totals.stored()
    session = {
        "clock": state.clock,
        "moment": state.moment,
        "size": state.size,
        "keys": [track.key for track in tracks],
        "notices": tracks.events,
        "client": (state.client_history.noise_model, state.client_history.idle_frames),
        "own": (state.own_history.noise_model, state.own_history.idle_frames),
        "last_key": tracks.last_key,
        "last_track_id": tracks.last_id,
        "last_event_id": state.last_event_id,
        "totals": len(totals),
    }
    arrays = {
        f"{group}/{name}": encoding.write_array(array)
        for group, members in _array_groups(state)
        for name, array in members.items()
    }
    models = {str(t.key): (t.model and t.model.engine, t.corrections) for t in tracks}
    return {
        "format": b"%d" % FORMAT_VERSION,
        "settings": settings,
        "session": write_json(session),
        **{f"totals/{level}": part for level, part in enumerate(totals)},
        "columns": encoding.write_columns(ESTIMATE),
        "estimates": tracks.estimates.tobytes(),
        **{f"tracks/{track.key}": write_json(track) for track in tracks},
        "appearance": orjson.dumps(
            {"arrays": sorted(arrays), "detector": detector, "tracks": models}
        ),
        **arrays,
        **state.memory.to_parts(),
    }


def from_parts(parts: Mapping[str, bytes], stale_appearance: bool) -> tuple[Settings, SessionState]:
    """The inverse of `to_parts`, for this format or an earlier one."""
    try:
        version = int(parts["format"])
        if version <= FORMAT_VERSION:
            parts = from_version_1(parts) if version == 1 else parts
            settings = Settings.model_validate_json(parts["settings"])
            state = _read_essentials(parts, settings)
            if "appearance" in parts or not stale_appearance:
                _read_appearance(parts, state, settings.detector, stale_appearance)
            return settings, state
    except (LookupError, TypeError, ValueError) as error:
        raise StateError(f"The saved state is damaged or incomplete: {error!r}") from error
    raise StateError(
        f"The saved state has format {version}, and this release reads up to {FORMAT_VERSION}: "
        "upgrade Keepsight."
    )


def _array_groups(state: SessionState) -> Iterator[tuple[str, Arrays]]:
    for track in state.tracks:
        if track.model:
            yield f"models/{track.key}", save_model(track.model.value)
    yield from ((f"looks/{key}", arrays) for key, arrays in state.appearance.save().items())
    if state.camera.thumbnail is not None:
        yield "camera", {"thumbnail": state.camera.thumbnail}
    yield "templates", {str(t.key): t.template for t in state.tracks if t.template is not None}
    if state.trail:
        yield "trail", state.trail.save()
    if state.detector:
        yield "detector", state.detector.save()


def _read_essentials(parts: Mapping[str, bytes], settings: Settings) -> SessionState:
    session = orjson.loads(parts["session"])

    def take(name: str, kind: Any) -> Any:
        return read_value(kind, session.pop(name))

    tracks = TrackSet(
        [read_value(Tracklet, orjson.loads(parts[f"tracks/{key}"])) for key in session.pop("keys")],
        encoding.read_records(ESTIMATE, parts["columns"], parts["estimates"]),
    )
    tracks.events = take("notices", list[PendingEvent])
    tracks.last_key, tracks.last_id = take("last_key", int), take("last_track_id", int)
    state = SessionState(
        clock=take("clock", Clock),
        appearance=create_appearance(settings.identity),
        detector=create_detector(settings.detector, settings.detector_options),
        moment=take("moment", Moment | None),
        size=take("size", Size | None),
        last_event_id=take("last_event_id", int),
        tracks=tracks,
        memory=Memory.from_parts(parts, tracks),
        client_history=_read_history(*session.pop("client")),
        own_history=_read_history(*session.pop("own")),
        totals=Totals([parts[f"totals/{level}"] for level in range(take("totals", int))]),
    )
    check_names("The session", set(session), set())
    return state


def _read_history(noise_model: dict[str, float], idle_frames: object) -> DetectorHistory:
    return DetectorHistory(
        encoding.read_record(NOISE_MODEL, noise_model), read_value(int | None, idle_frames)
    )


def _read_appearance(
    parts: Mapping[str, bytes], state: SessionState, detector: str | None, stale: bool
) -> None:
    """If the parts are `stale`, those of tracks that have since ended or been redrawn are left."""
    index = orjson.loads(parts["appearance"])
    check_names("The index of appearance", set(index), {"arrays", "detector", "tracks"})
    groups: dict[str, Arrays] = defaultdict(dict)
    for path in index["arrays"]:
        group, _, name = path.rpartition("/")
        groups[group][name] = encoding.read_array(parts[path])

    galleries, templates = {}, groups.pop("templates", {})
    for track in state.tracks:
        engine, corrections = index["tracks"].get(str(track.key), (None, None))
        if corrections != track.corrections:
            continue
        if engine:
            name, options = orjson.loads(engine)
            model = restore_model(name, options, groups.pop(f"models/{track.key}"))
            if track.drawn or track.status != "lost":
                track.model = EngineModel(engine, model)
        if (template := templates.pop(str(track.key), None)) is not None:
            if template.shape != TEMPLATE_SHAPE or template.dtype != np.uint8:
                raise ValueError(f"the template of track {track.key} has another shape")
            track.template = None if track.status == "lost" else template
        if gallery := groups.pop(f"looks/{track.key}", None):
            galleries[track.key] = gallery
    state.appearance.restore(galleries)
    if state.detector and index["detector"] == detector:
        state.detector.restore(groups.pop("detector", {}))
    if not stale:
        if camera := groups.pop("camera", None):
            check_names("The camera's motion", set(camera), {"thumbnail"})
            state.camera.thumbnail = camera["thumbnail"]
        if trail := groups.pop("trail", None):
            state.trail = Trail.restore(trail)
        check_names("The session's arrays", {*groups, *templates}, set())
