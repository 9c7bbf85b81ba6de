"""The default engine: a correlation filter with verification and re-detection."""
