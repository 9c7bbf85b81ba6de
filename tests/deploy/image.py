"""The second half of docker/check-image. Arguments: FOLDER, then the command that enters the image.

As in Compose, the API and a worker run apart, with a key and a Redis that needs a password.
"""

import secrets
import subprocess
import sys
from pathlib import Path

from service.client import Client
from service.launcher.processes import stop
from service.launcher.redis_server import RedisServer, find_server
from tests.deploy.main_job import track_the_scene
from tests.servers import Processes, is_ready, usable_port


def check(folder, enter):
    assert subprocess.check_output([*enter, "id", "-u"]).strip() != b"0", "the image runs as root"
    secret, port = secrets.token_hex(), usable_port()
    url = f"http://127.0.0.1:{port}"
    with Processes(folder) as processes, Client(url, secret) as client:
        settings = [f"KEEPSIGHT_API_KEYS=check:{secret}", "KEEPSIGHT_HEARTBEAT_FILE=/cache/beat"]
        settings.append("KEEPSIGHT_DOWNLOAD_MODELS=false")
        for name in ("REDIS", "QUEUE"):
            redis_port = usable_port()
            options = ["--bind", "127.0.0.1", "--port", str(redis_port), "--requirepass", secret]
            RedisServer(processes.group, name, find_server(), options=options)
            settings.append(f"KEEPSIGHT_{name}_URL=redis://:{secret}@127.0.0.1:{redis_port}")
        keepsight = [*enter, "env", *settings, "keepsight"]
        api = processes.start("api", *keepsight, "api", "--port", port)
        worker = processes.start("worker", *keepsight, "worker")
        processes.callback(stop, [api, worker])
        processes.wait_for(api, lambda: processes.wait_for(worker, lambda: True) and is_ready(url))

        track_the_scene(client, folder)
        subprocess.run([*enter, "sh", "-c", "find /cache/beat -mmin -1 | grep -q ."], check=True)


if __name__ == "__main__":
    check(Path(sys.argv[1]), sys.argv[2:])
