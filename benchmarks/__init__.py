"""Accuracy and speed measurements. Run each as `python -m benchmarks.NAME`."""

import os

# ONNX Runtime reports to its maker from the moment it is imported, unless told not to.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# The weights come from the folder of the clips.
os.environ["KEEPSIGHT_DOWNLOAD_MODELS"] = "false"
