"""The parts of `benchmarks.scenes`."""
