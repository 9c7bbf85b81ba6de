"""Downloading weights with a progress bar, on request and at a command's first start."""

import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from service.cli.terminal import CommandError, progress_bar, say
from tracker_core import MissingWeightsError, networks

log = logging.getLogger(__name__)

_PATIENT_SECONDS = 15.0
_FIRST_START_SECONDS = 4.0
"""How long a silent source may hold up a command that can do without the weights."""
_SWITCH = "KEEPSIGHT_DOWNLOAD_MODELS"
_SWITCHED_OFF = f"{_SWITCH} is false. Run `keepsight models install` to get it."


def download(name: str, timeout: float = _PATIENT_SECONDS) -> Path:
    """Download a built-in network, and return its folder. Raises `MissingWeightsError`."""
    size = sum(file.size for file in networks.BUILT_IN[name].files.values())
    with progress_bar() as bar:
        task = bar.add_task(f"Downloading {name} (kB)", total=size / 1000)
        return networks.install_weights(
            name=name, progress=lambda count: bar.advance(task, count / 1000), timeout=timeout
        )


def fetch_missing(
    names: Iterable[str], tell: Callable[[str], None] = say
) -> MissingWeightsError | None:
    """Download those of the built-in networks that are missing, unless that is switched off.

    Returns the failure that stopped it. Going on would wait as long again for each network.
    """
    missing = [name for name in names if not networks.BUILT_IN[name].installed]
    for name in missing if missing and _may_download() else ():
        try:
            tell(f"Downloaded {name} to {download(name, _FIRST_START_SECONDS)}")
        except MissingWeightsError as error:
            return error
    return None


def fetch_for_service() -> None:
    """Fetch all that sessions may ask for, and say in one line what they must do without."""
    failure = fetch_missing(networks.BUILT_IN)
    if networks.default_detector() == networks.MOTION:
        say(_fallback(failure))
    elif failure:
        say(f"Starting without some weights. {failure}")


def fetch_for_role(role: str, log_level: str) -> None:
    """The same for an API or a worker that runs alone, and writes a log."""
    from service.logs import configure_logs

    configure_logs(role, log_level)
    if failure := fetch_missing(networks.BUILT_IN, log.info):
        log.warning("Starting without some weights. %s", failure)


def fetch_for_run(settings: dict[str, Any], guided: bool) -> tuple[dict[str, Any], str | None]:
    """Fetch what a run on this machine needs. Returns its settings, and a notice for the user.

    The settings gain the default detector, unless they name one or the run is `guided` by boxes or
    detections. Raises `MissingWeightsError` if weights that they ask for cannot be downloaded.
    """
    detector = networks.PEOPLE_VEHICLES.name
    named = [detector] if settings.get("detector") == detector else []
    named += [networks.NANOTRACK.name] if settings.get("engine") == "neural" else []
    if failure := fetch_missing(named):
        raise failure
    if guided or settings.get("detector"):
        return settings, None
    failure = fetch_missing([detector])
    chosen = networks.default_detector()
    return settings | {"detector": chosen}, None if chosen == detector else _fallback(failure)


def _fallback(failure: MissingWeightsError | None) -> str:
    cause = failure or _SWITCHED_OFF
    return f"Using the motion detector, as people-vehicles is not installed. {cause}"


def _may_download() -> bool:
    """Read apart from the service's settings, whose faults should not stop `keepsight track`."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(bool).validate_python(os.environ.get(_SWITCH) or True)
    except ValidationError:
        raise CommandError(f"{_SWITCH} must be true or false.") from None
