"""Scoring an engine on annotated clips: what `keepsight eval` and the benchmarks share."""
