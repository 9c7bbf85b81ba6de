"""The `motion` detector: background subtraction for a fixed camera."""
