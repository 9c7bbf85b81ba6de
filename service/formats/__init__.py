"""Detections files in, and results out as JSON Lines, CSV, MOTChallenge or CVAT."""
