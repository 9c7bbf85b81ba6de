"""NanoTrack's weights: where they are kept, and the one way in which they get there."""

import hashlib
import os
from pathlib import Path

import platformdirs

from tracker_core.errors import MissingWeightsError

PUBLISHER = (
    "https://raw.githubusercontent.com/HonglinChu/SiamTrackers/"
    "248663fde6bf7c40190cf10ee396d5662919ecd3/NanoTrack/models/nanotrackv2"
)
BACKBONE, HEAD = "nanotrack_backbone_sim.onnx", "nanotrack_head_sim.onnx"
SHA256 = {
    BACKBONE: "530bdd0cd00f19afab79a863e71ba71e3312395a5dc9151af675082bdaaa2fc4",
    HEAD: "0d8c0637be849f092cc7236cae02e55c8b9455ebe37ba50601d6115db4247cd9",
}

_MOST_BYTES = 8 << 20
_CURE = "Run `keepsight models install`, with `--from FOLDER` where there is no internet."


def require_weights() -> Path:
    """The folder of the weights. Raises `MissingWeightsError` unless they are installed."""
    folder = _folder()
    if not all((folder / name).is_file() for name in SHA256):
        raise MissingWeightsError(f"The neural engine's weights are not installed. {_CURE}")
    return folder


def read_weights(folder: Path, name: str) -> bytes:
    """One installed file, checked."""
    return _checked((folder / name).read_bytes(), name, f"The installed {name}", _CURE)


def install_weights(source: Path | None = None, url: str = PUBLISHER) -> Path:
    """Copy the weights from the folder `source`, or else download them. Returns their folder.

    Nothing is written unless both files are right. Raises `MissingWeightsError`.
    """
    files = {name: _copy(source, name) if source else _download(url, name) for name in SHA256}
    folder = _folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            partial = folder / f"{name}.{os.getpid()}.part"
            partial.write_bytes(content)
            partial.replace(folder / name)
    except OSError as error:
        cure = "Set KEEPSIGHT_MODEL_DIR to a folder that you can write to."
        raise MissingWeightsError(f"Cannot write to {folder}: {error.strerror}. {cure}") from error
    return folder


def _folder() -> Path:
    root = os.environ.get("KEEPSIGHT_MODEL_DIR")
    return Path(root or platformdirs.user_data_path("keepsight") / "models") / "nanotrack"


def _copy(source: Path, name: str) -> bytes:
    for path in Path(source, name), Path(source, "nanotrack", name):
        if path.is_file():
            with path.open("rb") as file:
                content = file.read(_MOST_BYTES)
            return _checked(content, name, str(path), f"Fetch it again from {PUBLISHER}/{name}")
    raise MissingWeightsError(f"{source} holds no {name}. It is published at {PUBLISHER}/{name}")


def _download(url: str, name: str) -> bytes:
    import httpx  # Slow to import, and needed nowhere else in the tracker.

    address, content = f"{url}/{name}", b""
    cure = "Fetch the files on another machine, and install them with `--from FOLDER`."
    try:
        with httpx.stream("GET", address, follow_redirects=True, timeout=30) as response:
            for chunk in response.raise_for_status().iter_bytes():
                content += chunk
                if len(content) > _MOST_BYTES:
                    break
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise MissingWeightsError(f"Cannot download {address}: {cause}. {cure}") from error
    return _checked(content, name, address, cure)


def _checked(content: bytes, name: str, origin: str, cure: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != SHA256[name]:
        raise MissingWeightsError(
            f"{origin} is not the published file: its SHA-256 differs. {cure}"
        )
    return content
