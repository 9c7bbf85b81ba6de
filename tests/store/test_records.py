"""Stored names, and releases that run side by side."""

import json
from dataclasses import fields

import pytest

from service.session_settings import SessionSettings, check_known
from service.store.jobs import Job
from service.store.records import FORMAT, JOB, SESSION
from service.store.sessions import Session
from service.store_errors import DamagedRecordError, NewerFormatError
from tests.api.support import ZONE
from tests.store.test_state import KEY, add_job, begin, create


def edit_job(state, job, change):
    record = json.loads(state.get(KEY.shard.job(job.id)))
    change(record)
    state.set(KEY.shard.job(job.id), json.dumps(record))


def test_every_field_has_a_stored_name():
    assert {each.name for each in fields(Session)} == {"key", *SESSION.names}
    assert {each.name for each in fields(Job)} == {"later_fields", *JOB.names}


@pytest.mark.parametrize(
    ("stored", "error"),
    [
        ({"format": FORMAT + 1, "novelty": 1}, NewerFormatError),
        ({"novelty": 1}, DamagedRecordError),
    ],
)
def test_a_later_format_or_an_unknown_name_is_refused(store, state, stored, error):
    job = add_job(store, create(store))
    state.hset(KEY.keys.session, mapping=stored)
    edit_job(state, job, lambda record: record.update(stored))
    for read in (lambda: store.sessions.read(KEY), lambda: store.jobs.find(job.id)):
        with pytest.raises(error, match=r"Upgrade|novelty"):
            read()


def test_a_missing_name_is_refused_even_if_its_field_has_a_default(store, state):
    job = add_job(store, create(store))
    state.hdel(KEY.keys.session, "last_frame")
    edit_job(state, job, lambda record: record.pop("first_frame"))
    for read in (lambda: store.sessions.read(KEY), lambda: store.jobs.find(job.id)):
        with pytest.raises(DamagedRecordError, match="st_frame"):
            read()


def test_an_optional_field_of_a_later_release_outlasts_our_writes(store, state):
    job = add_job(store, create(store))
    state.hset(KEY.keys.session, "+novelty", 1)
    edit_job(state, job, lambda record: record.update({"+novelty": 1}))
    begin(store, store.sessions.read(KEY)).commit()
    store.jobs.stop(job.id, "cancelled")
    assert state.hget(KEY.keys.session, "+novelty") == b"1"
    assert json.loads(state.get(KEY.shard.job(job.id)))["+novelty"] == 1


def test_settings_at_their_default_are_read_but_not_stored(store, state):
    """So a new setting neither changes an old session, nor stops an old process."""
    settings = SessionSettings(zones=[ZONE]).model_dump(mode="json")
    store.sessions.create(KEY, settings)
    stored = json.loads(state.hget(KEY.keys.session, "settings"))
    of_first_release = "engine engine_options fps forget_after detector zones lines ttl"
    assert (set(stored), stored["zones"]) == (set(of_first_release.split()), [ZONE])
    assert store.sessions.read(KEY).settings == settings


def test_a_setting_of_a_later_release_is_shown_but_not_ignored(store, state):
    create(store)
    state.hset(KEY.keys.session, "settings", json.dumps({"novelty": 1}))
    settings = store.sessions.read(KEY).settings
    assert (settings["novelty"], settings["ttl"]) == (1, None)
    with pytest.raises(NewerFormatError, match="novelty"):
        check_known(settings)
