import subprocess
import sys


def test_the_api_loads_nothing_that_decodes_or_tracks():
    code = "import sys, service.api; print({'numba', 'cv2', 'av', 'openvino'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
