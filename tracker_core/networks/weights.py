"""The registry of published weights: their files, their checksums and where they are kept."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs

from tracker_core.errors import MissingWeightsError

Kind = Literal["detector", "embedder", "engine"]

INSTALL_CURE = "Run `keepsight models install`, with `--from FOLDER` where there is no internet."
_ZOO = "https://storage.openvinotoolkit.org/repositories/open_model_zoo"


@dataclass(frozen=True, slots=True)
class PublishedFile:
    """What identifies one file: its length in bytes and its SHA-256."""

    size: int
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


@dataclass(frozen=True, slots=True)
class Weights:
    """The files of one built-in network."""

    name: str
    kind: Kind
    subfolder: str
    """Where the files lie in the model folder, and on a mirror."""
    publisher: str
    """The address of the folder in which the publisher keeps the files."""
    files: Mapping[str, PublishedFile]
    labels: tuple[str, ...] = ()
    """A detector's class names, by class index."""

    @property
    def folder(self) -> Path:
        return model_folder() / self.subfolder

    @property
    def installed(self) -> bool:
        # Unlike `Path.is_file`, this does not raise on a folder that may not be entered.
        return all(os.path.isfile(self.folder / name) for name in self.files)  # noqa: PTH113

    def read(self, folder: Path) -> list[bytes]:
        """The content of each file in `folder`, checked. Raises `MissingWeightsError`."""
        contents = []
        for name, published in self.files.items():
            try:
                contents.append((folder / name).read_bytes())
            except OSError as error:
                cause = f"Cannot read {folder / name}: {error.strerror}."
                raise MissingWeightsError(f"{cause} {INSTALL_CURE}") from error
            if not published.matches(contents[-1]):
                cause = f"The installed {name} is not the published file: its SHA-256 differs."
                raise MissingWeightsError(f"{cause} {INSTALL_CURE}")
        return contents


PEOPLE_VEHICLES = Weights(
    name="people-vehicles",
    kind="detector",
    subfolder="person-vehicle-bike-detection-2000/FP16-INT8",
    publisher=f"{_ZOO}/2022.3/models_bin/1/person-vehicle-bike-detection-2000/FP16-INT8",
    files={
        "person-vehicle-bike-detection-2000.xml": PublishedFile(
            468_322, "ebc7d52ee0c2135a20b222dc911dfb4f6cb34f20c76ebdbab79cda8f8fcdc90c"
        ),
        "person-vehicle-bike-detection-2000.bin": PublishedFile(
            1_974_354, "b3870f0fa4b0d3f6e52cca89ff44f34088611a7f40093c0df78e8a693e045f73"
        ),
    },
    labels=("vehicle", "person", "bike"),
)
PERSON_EMBEDDER = Weights(
    name="person-embedder",
    kind="embedder",
    subfolder="person-reidentification-retail-0267",
    # The publisher keeps 0267's file in the folder of 0287.
    publisher=f"{_ZOO}/2023.0/models_bin/1/person-reidentification-retail-0287",
    files={
        "person-reidentification-retail-0267.onnx": PublishedFile(
            3_571_437, "ca531dc7b2f0efabc6d26b128dbf6a5e9c7b634339acdb36d11476f999f2c186"
        ),
    },
)
NANOTRACK = Weights(
    name="nanotrack",
    kind="engine",
    subfolder="nanotrack",
    publisher=(
        "https://raw.githubusercontent.com/HonglinChu/SiamTrackers/"
        "248663fde6bf7c40190cf10ee396d5662919ecd3/NanoTrack/models/nanotrackv2"
    ),
    files={
        "nanotrack_backbone_sim.onnx": PublishedFile(
            1_056_849, "530bdd0cd00f19afab79a863e71ba71e3312395a5dc9151af675082bdaaa2fc4"
        ),
        "nanotrack_head_sim.onnx": PublishedFile(
            726_198, "0d8c0637be849f092cc7236cae02e55c8b9455ebe37ba50601d6115db4247cd9"
        ),
    },
)
BUILT_IN = {weights.name: weights for weights in (PEOPLE_VEHICLES, PERSON_EMBEDDER, NANOTRACK)}


def model_folder() -> Path:
    """`KEEPSIGHT_MODEL_DIR`, or else `models` in the user's data folder."""
    root = os.environ.get("KEEPSIGHT_MODEL_DIR")
    return Path(root or platformdirs.user_data_path("keepsight") / "models")


def require_weights(name: str = NANOTRACK.name) -> Path:
    """The folder of a built-in network. Raises `MissingWeightsError` unless it is installed."""
    weights = BUILT_IN[name]
    if not weights.installed:
        raise MissingWeightsError(f"The {name} weights are not installed. {INSTALL_CURE}")
    return weights.folder
