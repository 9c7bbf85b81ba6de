"""The events of a camera whose frames stop, and come again."""

import time

from service.queue.broker import Broker
from service.queue.queues import FRAMES
from service.queue.tasks import Task
from service.store import Store
from service.store.health import Arrivals, note_silence, overdue_sessions
from service.worker.loaded import LoadedSession
from tracker_core import Event

_CHECK_SECONDS = 4


def queue_silence_checks(store: Store, broker: Broker) -> None:
    """An event takes its id from the session's tracker, so it is made between two frames."""
    if broker.claim_sweep(_CHECK_SECONDS, "silence"):
        for key in overdue_sessions(store.database):
            request = Task.new("check_silence", {}).to_bytes()
            broker.submit(FRAMES, key.name, f"sweep.{key.name}", request)


def check_silence(loaded: LoadedSession) -> None:
    """Commit `camera_offline`, unless a frame has come meanwhile."""
    session = loaded.session
    arrivals = Arrivals.of(session)
    if arrivals is None or arrivals.offline or not arrivals.are_overdue:
        loaded.confirm()
        return
    event = loaded.tracker.announce("camera_offline", time.time() - arrivals.last)
    transaction = loaded.begin()
    offline = note_silence(transaction, session, arrivals)
    # This is no activity of the session's own, so its `ttl` runs on.
    loaded.commit(transaction, [event], arrivals=offline, updated_at=session.updated_at)


def return_events(loaded: LoadedSession) -> tuple[Event, ...]:
    """`camera_online`, if the frame that was just tracked ends a silence."""
    arrivals = Arrivals.of(loaded.session)
    return (loaded.tracker.announce("camera_online"),) if arrivals and arrivals.offline else ()
