"""A real worker with two faults, each in the middle of tracking a frame.

A picture of 66×66 pixels kills any process. One of 77×77 freezes the first that meets it.
"""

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
    return update(tracker, image, *arguments, **options)


# At import, so that the processes that the worker starts for its jobs have the faults too.
Tracker.update = fragile_update

if __name__ == "__main__":
    run(ServiceSettings())
