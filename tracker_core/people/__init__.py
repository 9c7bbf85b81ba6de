"""People across tracks: signatures of a few clear views, compared with a site's earlier visits.

The names here load neither the runtime, OpenCV nor Numba, so an API process may use them.
"""

from tracker_core.people.site import Match, Site, Visits, count_people, rank, score
from tracker_core.people.visits import EMBEDDING, NO_PERSON, VISIT, VisitTable

__all__ = [
    "EMBEDDING",
    "NO_PERSON",
    "VISIT",
    "Match",
    "Site",
    "VisitTable",
    "Visits",
    "count_people",
    "rank",
    "score",
]
