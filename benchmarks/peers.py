"""The peers' own environment. They bring another `cv2`, so it cannot be ours."""

import hashlib
import json
import os
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from benchmarks.tables import ROOT

OPENCV = "opencv-contrib-python-headless==5.1.0.95"
PACKAGES = [
    "av==19.2.0",
    "chardet==7.9.0",
    "got10k==0.1.3",
    "onnx==1.24.0",
    "onnxruntime==1.32.0",
    "openvino==2026.5.1",
    "platformdirs",
    "six==1.17.0",  # got10k imports it without asking for it.
    "trackers==2.6.1",
    "trackeval==1.3.0",
]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@cache
def python() -> Path:
    """The environment's interpreter. The first call installs it into the user's cache."""
    key = hashlib.sha256(repr((sys.version, OPENCV, PACKAGES)).encode()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("keepsight") / f"peers-{key}"
    interpreter = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / "ready").exists():
        print(f"Installing the peers into {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        pip = [str(interpreter), "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--no-compile", *PACKAGES], check=True)
        # These depend on the desktop build of OpenCV, which lacks CSRT, KCF and TLD.
        subprocess.run([*pip, "uninstall", "--yes", "opencv-python"], check=True)
        subprocess.run([*pip, "install", OPENCV], check=True)
        (folder / "ready").touch()
    return interpreter


def environment() -> dict[str, str]:
    """Variables under which that interpreter imports this checkout and computes on one thread."""
    return {**os.environ, **ONE_THREAD, "PYTHONPATH": str(ROOT)}


def call(module: str, request: object) -> Any:
    """Run a module there, with `request` as JSON on its input; its last line is the JSON reply."""
    output = subprocess.check_output(
        [python(), "-m", module], input=json.dumps(request), text=True, env=environment()
    )
    return json.loads(output.splitlines()[-1])
