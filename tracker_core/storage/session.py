"""A session's state to named parts and back. `parts` describes them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from tracker_core.appearance.registry import create_appearance
from tracker_core.arrays import Arrays
from tracker_core.association.noise import NOISE_MODEL
from tracker_core.association.update import DetectorHistory
from tracker_core.clock import Clock, Moment
from tracker_core.counting.totals import Totals
from tracker_core.detectors.registry import create_detector
from tracker_core.engines.registry import restore_model, save_model
from tracker_core.errors import StateError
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


def to_parts(settings: bytes, state: SessionState) -> dict[str, bytes]:
    """A part keeps its bytes for as long as what it holds is unchanged. `settings` is JSON."""
    tracks, totals = state.tracks, state.totals.stored()
    session = {
        "clock": state.clock,
        "moment": state.moment,
        "size": state.size,
        "keys": [track.key for track in tracks],
        "notices": tracks.events,
        "last_run": state.history.last_frame,
        "noise": state.history.noise_model,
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
        "appearance": orjson.dumps({"arrays": sorted(arrays), "tracks": models}),
        **arrays,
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
                _read_appearance(parts, state, stale_appearance)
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
    noise_model = encoding.read_record(NOISE_MODEL, session.pop("noise"))
    state = SessionState(
        clock=take("clock", Clock),
        appearance=create_appearance(settings.identity),
        detector=create_detector(settings.detector),
        moment=take("moment", Moment | None),
        size=take("size", Size | None),
        last_event_id=take("last_event_id", int),
        tracks=tracks,
        history=DetectorHistory(take("last_run", int | None), noise_model),
        totals=Totals([parts[f"totals/{level}"] for level in range(take("totals", int))]),
    )
    check_names("The session", set(session), set())
    return state


def _read_appearance(parts: Mapping[str, bytes], state: SessionState, stale: bool) -> None:
    """If the parts are `stale`, those of tracks that have since ended or been redrawn are left."""
    index = orjson.loads(parts["appearance"])
    check_names("The index of appearance", set(index), {"arrays", "tracks"})
    groups: dict[str, Arrays] = defaultdict(dict)
    for path in index["arrays"]:
        group, _, name = path.rpartition("/")
        groups[group][name] = encoding.read_array(parts[path])

    galleries = {}
    for track in state.tracks:
        engine, corrections = index["tracks"].get(str(track.key), (None, None))
        if corrections != track.corrections:
            continue
        if engine:
            name, options = orjson.loads(engine)
            model = restore_model(name, options, groups.pop(f"models/{track.key}"))
            if track.drawn or track.status != "lost":
                track.model = EngineModel(engine, model)
        if gallery := groups.pop(f"looks/{track.key}", None):
            galleries[track.key] = gallery
    state.appearance.restore(galleries)
    if state.detector:
        state.detector.restore(groups.pop("detector", {}))
    if not stale:
        if camera := groups.pop("camera", None):
            check_names("The camera's motion", set(camera), {"thumbnail"})
            state.camera.thumbnail = camera["thumbnail"]
        check_names("The session's arrays", set(groups), set())
