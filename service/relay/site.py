"""Relays all the cameras of a site, each in threads of its own."""

import threading
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path

from service.backoff import Backoff
from service.client import ClientError
from service.media.errors import MediaError
from service.relay.errors import CameraError
from service.relay.options import CameraOptions
from service.relay.relay import Relay, Surroundings
from service.repeats import without_repeats
from service.supervisor import beat

_HEALTHY_AFTER_SECONDS = 10.0


def run_site(
    surroundings: Surroundings,
    cameras: Mapping[str, CameraOptions],
    heartbeat_file: Path | None,
    say: Callable[[str], None],
) -> None:
    """Relay until `surroundings.stop` is set."""
    threads = [
        threading.Thread(target=_keep_relaying, args=(surroundings, name, camera, say))
        for name, camera in cameras.items()
    ]
    for thread in threads:
        thread.start()
    while not surroundings.stop.wait(1):
        beat(heartbeat_file)
    for thread in threads:
        thread.join()


def _keep_relaying(
    surroundings: Surroundings, name: str, camera: CameraOptions, say: Callable[[str], None]
) -> None:
    """Whatever ends a camera's relay, such as an absent server, it starts again."""
    tell = without_repeats(lambda message: say(f"{name}: {message}"))
    backoff = Backoff()
    while not surroundings.stop.is_set():
        started = time.monotonic()
        try:
            Relay(surroundings, name, camera, tell, of_site=True).run()
        except (CameraError, ClientError, MediaError) as error:
            tell(f"{error} Trying again.")
        except Exception as error:  # Its text is left out, since it may quote an address.
            where = traceback.extract_tb(error.__traceback__)[-1]
            tell(f"{type(error).__name__} at {where.filename}:{where.lineno}. Trying again.")
        if time.monotonic() - started > _HEALTHY_AFTER_SECONDS:
            backoff.reset()
        surroundings.stop.wait(backoff.next())
