"""The second half of scripts/check-install. Argument: a folder with Keepsight in its `venv`."""

import os
import signal
import sys
from pathlib import Path

from service.client import Client
from tests.deploy.main_job import track_the_scene
from tests.servers import Processes, all_gone, descendants, program, wait_for


def check(folder):
    os.chdir(folder)
    programs = folder / "venv" / "bin"
    bare = [program("env"), "-u", "PYTHONPATH", f"PATH={programs}", f"HOME={folder}"]
    bare += [f"XDG_{kind}_HOME={folder / kind}" for kind in ("CACHE", "DATA")]
    bare += ["KEEPSIGHT_DOWNLOAD_MODELS=false"]
    with Processes(folder) as processes:
        serve = processes.start("serve", *bare, "keepsight", "serve", "--port", 0, "--workers", 1)
        with Client(processes.wait_for_url(serve)) as client:
            track_the_scene(client, folder)
        assert "Installing Valkey" in processes.log("serve")

        family = descendants(serve)
        serve.signal(signal.SIGTERM)
        assert serve.wait(60) == 0
        wait_for(lambda: all_gone(family))


if __name__ == "__main__":
    check(Path(sys.argv[1]))
