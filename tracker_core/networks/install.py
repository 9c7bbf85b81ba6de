"""How published weights get into the model folder: from a folder, a mirror or their publisher."""

import os
import re
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

from tracker_core.errors import MissingWeightsError
from tracker_core.networks.weights import BUILT_IN, NANOTRACK, PublishedFile, Weights

_SILENT_SECONDS = 30.0


def install_weights(
    source: Path | None = None,
    url: str | None = None,
    *,
    name: str = NANOTRACK.name,
    progress: Callable[[int], object] = lambda count: None,
    timeout: float = _SILENT_SECONDS,
) -> Path:
    """Install the built-in network `name`, and return its folder.

    The files are copied from the folder `source`. Without one they are downloaded from `url`, or
    else from `KEEPSIGHT_MODEL_MIRROR`, or else from their publisher. `progress` is told the length
    of each piece that arrives, and a server that is silent for `timeout` seconds is given up.

    Nothing is written unless every file is right. Raises `MissingWeightsError`.
    """
    weights = BUILT_IN[name]
    url = url or _address(weights)
    contents = {
        file: _copy(Path(source), weights, file)
        if source
        else _download(f"{url}/{file}", published, progress, timeout)
        for file, published in weights.files.items()
    }
    write_files(weights.folder, contents)
    return weights.folder


def weights_in(source: Path) -> list[str]:
    """The names of the built-in networks of which the folder `source` holds any file."""
    return [
        name
        for name, weights in BUILT_IN.items()
        if any(_find(source, weights, file) for file in weights.files)
    ]


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write files by name so that no reader sees half of one, even while others write them too."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            # Containers that share the folder can have the same process id.
            partial = folder / f"{name}.{uuid.uuid4().hex}.part"
            try:
                with partial.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(folder / name)
            finally:
                partial.unlink(missing_ok=True)
    except OSError as error:
        cure = "Set KEEPSIGHT_MODEL_DIR to a folder that you can write to."
        raise MissingWeightsError(f"Cannot write to {folder}: {error.strerror}. {cure}") from error


def _address(weights: Weights) -> str:
    mirror = os.environ.get("KEEPSIGHT_MODEL_MIRROR", "").strip().rstrip("/")
    return f"{mirror}/{weights.subfolder}" if mirror else weights.publisher


def _find(source: Path, weights: Weights, file: str) -> Path | None:
    """`source` is the model folder of another machine, or any folder on the way to the file."""
    steps = weights.subfolder.split("/")
    paths = (source.joinpath(*steps[skipped:], file) for skipped in range(len(steps) + 1))
    return next((path for path in paths if path.is_file()), None)


def _copy(source: Path, weights: Weights, file: str) -> bytes:
    address, published = f"{weights.publisher}/{file}", weights.files[file]
    path = _find(source, weights, file)
    if path is None:
        raise MissingWeightsError(f"{source} holds no {file}. It is published at {address}")
    with path.open("rb") as opened:
        content = opened.read(published.size + 1)
    return _checked(content, published, str(path), f"Fetch it again from {address}")


def _download(
    address: str, published: PublishedFile, progress: Callable[[int], object], timeout: float
) -> bytes:
    import httpx  # Slow to import, and needed nowhere else in the tracker.

    content = bytearray()
    cure = "Fetch the files on another machine, and run `keepsight models install --from FOLDER`."
    shown = re.sub(r"//.*@", "//", address)  # A mirror's address may hold a password.
    try:
        with httpx.Client(follow_redirects=True, timeout=timeout) as client:
            request = client.build_request("GET", address)
            response = _within(timeout, lambda: client.send(request, stream=True))
            if not response.is_success:
                raise httpx.HTTPError(f"the server answers {response.status_code}")
            for piece in response.iter_bytes():
                content += piece
                progress(len(piece))
                if len(content) > published.size:
                    break
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0].rstrip(".") or "timed out"
        raise MissingWeightsError(f"Cannot download {shown}: {cause}. {cure}") from error
    return _checked(bytes(content), published, shown, cure)


def _within[Result](seconds: float, work: Callable[[], Result]) -> Result:
    """The result of `work`, or `TimeoutError`.

    A socket's own timeout does not cover looking up a name, and starts again for each address.
    """
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future.result(seconds)


def _checked(content: bytes, published: PublishedFile, origin: str, cure: str) -> bytes:
    if not published.matches(content):
        raise MissingWeightsError(
            f"{origin} is not the published file: its SHA-256 differs. {cure}"
        )
    return content
