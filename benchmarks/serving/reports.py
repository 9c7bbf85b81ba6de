"""What counts, heat maps and searches cost, over a short history and a long one."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.people.scale import random_visits
from benchmarks.serving import interfaces
from benchmarks.serving.cases import named
from benchmarks.serving.footage import HD, SMALL, UHD
from benchmarks.serving.interfaces import Case
from benchmarks.serving.outputs import compared, drain
from benchmarks.serving.storage import DAY, YEAR_START, count_days, events_of
from service.formats.counts import counts_csv
from service.media.heat import heat_png
from service.media.images import decode_image
from service.media.pictures import MAX_PIXELS
from service.store import Store
from service.store.heat import heat_entry
from service.store.keys import SessionKey
from service.store.transaction import Transaction
from tests.api.support import LINE, ZONE
from tracker_core import Periods, people, signature_of

_VISITS_A_COMMIT = 1000


def report_rows(load, server, folder):
    store, case = Store(server.settings), Case(load(HD), 10, 40, "detections", pixels=False)
    results = interfaces.send(case, server.client.create_session(**case.session_settings))
    for days, span in [(1, "a day"), (30, "30 days")]:
        session = server.client.create_session(lines=[LINE], zones=[ZONE], time_zone="Europe/Paris")
        stored = store.sessions.read(SessionKey("", session.id))
        count_days(store, stored, days)
        _heat_days(store, stored, days, results)
        events = [event for day in range(days) for event in events_of(day)]
        grid = np.array(session.heat_map())
        for name, served, local in [
            ("Counts by hour", partial(session.counts, "hour"), partial(_by_hour, events)),
            (
                "Counts by hour as CSV",
                partial(session.save_counts, folder / "counts.csv", "hour"),
                lambda events=events: counts_csv(_by_hour(events)),
            ),
            ("Heat map as JSON", session.heat_map, None),
            (
                "Heat map as PNG",
                partial(session.save_heat_map, folder / "heat.png"),
                partial(heat_png, grid, HD),
            ),
        ]:
            yield compared(f"{name}, {span}", "report", server, served, local, repeats=3)


def _by_hour(events):
    periods = Periods("hour", "Europe/Paris")
    periods.add(events)
    return periods.report([LINE["name"]], [ZONE["name"]])


def _heat_days(store, session, days, results):
    """One frame a minute."""
    for day in range(YEAR_START, YEAR_START + days * DAY, DAY):
        minutes = enumerate(range(day, day + DAY, 60))
        frames = (replace(results[n % len(results)], timestamp=t) for n, t in minutes)
        transaction = Transaction(store.database)
        store.heat.write(transaction, session, [e for f in frames if (e := heat_entry(f, 60))])
        transaction.commit()
    store.heat.fold(session)


def search_rows(load, server, _folder):
    store, random, client = Store(server.settings), np.random.default_rng(0), server.client
    for count, size in [(100, SMALL), (100_000, UHD)]:
        site = f"site-{count}"
        session = client.create_session(remember=DAY, site=site)
        stored = store.sessions.read(SessionKey("", session.id))
        rows = random_visits(random, range(1, count + 1), population=count // 3)
        for first in range(0, count, _VISITS_A_COMMIT):
            transaction = Transaction(store.database)
            store.visits.write(transaction, stored, rows[first : first + _VISITS_A_COMMIT], {})
            transaction.commit()
        visits = [people.Visits(rows, np.ones(count, bool))]
        jpeg, [box] = load(size).jpeg(0), load(size).boxes(0, 1)
        by_track = partial(client.search, session_id=session.id, track_id=1, site=site, limit=20)
        by_picture = partial(client.search, jpeg, box=box, site=site, limit=20)
        by_picture()  # The first search reads the site into the process.
        among = f"among {count:,} visits"
        ranked = partial(people.rank, rows[0], visits, 20)
        yield compared(f"Search by track {among}", "search", server, by_track, ranked)
        local = partial(_search_by_picture, jpeg, box, visits)
        name = f"Search by picture, {named(size)}, {among}"
        yield compared(name, "search", server, by_picture, local)
        listing = partial(lambda site: drain(client.people(site)), site)
        yield compared(f"List the people {among}", "list", server, listing, repeats=1)
        session.delete()


def _search_by_picture(jpeg, box, visits):
    return people.rank(signature_of(decode_image(jpeg, MAX_PIXELS), box), visits, 20)
