"""The Keepsight service: HTTP API, workers, storage, media and command line."""
