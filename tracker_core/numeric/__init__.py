"""Numerical tools that know nothing of tracks: compilation, resampling, filters and L1 solvers."""
