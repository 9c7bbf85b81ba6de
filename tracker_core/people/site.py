"""A site's visits, and the decision of whose a signature is. Loads neither Numba nor OpenCV."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats, Integers, Record, Records
from tracker_core.people.options import EMBEDDING_SCORE, HOGC_SCORE, MATCH
from tracker_core.people.visits import EMBEDDING, NO_PERSON, VISIT, VisitTable, cosines


class Visits(NamedTuple):
    """Some of one session's visits, chosen without copying them."""

    rows: Records
    chosen: NDArray[np.bool_]

    def where(self, condition: NDArray[np.bool_]) -> Visits:
        return Visits(self.rows, self.chosen & condition)


class Match(NamedTuple):
    session: int
    """The index of the `Visits` that hold it."""
    visit: Record
    cosine: float


class Site:
    """The visits that a session compares its tracks with. By itself it holds that session's.

    The service's sessions share theirs through a subclass, which keeps them outside the tracker.
    """

    def __init__(self, recorded: VisitTable | None = None) -> None:
        self.recorded = recorded or VisitTable()
        """The visits that the tracker has recorded. They are part of its state."""

    def visits(self) -> tuple[list[Visits], list[Visits]]:
        """The session's own visits, and those of the site's other sessions."""
        rows = self.recorded.rows
        return [Visits(rows, np.ones(len(rows), np.bool_))], []

    def person_id(self, number: int, track_id: int) -> int:
        """The id of the session's new person with this number, from 1, seen as this track."""
        return number

    def is_named(self, person: int) -> bool:
        """Whether an operator has named this person, who then keeps their id."""
        return False

    def expired(self, oldest: float) -> list[int]:
        """The tracks that were last recorded in view before this time on the session's clock."""
        rows = self.recorded.rows
        return list(rows["track_id"][rows["kept_at"] < oldest].tolist())


def recognise(visit: Record, site: Sequence[Visits], excluded: Collection[int]) -> int | None:
    """The person whose mean signature `visit` clearly has; None for a stranger, or if unsure.

    The visit's present person needs less, and is kept if nobody else has been that person.
    """
    site = [each.where(each.rows["person"] != NO_PERSON) for each in site]
    present = int(visit["person"])
    named = {int(match.visit["person"]) for match in rank(visit, site, MATCH.candidates)}
    means = _mean_signatures(site, (named | {present}) - set(excluded))
    query = visit["signature"] * visit["scale"]
    ranked = sorted(((float(mean @ query), who) for who, mean in means.items()), reverse=True)
    needed = _cosine_for(MATCH.join_score, count_people(site))
    similarity = {who: cosine for cosine, who in ranked}
    if ranked and ranked[0][0] >= needed:
        (best, who), close = ranked[0], ranked[0][0] - MATCH.margin
        # Two candidates who are alike themselves are one person, whose join was once missed.
        rivals = [other for cosine, other in ranked[1:] if cosine > close]
        if similarity.get(present, -1) < best - MATCH.slack and all(
            means[other] @ means[who] >= needed - MATCH.slack for other in rivals
        ):
            return who
    if present != NO_PERSON and similarity.get(present, 1) >= needed - MATCH.slack:
        return present
    return None


def find_double(
    visit: Record, own: Sequence[Visits], elsewhere: Sequence[Visits], excluded: Collection[int]
) -> Records | None:
    """The visits of someone whom `visit` shows to be its own person, once kept apart from them.

    They are like both the visit and its person, and were never in view together with that person.
    A session changes only its own visits, so they must have none `elsewhere`.
    """
    site, person = [*own, *elsewhere], int(visit["person"])
    matches = rank(visit, own, MATCH.candidates)
    named = {int(match.visit["person"]) for match in matches} - {NO_PERSON, person, *excluded}
    means = _mean_signatures(site, named | {person}) if named else {}
    if person not in means:
        return None
    query = visit["signature"] * visit["scale"]
    needed = _cosine_for(MATCH.join_score, count_people(site))
    for other in sorted(named, key=lambda who: (-float(means[who] @ query), who)):
        if min(means[other] @ query, means[other] @ means[person] + MATCH.slack) < needed:
            continue
        ours, theirs = _visits_of(own, person), _visits_of(own, other)
        if not (_overlap(ours, theirs) or len(_visits_of(elsewhere, other))):
            return theirs
    return None


def rank(wanted: Record, site: Sequence[Visits], limit: int) -> list[Match]:
    """The chosen visits whose signatures are most like `wanted`, best first."""
    matches = []
    for session, (rows, chosen) in enumerate(site):
        similar = cosines(rows, wanted)
        similar[~chosen] = -1
        least = np.partition(similar, -limit)[-limit] if len(rows) > limit else -1
        best = np.flatnonzero((similar >= least) & (similar > -1))
        best = best[np.lexsort((rows["track_id"][best], -similar[best]))[:limit]]
        pairs = zip(rows[best], similar[best].tolist(), strict=True)
        matches += [Match(session, visit, cosine) for visit, cosine in pairs]
    return sorted(matches, key=lambda match: (-match.cosine, match.visit["track_id"]))[:limit]


def score(cosine: float, kind: int, candidates: int) -> float:
    """The chance that two signatures show one object, where one is of any of so many objects."""
    slope, even = EMBEDDING_SCORE if kind == EMBEDDING else HOGC_SCORE
    return 1 / (1 + math.exp(_log_prior(candidates) - slope * (cosine - even)))


def count_people(site: Sequence[Visits]) -> int:
    """How many distinct people the chosen visits have."""
    people = np.sort(np.concatenate([[NO_PERSON], *(_people_of(each) for each in site)]))
    return int(np.count_nonzero(np.diff(people)))


def _people_of(visits: Visits) -> Integers:
    people: Integers = visits.rows["person"][visits.chosen]
    return people


def _visits_of(site: Sequence[Visits], person: int) -> Records:
    found = [rows[chosen & (rows["person"] == person)] for rows, chosen in site]
    return np.concatenate([np.zeros(0, VISIT), *found])


def _overlap(ours: Records, theirs: Records) -> bool:
    """Whether any of one session's visits were at once. Frames only grow, unlike timestamps."""
    starts_before = ours["first_frame"][:, None] <= theirs["last_frame"]
    return bool((starts_before & (ours["last_frame"][:, None] >= theirs["first_frame"])).any())


def _cosine_for(chance: float, candidates: int) -> float:
    """The inverse of `score`, for embeddings."""
    slope, even = EMBEDDING_SCORE
    return even + (math.log(chance / (1 - chance)) + _log_prior(candidates)) / slope


def _log_prior(candidates: int) -> float:
    return math.log(min(max(candidates, MATCH.least_people), MATCH.most_people))


def _mean_signatures(site: Sequence[Visits], people: set[int]) -> dict[int, Floats]:
    """The unit mean of each of these people who has a visit. No order of visits changes it."""
    sums: dict[int, Integers] = {}
    for rows, chosen in site:
        theirs = rows[chosen & np.isin(rows["person"], list(people))]
        fixed_point = np.rint(theirs["signature"] * (theirs["scale"][:, None] * 2**20))
        for who in set(theirs["person"].tolist()):
            total = fixed_point[theirs["person"] == who].astype(np.int64).sum(axis=0)
            sums[who] = sums.get(who, 0) + total
    return {
        who: (total / max(float(np.linalg.norm(total)), 1.0)).astype(np.float32)
        for who, total in sums.items()
    }
