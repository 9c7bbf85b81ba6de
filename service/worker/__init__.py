"""A worker: takes work, calls `Tracker`, commits.

It is two processes. The first tracks live frames. Its child runs video jobs, renders and sweeps at
a lower priority, so the kernel interrupts a job when a live frame needs the core, and a job that
crashes delays no camera.
"""

import gc
import logging
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from threading import Thread

from service.logs import configure_logs
from service.queue.queue import FRAMES, JOBS, RENDERS, Queue, Receiver
from service.settings import ServiceSettings
from service.store import Store
from service.worker.frames import FrameHandler
from service.worker.jobs import JobHandler
from service.worker.loop import Shutdown, serve
from service.worker.renders import RenderHandler
from service.worker.sweep import sweep_forever
from tracker_core import warm_up

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 2
_CHILD_DRAIN_SECONDS = 10
_FRAME_STALL_SECONDS = 120
_JOB_STALL_SECONDS = 3600


def run(settings: ServiceSettings) -> None:
    """Work until SIGTERM or SIGINT, then finish what is in hand."""
    store, queue = _start(settings, "worker")
    # Forking shares the compiled code, but is safe only on Linux and before any thread starts.
    child = _start_child(settings, "fork" if sys.platform == "linux" else "spawn")
    shutdown = Shutdown()
    keeper = _thread(lambda: _keep_child(settings, child, shutdown))
    receiver = Receiver(queue, FRAMES)
    log.info("Ready")
    handler = FrameHandler(settings, store, receiver)
    serve(receiver, handler, shutdown, _FRAME_STALL_SECONDS, _DRAIN_SECONDS)
    keeper.join()


def _run_child(settings: ServiceSettings) -> None:
    _thread(_end_with_parent)
    os.nice(settings.job_niceness)
    store, queue = _start(settings, "jobs")
    shutdown = Shutdown()
    _thread(lambda: sweep_forever(store, queue))
    renders = Receiver(queue, RENDERS)
    _thread(lambda: serve(renders, RenderHandler(settings, store), shutdown))
    serve(
        Receiver(queue, JOBS), JobHandler(settings, store, shutdown), shutdown, _JOB_STALL_SECONDS
    )
    # A render can take minutes, so it is left for another worker to start again.
    renders.leave()
    os._exit(0)


def _start(settings: ServiceSettings, role: str) -> tuple[Store, Queue]:
    configure_logs(role, settings.log_level)
    store = Store(settings)
    warm_up()
    gc.freeze()  # Otherwise each full collection walks all of Numba, while a frame waits.
    return store, Queue(store.queue_url)


def _start_child(settings: ServiceSettings, method: str) -> BaseProcess:
    context = multiprocessing.get_context(method)
    child: BaseProcess = context.Process(target=_run_child, args=(settings,), daemon=True)  # type: ignore[attr-defined]
    child.start()
    return child


def _keep_child(settings: ServiceSettings, child: BaseProcess, shutdown: Shutdown) -> None:
    while not shutdown.requested:
        if not child.is_alive():
            log.error("The process for video jobs ended with %s. Starting another", child.exitcode)
            child = _start_child(settings, "spawn")
        if settings.heartbeat_file:
            with suppress(OSError):
                settings.heartbeat_file.touch()
        time.sleep(0.5)
    child.terminate()
    child.join(_CHILD_DRAIN_SECONDS)
    child.kill()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _thread(work: Callable[[], None]) -> Thread:
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread
