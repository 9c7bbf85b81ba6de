import shutil
import subprocess
import sys
import venv

import platformdirs
import pytest

from tests.servers import missing

DATUMARO = "datumaro==1.13.12"


@pytest.fixture(scope="session")
def datumaro_python():
    """An interpreter with Datumaro, which needs an older OpenCV than ours. It is installed once."""
    name = f"{DATUMARO.replace('==', '-')}-{sys.implementation.cache_tag}"
    folder = platformdirs.user_cache_path("keepsight") / name
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, clear=True, symlinks=True)
        if uv := shutil.which("uv"):
            install = [uv, "pip", "install", "--python", python]
        else:
            install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
        done = subprocess.run([*install, DATUMARO], capture_output=True, text=True)
        if done.returncode:
            missing(f"Datumaro could not be installed: {done.stderr}")
        (folder / "ready").touch()
    return python
