import json
import random
import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from redis.exceptions import OutOfMemoryError

from service.store.jobs import Job, job_id_for, to_record, video_in
from service.store.keys import SessionKey
from service.store.records import SUMMARIES_PART
from service.store.state import RECEIPTS
from service.store.transaction import Conflict, Transaction
from service.store_errors import BusyError, NotFoundError, QuotaError

KEY = SessionKey("ann", "door")
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def create(store, key=KEY, ttl=None):
    return store.sessions.create(key, {"ttl": ttl})[0]


def begin(store, session):
    transaction = Transaction(store.database)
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
    step_clock(monkeypatch, seconds)
    steady = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: steady() + seconds)


def step_clock(monkeypatch, seconds):
    wall = time.time
    monkeypatch.setattr(time, "time", lambda: wall() + seconds)


@given(st.text(), st.text(), st.text(), st.text())
def test_a_key_is_of_one_owner_and_stays_in_its_shard(owner, name, other_owner, other_name):
    key, other = SessionKey(owner, name), SessionKey(other_owner, other_name)
    assert SessionKey.parse(key.name) == key
    assert (key == other) == bool(set(key.keys) & set(other.keys))
    assert all(each.count("{") == each.count("}") == 1 and " " not in each for each in key.keys)


def test_a_stale_commit_writes_nothing(store):
    create(store)
    first, second = store.states.load(KEY), store.states.load(KEY)
    winner, loser = begin(store, first.session), begin(store, second.session)
    first.write_parts(winner, {"a": b"1"})
    second.write_parts(loser, {"a": b"2", "b": b"2"})
    winner.commit()
    with pytest.raises(Conflict):
        loser.commit()
    assert store.states.load(KEY).parts == {"a": b"1"}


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
    loaded = store.states.load(KEY)
    for parts in versions:
        transaction = begin(store, loaded.session)
        loaded.write_parts(transaction, parts)
        transaction.commit()
        assert store.states.load(KEY).parts == parts


def test_the_journal_is_small_and_bounded_and_any_worker_continues_it(store, state):
    create(store)
    loaded, noise = store.states.load(KEY), random.Random(0).randbytes(1000)
    for number in range(120):
        rows = json.dumps([{"id": number // 70}]).encode()
        parts = {"a": noise + b"%d" % number, f"b{number // 7}": b"", SUMMARIES_PART: rows}
        transaction = begin(store, loaded.session)
        loaded.write_parts(transaction, parts)
        transaction.commit()
        latest = store.states.load(KEY)
        assert (latest.parts, store.states.summaries(KEY)) == (parts, json.loads(rows))
        loaded = latest if number % 3 else loaded
    assert sum(map(len, state.lrange(KEY.keys.journal, 0, -1))) < 3000


def test_only_changed_parts_are_sent_however_many_there_are(store, state):
    create(store)
    loaded, parts = store.states.load(KEY), {str(n): bytes(100) for n in range(9000)}
    for version in (parts, parts | {"7": b"new"}):
        before = state.info("stats")["total_net_input_bytes"]
        transaction = begin(store, loaded.session)
        loaded.write_parts(transaction, version)
        transaction.commit()
    assert state.info("stats")["total_net_input_bytes"] - before < 1000
    assert store.states.load(KEY).parts == version


def test_the_latest_receipts_are_kept(store):
    create(store)
    loaded = store.states.load(KEY)
    transaction = begin(store, loaded.session)
    for number in range(RECEIPTS + 1):
        loaded.write_receipt(transaction, f"r{number}", "digest", b"an outcome")
    transaction.commit()
    for each in (loaded, store.states.load(KEY)):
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
    assert state.keys() == [KEY.shard.trash.encode()]


def test_a_commit_outlives_a_kill_and_the_next_call_reconnects(store, servers):
    session = create(store)
    begin(store, session).commit()
    servers.state.process.kill()
    servers.state.process.start()
    servers.state.wait_until_ready()
    assert store.sessions.read(KEY).version == session.version
    begin(store, session).commit()


@reusing_fixtures
@given(st.lists(st.integers(1, 4), max_size=4), st.integers(-2, 17), st.integers(-2, 17))
def test_any_range_of_a_job_is_read_from_its_chunks(store, sizes, first, last):
    job = add_job(store, create(store))
    for size in sizes:
        stored, transaction = store.jobs.find(job.id), Transaction(store.database)
        frames = range(job.frames_done, job.frames_done + size)
        store.jobs.write_chunk(transaction, job, [b"%d" % frame for frame in frames])
        job = store.jobs.write(transaction, stored, replace(job, frames_done=frames.stop)).job
        transaction.commit()
    expected = [(frame, b"%d" % frame) for frame in range(sum(sizes)) if first <= frame <= last]
    assert list(store.jobs.results(job, first, last)) == expected


def test_a_cancelled_job_takes_no_more_commits_and_the_next_is_first(store):
    session = create(store)
    first, second = add_job(store, session), add_job(store, session)
    transaction = Transaction(store.database)
    store.jobs.write(transaction, store.jobs.find(first.id), first.with_status("done"))
    store.jobs.stop(first.id, "cancelled")
    with pytest.raises(Conflict):
        transaction.commit()
    assert (store.jobs.first_pending(KEY), store.jobs.busy_sessions()) == (second.id, [KEY])
    store.jobs.stop(second.id, "failed")
    assert store.jobs.busy_sessions() == []


def test_a_ttl_waits_for_jobs_and_then_leaves_nothing(store, state, tmp_path, monkeypatch):
    job = add_job(store, create(store, ttl=100))
    wait(monkeypatch, 41)
    store.expiry.run()
    wait(monkeypatch, 60)
    store.expiry.run()
    assert store.jobs.read(KEY.owner, job.id) == job
    store.jobs.stop(job.id, "cancelled")
    store.expiry.run()
    store.files.write(f"{job.folder}/late", b"from a worker that had not noticed")
    wait(monkeypatch, 61)
    store.files.empty_trash()
    assert (state.keys(), files(tmp_path)) == ([], [])


def test_a_step_of_the_clock_is_not_idle_time(store, monkeypatch):
    create(store, ttl=3600)
    step_clock(monkeypatch, 7200)
    for seconds in (0, 100, 3450):
        wait(monkeypatch, seconds)
        store.expiry.run()
        assert store.sessions.find(KEY)
    wait(monkeypatch, 61)
    store.expiry.run()
    assert store.sessions.find(KEY) is None


def test_a_new_process_gives_a_camera_a_minute_to_show_that_it_is_live(store, monkeypatch):
    live, idle = create(store, ttl=3600), create(store, SessionKey("ann", "idle"), ttl=3600)
    wait(monkeypatch, 7200)  # To a process that starts later, a step looks the same.
    store.expiry.run()
    begin(store, live).commit()
    wait(monkeypatch, 60)
    store.expiry.run()
    assert [store.sessions.find(each.key) is not None for each in (live, idle)] == [True, False]


@reusing_fixtures
@given(st.lists(st.none() | st.integers(0, 3), max_size=12), st.integers(0, 20), st.integers(0, 9))
def test_the_jobs_that_hold_a_range_of_frames_are_found(store, state, lengths, first, span):
    state.flushall()
    session, frame, expected = create(store), 0, []
    for length in lengths:  # None is a job that was cancelled before it started.
        job = add_job(store, session)
        ran = {} if length is None else {"first_frame": frame, "frames_done": length}
        store.jobs.change(job.id, lambda job, ran=ran: replace(job, status="cancelled", **ran))
        if length and frame <= first + span and frame + length > first:
            expected.append(job.id)
        frame += length or 0
    found = store.jobs.covering(store.sessions.read(KEY), first, first + span)
    assert [job.id for job in found if job.frames_done] == expected


def test_a_few_frames_among_many_jobs_cost_a_few_reads(store, state):
    job = replace(add_job(store, create(store)), status="done", frames_done=10)
    with state.pipeline() as many:
        for place in range(1, 5001):
            each = replace(job, id=f"{job.id[:28]}{place:04x}", first_frame=10 * place)
            many.set(KEY.shard.job(each.id), to_record(each)).zadd(KEY.keys.jobs, {each.id: place})
        many.zrem(KEY.keys.jobs, job.id).hset(KEY.keys.session, "jobs_made", 5000).execute()
    before = state.info("stats")["total_commands_processed"]
    found = store.jobs.covering(store.sessions.read(KEY), 31_008, 31_012)
    assert [job.first_frame for job in found] == [31_000, 31_010]
    assert state.info("stats")["total_commands_processed"] - before < 200


def test_a_hand_over_moves_everything_and_can_be_repeated_after_a_kill(store, state, monkeypatch):
    job = add_job(store, create(store, ttl=100))
    with pytest.raises(BusyError):
        store.hand_over.move(KEY, "bob")
    transaction = Transaction(store.database)
    store.jobs.write_chunk(transaction, job, [b"result"])
    store.jobs.write(
        transaction, store.jobs.find(job.id), replace(job, status="done", frames_done=1)
    )
    transaction.commit()
    commit = Transaction.commit

    def commit_and_die(transaction):
        commit(transaction)
        raise KeyboardInterrupt

    monkeypatch.setattr(Transaction, "commit", commit_and_die)
    while KEY in store.hand_over.sessions_by_owner().get("ann", ()):
        with pytest.raises(KeyboardInterrupt):
            store.hand_over.move(KEY, "bob")
    monkeypatch.undo()
    assert not state.keys("*ann*")
    assert [row["id"] for row in store.sessions.page("bob", None, 9)] == ["door"]
    assert list(store.jobs.results(store.jobs.read("bob", job.id), 0, 9)) == [(0, b"result")]
    with pytest.raises(NotFoundError):
        store.jobs.read("ann", job.id)
    create(store)
    with pytest.raises(QuotaError):
        store.hand_over.move(KEY, "bob")
    assert store.sessions.find(KEY)


def test_an_abandoned_upload_is_removed_and_an_accepted_one_is_not(store, tmp_path, monkeypatch):
    job = add_job(store, create(store))
    store.files.reserve(KEY.shard, "abandoned")
    store.files.write(video_in("abandoned"), b"half a film")
    store.files.empty_trash()
    assert len(files(tmp_path)) == 2
    wait(monkeypatch, 25 * 3600)
    store.files.empty_trash()
    assert files(tmp_path) == [tmp_path / "media" / video_in(job.folder)]
