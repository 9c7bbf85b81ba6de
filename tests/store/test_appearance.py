"""Appearance parts: in the memory-only Redis with every commit, and durable at checkpoints."""

import random
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from redis.exceptions import OutOfMemoryError

from service.store.keys import SessionKey
from service.store.state import CHECKPOINT_SECONDS, IDLE_CHECKPOINT_SECONDS
from service.store.transaction import LARGE_HASH_BYTES, Conflict
from tests.store.test_state import KEY, begin, create, reusing_fixtures, wait


def parts(number):
    return {"session": b"%d" % number, "models/1/a": b"a%d" % number, "models/1/b": b"b"}


def commit(store, loaded, version):
    transaction = begin(store, loaded.session)
    loaded.write_parts(transaction, version)
    transaction.commit()


@pytest.fixture
def loaded(store):
    """A session whose version 0 is a checkpoint, and whose version 1 is not."""
    create(store)
    loaded = store.states.load(KEY)
    for number in (0, 1):
        commit(store, loaded, parts(number))
    return loaded


STEPS = st.tuples(
    st.sampled_from(["commit", "checkpoint", "die before", "die after", "freeze", "wake", "sweep"]),
    st.dictionaries(
        st.sampled_from(["session", "models/a", "models/b"]), st.sampled_from([b"1", b"2"])
    ),
)


@reusing_fixtures
@given(st.lists(STEPS, min_size=5, max_size=15))
def test_the_last_commit_is_read_whole_wherever_workers_die_or_freeze(store, state, steps):
    state.flushall()
    create(store)
    loaded, frozen, committed = store.states.load(KEY), [], {}
    for step, version in steps:
        if step == "sweep":
            store.states.checkpoint_all()
            loaded = store.states.load(KEY)
        elif step == "freeze":
            frozen.append(store.states.load(KEY))
        elif step == "wake":
            with suppress(Conflict, IndexError):
                commit(store, frozen.pop(0), version)
                committed, loaded = version, store.states.load(KEY)
        else:
            transaction = begin(store, loaded.session)
            loaded.write_parts(transaction, version, checkpoint=step == "checkpoint")
            if step == "die after":
                transaction.on_commit.clear()
            if step != "die before":
                transaction.commit()
                committed = version
            if step.startswith("die"):
                loaded = store.states.load(KEY)
        latest = store.states.load(KEY)
        assert (latest.parts, latest.stale_appearance) == (committed, False)


def test_without_the_memory_redis_only_appearance_goes_back(store, memory, loaded):
    memory.flushall()
    store.states.checkpoint_all()
    survivor = store.states.load(KEY)
    assert (survivor.parts, survivor.stale_appearance) == (parts(0) | {"session": b"1"}, True)
    commit(store, survivor, parts(2))
    memory.flushall()
    healed = store.states.load(KEY)
    assert (healed.parts, healed.stale_appearance) == (parts(2), False)


@pytest.mark.parametrize("is_idle", [False, True])
def test_appearance_is_durable_within_ten_seconds(store, memory, loaded, monkeypatch, is_idle):
    store.states.checkpoint_idle()
    assert memory.keys()
    if is_idle:
        wait(monkeypatch, IDLE_CHECKPOINT_SECONDS)
        store.states.checkpoint_idle()
    else:
        wait(monkeypatch, CHECKPOINT_SECONDS)
        commit(store, loaded, parts(1))
    assert CHECKPOINT_SECONDS < IDLE_CHECKPOINT_SECONDS <= 9
    assert (memory.keys(), store.states.load(KEY).parts) == ([], parts(1))


def test_memory_holds_two_versions_whatever_is_refused_and_none_after_a_delete(
    store, state, memory, loaded
):
    [key] = memory.keys()
    for number in range(2, 9):
        commit(store, loaded, parts(number))
    assert memory.hlen(key) == 4  # Of each, the manifest and the one part that has changed.
    commit(store, store.states.load(KEY), parts(9))
    assert memory.hlen(key) == 4
    loaded = store.states.load(KEY)
    state.config_set("maxmemory", 1)
    try:
        with pytest.raises(OutOfMemoryError):
            commit(store, loaded, parts(10))
    finally:
        state.config_set("maxmemory", 0)
    assert memory.hlen(key) == 2
    store.sessions.delete(KEY)
    assert memory.keys() == []


def test_a_full_memory_redis_makes_a_checkpoint(store, memory, loaded):
    memory.config_set("maxmemory", 1)
    try:
        commit(store, loaded, parts(2))
    finally:
        memory.config_set("maxmemory", 0)
    assert (memory.keys(), store.states.load(KEY).parts) == ([], parts(2))


def test_sessions_that_start_together_come_to_make_their_checkpoints_apart(store, monkeypatch):
    states = [store.states.load(create(store, SessionKey("ann", f"{n}")).key) for n in range(12)]
    times = [set() for _ in states]
    for step in range(60):
        monkeypatch.setattr(time, "time", lambda step=step: 1.8e9 + step / 2)
        for one, made in zip(states, times, strict=True):
            commit(store, one, parts(step))
            made.add(one.session.checkpoint_at)
            assert time.time() - one.session.checkpoint_at < CHECKPOINT_SECONDS
    assert len({max(made) for made in times}) >= 3
    assert max(map(len, times)) <= 5


@pytest.mark.parametrize("ending", ["commit", "conflict", "expiry"])
def test_a_very_large_checkpoint_is_whole_or_absent(store, state, loaded, ending):
    size = LARGE_HASH_BYTES // 2000 + 1
    large = {f"models/{n}/a": random.Random(n).randbytes(size) for n in range(2000)}
    large["session"] = b"large"
    transaction = begin(store, loaded.session)
    loaded.write_parts(transaction, large, checkpoint=True)
    [staged] = state.keys("*staged*")
    assert state.ttl(staged) > 0
    if ending == "conflict":
        commit(store, store.states.load(KEY), parts(1))
    elif ending == "expiry":
        state.delete(staged)
    with suppress(Conflict):
        transaction.commit()
    assert store.states.load(KEY).parts == (large if ending == "commit" else parts(1))
    assert (state.keys("*staged*"), state.ttl(KEY.keys.state)) == ([], -1)
