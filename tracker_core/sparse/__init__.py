"""The L1 solvers."""
