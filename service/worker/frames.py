"""Live requests: frames and edits, each applied to its session once."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import orjson
from pydantic import ValidationError
from xxhash import xxh3_64_hexdigest

from service import logs
from service.formats.exports import encode_result
from service.media.errors import MediaError
from service.media.images import decode_image
from service.problems import Problem, idempotency_conflict, too_many_objects
from service.queue.queues import Reply
from service.queue.receiver import Delivery, Receiver
from service.queue.tasks import Task
from service.session_settings import SessionSettings, tracker_settings
from service.settings import ServiceSettings
from service.store import Store
from service.store.counter_names import Names, Renames
from service.store.health import note_frame
from service.store.keys import SessionKey
from service.store.transaction import Conflict
from service.store_errors import StoreError
from service.worker.health import check_silence, return_events
from service.worker.loaded import LiveResult, LoadedSession, SessionCache, to_detection, to_object
from service.worker.loop import Handler, Turn, check_deaths, refusal
from service.worker.memory import release_freed
from tracker_core import Object, Settings, TrackerError

_REFUSALS = Problem, StoreError, TrackerError, MediaError, ValidationError
"""The errors that leave a tracker as it was."""

_MANY_BOXES = 250
_BYTES_A_TRACK = 75_000
_LEASE_SECONDS_A_BOX = 0.005
_SLOW_SECONDS = 1


class FrameHandler(Handler):
    def __init__(self, settings: ServiceSettings, store: Store, receiver: Receiver) -> None:
        self._settings = settings
        self._store = store
        self._receiver = receiver
        self._cache = SessionCache(settings.worker_cache_bytes)

    def __call__(self, delivery: Delivery) -> Reply | Turn:
        if delivery.request is None:
            return Turn.FINISHED
        try:
            task = Task.from_bytes(delivery.request)
            logs.request_id.set(task.request_id)
            check_deaths(delivery)
            return self._answer_from_latest(delivery, task)
        except Exception as error:
            return refusal(error)

    def tidy(self) -> None:
        self._cache.evict_idle()

    def _answer_from_latest(self, delivery: Delivery, task: Task) -> Reply | Turn:
        cached = self._cache.take(delivery.group)
        loaded = cached if delivery.warm else None
        while True:
            if loaded is None:
                loaded = LoadedSession(self._store, SessionKey.parse(delivery.group))
                # A worker that was frozen may hold a request that another applied long ago.
                if not self._receiver.is_wanted(delivery):
                    return Turn.FINISHED
            with suppress(Conflict), self._allowing_for_size(loaded, task):
                reply = self._answer(loaded, task, _receipt_name(delivery, task))
                self._cache.put(delivery.group, loaded)
                return reply
            loaded = None

    @contextmanager
    def _allowing_for_size(self, loaded: LoadedSession, task: Task) -> Iterator[None]:
        """With very many boxes, packing one commit can hold the GIL for longer than a lease, and
        starting their tracks leaves a gigabyte of freed memory."""
        given = (task.content.get(name) or () for name in ("objects", "detections"))
        boxes = sum(map(len, given)) + loaded.size // _BYTES_A_TRACK
        if boxes < _MANY_BOXES:
            yield
            return
        started = time.monotonic()
        with self._receiver.extended_lease(boxes * _LEASE_SECONDS_A_BOX):
            yield
        if time.monotonic() - started > _SLOW_SECONDS:
            release_freed()

    def _answer(self, loaded: LoadedSession, task: Task, name: str) -> Reply:
        if task.kind == "check_silence":
            check_silence(loaded)
            return Reply(200, b"")
        if task.kind in ("forget_person", "forget_expired"):
            return self._forget(loaded, task)
        try:
            if (reply := self._earlier_reply(loaded, task, name)) is None:
                apply = self._track if task.kind == "frame" else self._edit
                return apply(loaded, task, name)
        except _REFUSALS as error:
            reply = refusal(error)
        loaded.confirm()  # No commit has shown that the answer came from the latest state.
        return reply

    def _earlier_reply(self, loaded: LoadedSession, task: Task, name: str) -> Reply | None:
        """The stored answer, if the request was applied before."""
        frame, last_frame = task.frame, loaded.session.last_frame
        if receipt := loaded.state.find_receipt(name):
            digest, outcome = receipt
            if digest != task.digest:
                raise idempotency_conflict()
            if task.kind != "frame":
                return Reply(200, outcome)
            if frame not in (None, int(outcome)):
                raise idempotency_conflict()
            frame = int(outcome)
        if frame is None or last_frame is None or frame > last_frame:
            return None
        stored = self._store.results.find(loaded.session, frame)
        if stored and stored[0] == task.digest:
            return Reply(200, stored[1])
        raise Problem(
            409,
            "frame_out_of_order",
            f"Frame {frame} is not after the last frame, {last_frame}, nor a repeat of a recent "
            "one. Send a higher number, or leave it out.",
            last_frame=last_frame,
        )

    def _track(self, loaded: LoadedSession, task: Task, name: str) -> Reply:
        content, tracker = task.content, loaded.tracker
        if job_id := loaded.state.pending_job:
            detail = "A video job is pending in this session. Wait for it, or cancel it."
            raise Problem(409, "job_pending", detail, job_id=job_id)
        objects = [to_object(fields) for fields in content["objects"]]
        self._check_room(loaded, objects)
        timestamp, source = content["timestamp"], "client"
        if timestamp is None and (task.frame is None or tracker.settings.fps is None):
            timestamp, source = task.arrived, "arrival"
        detections = content["detections"]
        image = decode_image(task.image, self._settings.max_pixels) if task.image else None
        result = tracker.update(
            image,
            objects=objects,
            detections=None if detections is None else map(to_detection, detections),
            timestamp=timestamp,
            frame=task.frame,
            size=content["size"] and tuple(content["size"]),
            source=source,
            detections_frame=content.get("detections_frame"),
        )
        body, transaction = encode_result(result), loaded.begin()
        if task.idempotency_key or task.frame is None:  # Otherwise its number shows a repeat.
            loaded.state.write_receipt(transaction, name, task.digest, b"%d" % result.frame)
        loaded.add_heat(result)
        loaded.remembering.watch(image, result.events)
        live = LiveResult(result.frame, task.digest, body)
        is_drawn = any(given.id is None for given in objects)
        events = result.events + return_events(loaded)
        arrivals = note_frame(transaction, loaded.session, task.arrived)
        loaded.commit(transaction, events, tracker.pop_ended(), live, is_drawn, arrivals=arrivals)
        return Reply(
            200, body, is_snapshot=bool(task.image) and loaded.session.settings["snapshot"]
        )

    def _edit(self, loaded: LoadedSession, task: Task, name: str) -> Reply:
        content, tracker = task.content, loaded.tracker
        outcome: object = None
        fields: dict[str, Any] = {}
        transaction = loaded.begin()
        match task.kind:
            case "configure":
                changes = dict(content)
                renamed = changes.pop("renamed", {})
                merged = SessionSettings.model_validate(loaded.session.settings | changes)
                fields["settings"] = settings = merged.model_dump(mode="json")
                if renamed:
                    fields["renames"] = self._rename(loaded, settings, renamed)
                parsed = Settings.model_validate(tracker_settings(settings))
                tracker.configure(parsed, renamed.get("zones"))
                loaded.remembering.reconfigure(transaction, settings)
            case "add_track":
                target = to_object(content)
                self._check_room(loaded, [target])
                image = decode_image(task.image, self._settings.max_pixels)
                outcome = {"id": tracker.add_track(image, target)}
            case "relabel":
                tracker.relabel(content["id"], content["label"])
                outcome = next(row for row in tracker.summaries() if row.id == content["id"])
            case "end_track":
                tracker.end_track(content["id"])
        body = orjson.dumps(outcome)
        loaded.state.write_receipt(transaction, name, task.digest, body)
        loaded.commit(transaction, (), tracker.pop_ended(), live=None, checkpoint=True, **fields)
        return Reply(200, body)

    def _rename(self, loaded: LoadedSession, settings: dict[str, Any], renamed: Names) -> Renames:
        """The session's `renames` with this one, which is checked first."""
        session = loaded.session
        counted = {(one.group, one.name) for one in self._store.counts.totals(session)}
        for group, changes in renamed.items():
            before, after = (
                {one["name"] for one in s[group]} for s in (session.settings, settings)
            )
            for old, new in changes.items():
                if old not in before - after or new not in after - before:
                    detail = f"To rename {old!r}, `{group}` must have {new!r} in its place."
                    raise Problem(422, "invalid_request", detail)
                if (group, new) in counted or list(changes.values()).count(new) > 1:
                    detail = f"The name {new!r} has counts of its own. Choose another."
                    raise Problem(422, "invalid_request", detail)
        return [*(session.renames or ()), (self._store.events.last_id(session), renamed)]

    def _forget(self, loaded: LoadedSession, task: Task) -> Reply:
        """Safe to repeat, and no activity of the session's own, so its `ttl` runs on."""
        transaction = loaded.begin(frees=True)
        if task.kind == "forget_person":
            loaded.remembering.forget_person(transaction, task.content["person"])
        else:
            loaded.remembering.forget_expired(transaction, task.content["ids"])
        loaded.commit(transaction, checkpoint=True, updated_at=loaded.session.updated_at)
        return Reply(200, b"")

    def _check_room(self, loaded: LoadedSession, objects: Sequence[Object]) -> None:
        new = sum(given.id is None for given in objects)
        if new and new + len(loaded.tracker.tracks) > self._settings.max_objects:
            raise too_many_objects(self._settings.max_objects)


def _receipt_name(delivery: Delivery, task: Task) -> str:
    """The same for each delivery of a request, and for each use of one `Idempotency-Key`."""
    key = task.idempotency_key
    return delivery.id if key is None else xxh3_64_hexdigest(f"{task.kind} {key}".encode())
