"""The routes, by subject. Those that only read Redis are plain functions, run in threads."""

from service.api.routes import (
    counts,
    events,
    frames,
    jobs,
    results,
    sessions,
    system,
    tracks,
    uploads,
)

# Routes are tried in order, and frames are by far the most frequent.
ROUTERS = [
    module.router
    for module in (frames, sessions, tracks, counts, events, uploads, jobs, results, system)
]
