"""Results, events, ended tracks and counts, on their way from Redis to the media store."""

import collections
import json
import math
import random
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.formats.exports import event_from_dict
from service.store import streams
from service.store.archiver import note_growth
from service.store.counts import MINUTE, QUARTER_HOUR
from service.store.heat import heat_entry
from service.store.transaction import Conflict, Transaction
from service.store_errors import GoneError, NotFoundError
from tests.store.test_state import KEY, begin, create, files, reusing_fixtures, step_clock, wait
from tracker_core import Box, Counter, FrameResult, Track, TrackSummary, Velocity

DAY = 24 * 3600
ALL = 0, 2**53


def result(frame):
    return json.dumps({"frame": frame, "tracks": [random.Random(frame).random()]}).encode()


def crossing(event_id, timestamp, label=None):
    fields = {"type": "line_crossed", "line": "door", "direction": "in", "label": label}
    return fields | {"id": event_id, "frame": 0, "timestamp": timestamp, "track_id": 1}


def write(store, session, frames=(), events=(), ended=()):
    transaction, size = begin(store, session), 0
    for frame in frames:
        size += store.results.write(transaction, session, frame, f"digest{frame}", result(frame))
        session.update(transaction, last_live_frame=frame)
    size += store.events.write(transaction, session, events)
    whole = ({"frame": 0, "track_id": 1, "label": None} | event for event in events)
    store.counts.write(transaction, session, list(map(event_from_dict, whole)))
    rows = [TrackSummary(n, f"#{n}", None, "ended", 0, 0, 0, 0, 0, Box(0, 0, 1, 1)) for n in ended]
    size += store.tracks.write_ended(transaction, session, rows)
    note_growth(transaction, session, size)
    transaction.commit()


def frames_kept(store, session):
    return [frame for frame, _ in store.results.between(session, *ALL, partial=True)]


def counted(store, session, start=-math.inf, end=math.inf, resolution=MINUTE):
    sums = collections.Counter()
    for table in store.counts.during(session, start, end, resolution):
        for time, counter, amount in table.summed_every(resolution).rows():
            sums[time, counter.label] += amount
    return sums


@pytest.fixture
def hourly(store, monkeypatch):
    """Lets an hour pass, and has the archiver do what is due."""

    def visit(store=store, seconds=3602):
        wait(monkeypatch, seconds)
        store.archiver.run()

    return visit


def test_a_window_of_results_knows_a_skipped_frame_from_a_dropped_one(store_with, hourly, tmp_path):
    store = store_with(history_frames=3)
    write(store, session := create(store), (0, 5, 10, 15))
    hourly(store)
    assert list(store.results.between(session, 1, 10, False)) == [(n, result(n)) for n in (5, 10)]
    assert store.results.find(session, 10) == ("digest10", result(10))
    assert (store.results.find(session, 9), files(tmp_path)) == (None, [])
    with pytest.raises(GoneError, match="from=1 "):
        list(store.results.between(session, 0, 10, False))


def test_history_reads_the_same_from_the_archive_and_leaves_redis(
    store, state, hourly, monkeypatch
):
    monkeypatch.setattr(streams, "_SEGMENT_BYTES", 1)
    session, frames = create(store), range(0, 3000, 3)
    events = [crossing(n + 1, 1000.0 - n) for n in range(1000)]
    ids = random.Random(0).sample(range(1, 1001), 1000)
    for part in (slice(0, 400), slice(400, 900), slice(900, 1000)):
        hourly()
        write(store, session, frames[part], events[part], ids[part])
    assert [state.xlen(KEY.keys.results), state.xlen(KEY.keys.events)] == [101, 101]
    assert state.zcard(KEY.keys.ended) == 100
    for first, last in (ALL, (1, 2), (596, 1204), (2690, 2705)):
        expected = [(frame, result(frame)) for frame in frames if first <= frame <= last]
        assert list(store.results.between(session, first, last, False)) == expected
    assert [store.results.find(session, n) for n in (6, 7)] == [("digest6", result(6)), None]
    assert list(store.events.during(session, -math.inf, math.inf)) == events
    assert list(store.events.during(session, 300, 400)) == events[601:701]
    for after, limit in ((0, 2000), (0, 7), (500, 100), (995, 100)):
        rows = store.tracks.page(session, after, limit)
        assert [row["id"] for row in rows] == list(range(after + 1, 1001))[:limit]
    assert store.tracks.labels(session, [ids[0], ids[-1], 5000]) == {
        n: f"#{n}" for n in (ids[0], ids[-1])
    }
    assert store.tracks.count_dropped(session) == 0


def test_a_reader_misses_nothing_that_moves_and_learns_of_a_deletion(store, hourly):
    write(store, session := create(store), range(1000))
    readers = [store.results.between(session, *ALL, False) for _ in range(2)]
    assert [next(reader)[0] for reader in readers] == [0, 0]
    hourly()
    assert [frame for frame, _ in readers[0]] == list(range(1, 1000))
    store.sessions.delete(KEY)
    create(store)
    with pytest.raises(NotFoundError):
        list(readers[1])


def test_a_megabyte_of_history_is_archived_without_waiting(store, state):
    write(store, create(store), events=[crossing(n + 1, 0, "x" * 1000) for n in range(1100)])
    store.archiver.run()
    assert state.xlen(KEY.keys.events) == 1


def test_history_goes_by_age_and_counts_stay(store_with, hourly, monkeypatch, tmp_path):
    store = store_with(history_days=2)
    session = create(store)
    for day in range(4):
        ids = range(10 * day + 1, 10 * day + 11)
        write(store, session, ids, [crossing(n, day * DAY) for n in ids], ids)
        hourly(store, DAY + 1)
    step_clock(monkeypatch, 100 * DAY)
    hourly(store, 0)
    assert frames_kept(store, session) == list(range(20, 41))
    assert store.events.page(session, 1)[0].number == 20
    assert (store.tracks.page(session, 0, 1)[0]["id"], store.tracks.count_dropped(session)) == (
        21,
        20,
    )
    assert counted(store, session) == {(day * DAY, None): 10 for day in range(4)}
    hourly(store, 3 * DAY)
    hourly(store)
    store.files.empty_trash()
    assert {path.parent.name for path in files(tmp_path)} == {"counts"}
    assert len(files(tmp_path)) == 2


def test_by_default_the_last_ten_thousand_results_stay_at_any_age(store, hourly):
    session = create(store)
    for frames in (range(10), range(10, 10_020), range(10_020, 10_030)):
        write(store, session, frames)
        hourly()
    hourly(seconds=29 * DAY)
    assert frames_kept(store, session)[0] == 0
    hourly(seconds=400 * DAY)
    assert frames_kept(store, session) == list(range(9, 10_030))


def test_on_a_nearly_full_disk_old_results_make_room(store, hourly, monkeypatch):
    session = create(store)
    for frames in (range(10), range(10, 10_020)):
        write(store, session, frames)
        hourly()
    usage = shutil.disk_usage("/")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**6))
    store.archiver.visit(KEY)
    assert frames_kept(store, session) == list(range(9, 10_020))


def test_over_the_size_cap_the_oldest_results_go_first(store_with, hourly):
    store = store_with(history_bytes=8000)
    session = create(store)
    for part in range(10):
        write(store, session, range(100 * part, 100 * part + 100), [crossing(part + 1, 0)])
        hourly(store)
    assert 4000 < store.archive.usage(session, "results").size <= 8000
    kept = frames_kept(store, session)
    assert kept == list(range(kept[0], 1000)) != list(range(1000))
    assert len(list(store.events.during(session, 0, 1))) == 10


@settings(reusing_fixtures, max_examples=15)
@given(
    st.lists(
        st.lists(
            st.tuples(
                st.floats(-40 * DAY, 40 * DAY) | st.floats(0, 2000),
                st.sampled_from([None, "a", "b"]),
            ),
            max_size=8,
        ),
        max_size=4,
    ),
    st.integers(-2000, 2),
    st.integers(0, 2000),
)
def test_counts_are_the_same_wherever_they_are_kept(store, state, batches, first, last):
    state.flushall()
    session, ids, start, end = create(store), iter(range(1, 99)), first * 900, last * 900
    for batch in batches:
        store.counts.fold(session)
        write(store, session, events=[crossing(next(ids), *each) for each in batch])
    every = [each for batch in batches for each in batch]
    for step in (MINUTE, QUARTER_HOUR):
        expected = [(time // step * step, label) for time, label in every if start <= time < end]
        assert counted(store, session, start, end, step) == collections.Counter(expected)
    assert store.counts.totals(session).get(Counter("lines", "door", None, "in"), 0) == len(every)


@settings(reusing_fixtures, max_examples=15)
@given(
    st.lists(
        st.lists(st.tuples(st.floats(-2 * DAY, 2 * DAY), st.integers(0, 63)), max_size=6),
        max_size=4,
    ),
    st.integers(-3000, 10),
    st.integers(0, 3000),
)
def test_heat_is_the_same_wherever_it_is_kept(store, state, batches, first, last):
    state.flushall()
    session, expected = create(store), [0.0] * 64
    for batch in batches:
        store.heat.fold(session)
        transaction = begin(store, session)
        for timestamp, column in batch:
            track = Track(1, None, "tracking", 1, 1, Box(10 * column, 0, 10, 5), Velocity(0, 0))
            entry = heat_entry(FrameResult(0, timestamp, 640, 480, (track, track), ()), 0.25)
            store.heat.write(transaction, session, [entry])
            expected[column] += 0.5 * (60 * first <= timestamp < 60 * last)
        transaction.commit()
    heat, size = store.heat.during(session, 60 * first, 60 * last)
    assert heat.seconds[0].tolist() == expected
    assert size == ((640, 480) if any(batches) else None)


def test_a_total_has_the_bits_of_a_sum_in_order(store):
    dwells = [random.Random(n).random() * 10 for n in range(50)]
    left = {"type": "zone_left", "zone": "z", "timestamp": 0}
    write(
        store,
        session := create(store),
        events=[left | {"id": n + 1, "dwell": d} for n, d in enumerate(dwells)],
    )
    total = 0.0
    for dwell in dwells:
        total += dwell
    assert store.counts.totals(session)[Counter("zones", "z", None, "dwell")] == total


def test_an_archiver_that_dies_at_any_step_loses_and_doubles_nothing(
    store, state, monkeypatch, tmp_path
):
    commit, calls = Transaction.commit, 0

    def commit_or_die(transaction):
        nonlocal calls
        if (calls := calls - 1) == 0:
            raise KeyboardInterrupt
        commit(transaction)

    monkeypatch.setattr(Transaction, "commit", commit_or_die)
    session, done = create(store), 0
    while calls <= 0:  # Until a visit has fewer commits than it is allowed.
        ids, done = range(2 * done + 1, 2 * done + 3), done + 1
        write(store, session, ids, [crossing(n, 0) for n in ids], ids)
        wait(monkeypatch, 3601)
        calls = done
        try:
            store.archiver.visit(KEY)
        except KeyboardInterrupt:
            calls = 0
        every = list(range(1, 2 * done + 1))
        assert frames_kept(store, session) == every
        assert [event["id"] for event in store.events.during(session, 0, 1)] == every
        assert [row["id"] for row in store.tracks.page(session, 0, 99)] == every
        assert counted(store, session) == {(0, None): 2 * done}
    calls = 0
    wait(monkeypatch, DAY + 1)
    store.files.empty_trash()
    assert done > 8
    assert len(files(tmp_path)) == state.zcard(KEY.keys.segments) + 2


def test_of_two_archivers_one_wins_and_the_other_leaves_no_file(store, tmp_path):
    write(store, session := create(store), range(10))
    winner, loser = store.archive.begin(session), store.archive.begin(session)
    for transaction in (winner, loser):
        store.results.archive_oldest(transaction, session)
    winner.commit()
    with pytest.raises(Conflict):
        loser.commit()
    assert (frames_kept(store, session), len(files(tmp_path))) == (list(range(10)), 1)


def test_a_full_redis_is_relieved_by_the_archiver(store, state):
    write(store, session := create(store), range(10), [crossing(1, 0)])
    state.config_set("maxmemory", 1)
    try:
        store.archiver.visit(KEY)
    finally:
        state.config_set("maxmemory", 0)
    assert (state.xlen(KEY.keys.results), store.counts.count_recent(session)) == (1, 0)


def test_nothing_is_archived_where_an_api_could_not_read_it(store_with, state, tmp_path):
    worker, near, far = (store_with(data_dir=tmp_path / name) for name in ("one", "one", "other"))
    for store in (worker, near, far):
        store.files._is_known_shared = False  # As with a Redis on another machine.
    session, lengths = create(worker), []
    for number, api in enumerate((None, near, far)):
        write(worker, session, range(10 * number, 10 * number + 10))
        if api:
            api.files.register_reader()
        worker.archiver.visit(KEY)
        lengths.append(state.xlen(KEY.keys.results))
    assert lengths == [10, 1, 11]
