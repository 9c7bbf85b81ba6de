"""Neural networks: their weights, the one runtime, and the detectors and embedder that run on it.

`weights` and `install` load neither the runtime, OpenCV nor Numba, so an API process may use them.
"""
