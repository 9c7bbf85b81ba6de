"""A real worker with three faults, each in the middle of tracking a frame.

A picture of 66×66 pixels kills any process. One of 77×77 freezes the first that meets it.
One of 88×88 keeps all other threads from running for 1.5 s, and leaves a mark each time.
"""

import ctypes
import os
import signal
from pathlib import Path

from service.settings import ServiceSettings
from service.worker import run
from tracker_core import Tracker

update = Tracker.update


def fragile_update(tracker, image=None, *arguments, **options):
    shape, mark = getattr(image, "shape", None), Path(os.environ["FROZEN_MARK"])
    if shape == (66, 66, 3):
        os.kill(os.getpid(), signal.SIGKILL)
    if shape == (77, 77, 3) and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGSTOP)
    if shape == (88, 88, 3):
        with mark.with_name("slow").open("a") as marks:
            marks.write("x")
        ctypes.PyDLL(None).usleep(1_500_000)
    return update(tracker, image, *arguments, **options)


# At import, so that the processes that the worker starts for its jobs have the faults too.
Tracker.update = fragile_update

if __name__ == "__main__":
    run(ServiceSettings())
