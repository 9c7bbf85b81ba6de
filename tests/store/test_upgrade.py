"""A data folder of release 0.1.0 opens whole. `record_data_folder.py` says what is in it."""

import json
import tarfile
from hashlib import sha256
from pathlib import Path

import pytest
import redis

from service.media.images import encode_jpeg
from service.settings import ServiceSettings
from service.store import Store
from service.store.transaction import Transaction
from tests.api.support import LINE, ZONE, Api, Session, ok
from tests.media import samples
from tests.servers import Stack
from tests.store.record_data_folder import LONG_CLIP_FRAMES


def unpack(folder):
    """Puts `data/` in the folder, and returns what the release answered about it."""
    with tarfile.open(Path(__file__).with_name("data-0.1.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "answers.json").read_text())


def holds(answer, recorded):
    """Whether an answer has all that was recorded. Responses may grow, and messages change."""
    if isinstance(recorded, dict):
        names = recorded.keys() - {"detail"}
        return all(name in answer and holds(answer[name], recorded[name]) for name in names)
    if isinstance(recorded, list):
        return len(answer) == len(recorded) and all(map(holds, answer, recorded, strict=False))
    return answer == recorded


def values_in(text):
    lines = (line.removeprefix("data: ") for line in text.splitlines())
    return [json.loads(line) if line.startswith("{") else line for line in lines]


def check_reads(api, answers):
    for path, (status, text) in answers["reads"].items():
        answer = api.get(path)
        assert answer.status_code == status, (path, answer.text)
        assert holds(values_in(answer.text), values_in(text)), (path, answer.text, text)
    for path, digest in answers["videos"].items():
        assert sha256(api.get(path).content).hexdigest() == digest


@pytest.fixture
def old(tmp_path):
    answers = unpack(tmp_path)
    with Stack(tmp_path) as stack:
        yield stack, answers


def test_a_migration_that_is_killed_at_any_step_loses_nothing(old, monkeypatch):
    stack, answers = old
    urls = {"redis_url": stack.state.url, "queue_url": stack.queue.url}
    store, commit = Store(ServiceSettings(**urls, data_dir=stack.data_dir)), Transaction.commit
    state = stack.enter_context(redis.from_url(stack.state.url))

    def commit_and_die(transaction):
        commit(transaction)
        stack.state.process.kill()
        stack.state.process.start()
        stack.state.wait_until_ready()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "commit", commit_and_die)
        records = state.keys("*:session:*")
        for migrated in range(len(records)):
            assert [state.hget(record, "format") for record in records].count(b"2") == migrated
            with pytest.raises(KeyboardInterrupt):
                store.sessions.migrate_all()

    # The power fails while the last commit is being written.
    stack.state.process.kill()
    [log] = stack.data_dir.rglob("*.incr.aof")
    log.write_bytes(log.read_bytes()[:-100])
    stack.state.process.start()
    stack.state.wait_until_ready()
    assert [state.hget(record, "format") for record in records].count(b"1") == 1

    store.sessions.migrate_all()
    store.archiver.run()
    assert {state.xlen(key) for key in state.keys("*:results:*")} == {1}
    assert not state.keys("*:tallies:*") + state.keys("*:minutes:*") + state.keys("*:ended:*")
    check_reads(stack.enter_context(Api(stack.api().url)), answers)


def test_all_that_could_be_read_still_can_and_every_session_carries_on(old):
    stack, answers = old
    process = stack.api()
    api = stack.enter_context(Api(process.url))
    check_reads(api, answers)
    stack.worker()
    stack.wait_until_ready(process)

    door = Session(api, "door")
    settings = {"lines": [LINE], "zones": [ZONE], "forget_after": 1, "ttl": 10**10}
    before = ok(api.post("/v1/sessions", json={"id": "door", **settings}))
    for repeat in answers["repeats"]:
        assert holds(ok(door.frame(repeat["body"], key=repeat["key"])), repeat["answer"])
    assert door.walk(90_100)[-1]["tracks"][0]["id"] == before["tracks"][0]["id"] + 1
    after = ok(door.get("/counts", interval="day"))
    assert after["lines"]["door"]["labels"] == {"person": {"in": 4, "out": 0}}
    assert [day["lines"]["door"]["in"] for day in after["periods"]] == [2, 2]

    [track] = ok(Session(api, "drawn é").frame(encode_jpeg(samples.picture(6)), frame=6))["tracks"]
    assert (track["id"], track["status"]) == (1, "tracking")
    assert track["box"]["x"] == pytest.approx(14, abs=2)
    assert (
        ok(Session(api, "motion").frame(encode_jpeg(samples.picture(0)), frame=3))["tracks"] == []
    )

    running, queued = map(api.finished, ok(Session(api, "halfway").get("/jobs"))["items"])
    results = api.job_results(running)
    earlier = values_in(answers["reads"][f"/v1/jobs/{running['id']}/results"][1])
    assert 0 < len(earlier) < LONG_CLIP_FRAMES
    assert holds(results[: len(earlier)], earlier)
    assert [result["frame"] for result in results] == list(range(LONG_CLIP_FRAMES))
    assert {(t["id"], t["status"]) for r in results[:60] for t in r["tracks"]} == {(1, "tracking")}
    assert (queued["status"], queued["first_frame"]) == ("done", LONG_CLIP_FRAMES)
