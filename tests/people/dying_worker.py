"""A real worker that is killed inside a commit, just after it has stored a picture.

That happens once for each time that the file `KILL_MARK` is made.
"""

import os
import signal
from pathlib import Path

from service.settings import ServiceSettings
from service.store.files import Files
from service.worker import run

write = Files.write


def fatal_write(files, name, data):
    write(files, name, data)
    if "/pictures/" in name and (mark := Path(os.environ["KILL_MARK"])).exists():
        mark.unlink()
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    Files.write = fatal_write
    run(ServiceSettings())
