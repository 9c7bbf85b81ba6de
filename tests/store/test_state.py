import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from redis.exceptions import OutOfMemoryError

from service.store.history import Tally
from service.store.jobs import Job, job_id_for, video_in
from service.store.keys import SessionKey
from service.store.sessions import RECEIPTS
from service.store.transaction import Conflict, Transaction
from service.store_errors import GoneError

KEY = SessionKey("ann", "door")
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def create(store, key=KEY, ttl=None):
    return store.sessions.create(key, {"ttl": ttl})[0]


def begin(store, session):
    transaction = Transaction(store.database, session.key.shard)
    session.expect_same(transaction, "version")
    session.touch(transaction)
    return transaction


def add_job(store, session):
    job_id = job_id_for(session.key, session.incarnation, None)
    folder = f"{session.incarnation}/{job_id}"
    store.files.reserve(session.key.shard, folder)
    store.files.write(video_in(folder), b"film")
    job = Job(job_id, session.key.owner, session.key.id, folder, "", [], *[None] * 3, False, None)
    return store.jobs.create(job, store.sessions, session.incarnation)


def files(folder):
    return [path for path in Path(folder).rglob("*") if path.is_file()]


def wait(monkeypatch, seconds):
    later = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: later)


@given(st.text(), st.text(), st.text(), st.text())
def test_a_key_is_of_one_owner_and_stays_in_its_shard(owner, name, other_owner, other_name):
    key, other = SessionKey(owner, name), SessionKey(other_owner, other_name)
    assert SessionKey.parse(key.name) == key
    assert (key == other) == bool(set(key.keys) & set(other.keys))
    assert all(each.count("{") == each.count("}") == 1 and " " not in each for each in key.keys)


def test_a_stale_commit_writes_nothing(store):
    create(store)
    first, second = store.sessions.load(KEY), store.sessions.load(KEY)
    winner, loser = begin(store, first.session), begin(store, second.session)
    first.write_parts(winner, {"a": b"1"})
    second.write_parts(loser, {"a": b"2", "b": b"2"})
    winner.commit()
    with pytest.raises(Conflict):
        loser.commit()
    assert store.sessions.load(KEY).parts == {"a": b"1"}


def test_a_commit_does_not_reach_a_later_session_of_its_name(store):
    transaction = begin(store, create(store))
    store.sessions.delete(KEY)
    create(store)
    with pytest.raises(Conflict):
        transaction.commit()


@reusing_fixtures
@given(st.lists(st.dictionaries(st.sampled_from("abcd"), st.binary(max_size=4)), max_size=4))
def test_the_stored_parts_are_the_last_ones_written(store, versions):
    create(store)
    loaded = store.sessions.load(KEY)
    for parts in versions:
        transaction = begin(store, loaded.session)
        loaded.write_parts(transaction, parts)
        transaction.commit()
        assert store.sessions.load(KEY).parts == parts


def test_only_changed_parts_are_sent_however_many_there_are(store, state):
    create(store)
    loaded, parts = store.sessions.load(KEY), {str(n): bytes(100) for n in range(9000)}
    for version in (parts, parts | {"7": b"new"}):
        before = state.info("stats")["total_net_input_bytes"]
        transaction = begin(store, loaded.session)
        loaded.write_parts(transaction, version)
        transaction.commit()
    assert state.info("stats")["total_net_input_bytes"] - before < 1000
    assert store.sessions.load(KEY).parts == version


def test_the_latest_receipts_are_kept(store):
    create(store)
    loaded = store.sessions.load(KEY)
    transaction = begin(store, loaded.session)
    for number in range(RECEIPTS + 1):
        loaded.write_receipt(transaction, f"r{number}", "digest", b"an outcome")
    transaction.commit()
    for each in (loaded, store.sessions.load(KEY)):
        assert (each.find_receipt("r0"), each.find_receipt("r1")) == (
            None,
            ("digest", b"an outcome"),
        )


def test_a_full_redis_refuses_a_whole_commit_and_still_deletes(store, state):
    session = create(store)
    before = store.sessions.read(KEY)
    state.config_set("maxmemory", 1)
    try:
        with pytest.raises(OutOfMemoryError):
            begin(store, session).commit()
        assert store.sessions.read(KEY) == before
        store.sessions.delete(KEY)
    finally:
        state.config_set("maxmemory", 0)
    assert state.keys() == []


def test_a_commit_outlives_a_kill_and_the_next_call_reconnects(store, servers):
    session = create(store)
    begin(store, session).commit()
    servers.state.process.kill()
    servers.state.process.start()
    servers.state.wait_until_ready()
    assert store.sessions.read(KEY).version == session.version
    begin(store, session).commit()


def test_a_window_of_results_knows_a_skipped_frame_from_a_dropped_one(store):
    session = create(store)
    for frame in (0, 5, 10, 15):
        transaction = begin(store, session)
        store.history.write_result(transaction, session, frame, "digest", b"%d" % frame)
        session.update(transaction, last_live_frame=frame)
        transaction.commit()
    assert list(store.history.results(KEY, 1, 10, False)) == [(5, b"5"), (10, b"10")]
    assert store.history.find_result(KEY, 10) == ("digest", b"10")
    assert store.history.find_result(KEY, 9) is None
    with pytest.raises(GoneError, match="from=1 "):
        list(store.history.results(KEY, 0, 10, False))


def test_counts_by_minute_outlast_their_events(store):
    crossing = {"type": "line_crossed", "line": "door", "direction": "in", "label": None}
    events = [crossing | {"id": n + 1, "timestamp": 30.0 * n - 60} for n in range(1200)]
    transaction = begin(store, create(store))
    store.history.write_events(transaction, KEY, events)
    transaction.commit()
    assert list(store.history.events(KEY)) == events[-3:]
    tally = Tally("lines", "door", None, "in")
    expected = [(minute, tally, 2) for minute in range(-60, 35_000, 60)]
    assert list(store.history.minutes(KEY, -60, 35_000)) == expected


@reusing_fixtures
@given(st.lists(st.integers(1, 4), max_size=4), st.integers(-2, 17), st.integers(-2, 17))
def test_any_range_of_a_job_is_read_from_its_chunks(store, sizes, first, last):
    job = add_job(store, create(store))
    for size in sizes:
        stored, transaction = store.jobs.find(job.id), Transaction(store.database, KEY.shard)
        frames = range(job.frames_done, job.frames_done + size)
        store.jobs.write_chunk(transaction, job, [b"%d" % frame for frame in frames])
        job = store.jobs.write(transaction, stored, replace(job, frames_done=frames.stop)).job
        transaction.commit()
    expected = [(frame, b"%d" % frame) for frame in range(sum(sizes)) if first <= frame <= last]
    assert list(store.jobs.results(job, first, last)) == expected


def test_a_cancelled_job_takes_no_more_commits_and_the_next_is_first(store):
    session = create(store)
    first, second = add_job(store, session), add_job(store, session)
    transaction = Transaction(store.database, KEY.shard)
    store.jobs.write(transaction, store.jobs.find(first.id), first.with_status("done"))
    store.jobs.stop(first.id, "cancelled")
    with pytest.raises(Conflict):
        transaction.commit()
    assert (store.jobs.first_pending(KEY), store.jobs.busy_sessions()) == (second.id, [KEY])
    store.jobs.stop(second.id, "failed")
    assert store.jobs.busy_sessions() == []


def test_a_ttl_waits_for_jobs_and_then_leaves_nothing(store, state, tmp_path, monkeypatch):
    job = add_job(store, create(store, ttl=100))
    wait(monkeypatch, 101)
    store.sessions.expire()
    assert store.jobs.read(KEY.owner, job.id) == job
    store.jobs.stop(job.id, "cancelled")
    store.sessions.expire()
    store.files.write(f"{job.folder}/late", b"from a worker that had not noticed")
    wait(monkeypatch, 61)
    store.files.empty_trash()
    assert (state.keys(), files(tmp_path)) == ([], [])


def test_an_abandoned_upload_is_removed_and_an_accepted_one_is_not(store, tmp_path, monkeypatch):
    job = add_job(store, create(store))
    store.files.reserve(KEY.shard, "abandoned")
    store.files.write(video_in("abandoned"), b"half a film")
    store.files.empty_trash()
    assert len(files(tmp_path)) == 2
    wait(monkeypatch, 25 * 3600)
    store.files.empty_trash()
    assert files(tmp_path) == [tmp_path / "media" / video_in(job.folder)]
