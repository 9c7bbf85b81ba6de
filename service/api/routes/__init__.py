"""The routes, by subject. Those that only read Redis are plain functions, run in threads."""

from service.api.routes import (
    counts,
    events,
    frames,
    jobs,
    models,
    people,
    reruns,
    results,
    search,
    sessions,
    snapshots,
    system,
    tracks,
    uploads,
)

ROUTERS = [
    module.router
    for module in (
        frames,
        snapshots,
        sessions,
        tracks,
        counts,
        events,
        people,
        search,
        uploads,
        jobs,
        reruns,
        results,
        models,
        system,
    )
]
