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
from ctypes import c_bool
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any

from service.logs import configure_logs
from service.queue.broker import Broker
from service.queue.queues import FRAMES, JOBS, PROBES, RENDERS
from service.queue.receiver import Receiver
from service.settings import ServiceSettings
from service.store import Store
from service.supervisor import Supervisor, beat
from service.worker.frames import FrameHandler
from service.worker.jobs import JobHandler
from service.worker.loop import Shutdown, serve
from service.worker.probes import ProbeHandler
from service.worker.renders import RenderHandler
from service.worker.sweep import attempt, sweep_forever, tend_files_forever
from tracker_core import warm_up

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 2
_CHILD_DRAIN_SECONDS = 10
_FRAME_STALL_SECONDS = 120
_JOB_STALL_SECONDS = 3600


def run(settings: ServiceSettings) -> None:
    """Work until SIGTERM or SIGINT, then finish what is in hand."""
    store, broker = _start(settings, "worker")
    child = _JobsProcess(settings)
    shutdown = Shutdown()
    keeper = _thread(lambda: _keep_child(settings, child, shutdown))
    # A probe waits for the media store and decodes outside the GIL, so a thread delays no frame.
    prober = _thread(
        lambda: serve(Receiver(broker, PROBES), ProbeHandler(settings, store), shutdown)
    )
    receiver = Receiver(broker, FRAMES)
    log.info("Ready")
    handler = FrameHandler(settings, store, receiver)
    serve(receiver, handler, shutdown, _FRAME_STALL_SECONDS, _DRAIN_SECONDS)
    attempt(store.states.checkpoint_all)
    keeper.join()
    prober.join(_DRAIN_SECONDS)


def _run_child(settings: ServiceSettings, alive: c_bool) -> None:
    _thread(_end_with_parent)
    os.nice(settings.job_niceness)
    store, broker = _start(settings, "jobs")
    _thread(lambda: _show_life(alive))
    shutdown = Shutdown()
    _thread(lambda: sweep_forever(store, broker))
    _thread(lambda: tend_files_forever(store, broker))
    renders = Receiver(broker, RENDERS)
    renderer = _thread(lambda: serve(renders, RenderHandler(settings, store, shutdown), shutdown))
    serve(
        Receiver(broker, JOBS),
        JobHandler(settings, store, broker, shutdown),
        shutdown,
        _JOB_STALL_SECONDS,
    )
    # A render can take minutes, so it is left for another worker to start again.
    renderer.join(_DRAIN_SECONDS)
    renders.leave()
    os._exit(0)


def _start(settings: ServiceSettings, role: str) -> tuple[Store, Broker]:
    configure_logs(role, settings.log_level)
    store = Store(settings)
    warm_up()
    gc.freeze()  # Otherwise each full collection walks all of Numba, while a frame waits.
    return store, Broker(store.queue_url)


class _JobsProcess:
    """The worker's child."""

    name = "jobs"

    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        # Forking shares the compiled code, but is safe only on Linux and before any thread starts.
        self.start("fork" if sys.platform == "linux" else "spawn")

    def start(self, method: str = "spawn") -> None:
        context: Any = multiprocessing.get_context(method)
        self._alive: c_bool = context.RawValue(c_bool)
        self._process: BaseProcess = context.Process(
            target=_run_child, args=(self._settings, self._alive), daemon=True
        )
        self._process.start()

    @property
    def exit_code(self) -> int | None:
        return self._process.exitcode

    def shows_life(self) -> bool:
        alive, self._alive.value = self._alive.value, False
        return alive

    def kill(self) -> None:
        self._process.kill()
        self._process.join()

    def stop(self) -> None:
        self._process.terminate()
        self._process.join(_CHILD_DRAIN_SECONDS)
        self._process.kill()


def _keep_child(settings: ServiceSettings, child: _JobsProcess, shutdown: Shutdown) -> None:
    supervisor = Supervisor([child], settings.frozen_seconds, log.error)
    while not shutdown.requested:
        supervisor.check()
        beat(settings.heartbeat_file)
        time.sleep(0.5)
    child.stop()


def _show_life(alive: c_bool) -> None:
    while True:
        alive.value = True
        time.sleep(0.5)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _thread(work: Callable[[], None]) -> Thread:
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread
