import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
import redis

from service.queue.broker import Broker, Load
from service.queue.queues import FRAMES
from service.queue.receiver import Receiver
from service.settings import ServiceSettings
from service.worker import jobs

QUEUE = replace(FRAMES, lease_seconds=1000, affinity_seconds=1000, patience_seconds=0)
PATIENT = replace(QUEUE, patience_seconds=100)


@pytest.fixture
def client(servers):
    with redis.from_url(servers.queue.url) as plain:
        plain.flushall()
        yield plain


@pytest.fixture
def broker(servers, client):
    return Broker(servers.queue.url)


def let_pass(client, seconds, times="leases"):
    """Age every lease, or every member of another sorted set."""
    for member in client.zrange(QUEUE.key + times, 0, -1):
        client.zincrby(QUEUE.key + times, -seconds * 1e6, member)


def test_groups_are_served_round_robin_and_each_is_served_in_order(broker):
    for request in ("a1", "a2", "a3", "b1", "a1", "c1"):
        broker.submit(QUEUE, request[0], request)
    assert broker.count_waiting(QUEUE) == 3
    worker, served = Receiver(broker, QUEUE), []
    delivery = worker.take()
    while delivery:
        served.append((delivery.id, delivery.warm))
        delivery = worker.finish(delivery)
    assert served == [("a1", False), ("b1", False), ("c1", False), ("a2", True), ("a3", True)]


def test_a_group_is_held_by_one_worker_and_goes_back_to_it(broker):
    first, second = Receiver(broker, QUEUE), Receiver(broker, QUEUE)
    broker.submit(QUEUE, "a", "a1")
    broker.submit(QUEUE, "a", "a2")
    delivery = first.take()
    assert second.take() is None
    assert first.finish(first.finish(delivery)) is None
    broker.submit(QUEUE, "a", "a3")
    assert first.wait().id == "a3"


@pytest.mark.parametrize("waits_long", [None, "ready", "idle"])
def test_a_group_waits_for_its_busy_worker_but_not_for_long(broker, client, waits_long):
    home, other = Receiver(broker, PATIENT), Receiver(broker, PATIENT)
    broker.submit(PATIENT, "a", "a1")
    broker.submit(PATIENT, "b", "b1")
    busy_with = home.finish(home.take())
    assert other.take() is None
    broker.submit(PATIENT, "a", "a2")
    assert other.take() is None
    if waits_long:
        let_pass(client, 101, waits_long)
    other.beat()
    delivery = other.wait() if waits_long else home.finish(busy_with)
    assert (delivery.id, delivery.warm) == ("a2", not waits_long)


def test_a_request_that_comes_just_as_a_worker_falls_idle_is_not_lost(broker, monkeypatch):
    worker, database = Receiver(broker, QUEUE), broker.database

    def interleaved(script, fetch):
        monkeypatch.undo()
        reply = database.call(*script)
        broker.submit(QUEUE, "a", "a1")
        return [reply, database.call(*fetch)]

    broker.measure(QUEUE)  # Loads the script.
    monkeypatch.setattr(database, "in_order", interleaved)
    assert worker.take() is None
    assert worker.wait().request == b""


def test_a_silent_workers_request_is_handed_on_and_it_cannot_finish_the_next(broker, client):
    sleeper, other = Receiver(broker, QUEUE), Receiver(broker, QUEUE)
    broker.submit(QUEUE, "a", "a1")
    broker.submit(QUEUE, "a", "a2")
    stale = sleeper.take()
    let_pass(client, 1001)
    other.beat()
    again = other.take()
    assert (again.id, again.deaths) == ("a1", 1)
    following = other.finish(again)
    assert (following.id, following.deaths) == ("a2", 0)
    assert not sleeper.is_wanted(stale)
    assert sleeper.finish(stale) is None
    assert other.is_wanted(following)


def test_workers_that_die_together_count_as_one_death(broker, client):
    for _ in range(4):
        Receiver(broker, QUEUE).take()
        let_pass(client, 50)
    broker.submit(QUEUE, "a", "a1")
    survivor = Receiver(broker, QUEUE)
    for seconds in (810, 50, 50, 50):
        let_pass(client, seconds)
        survivor.beat()
    assert survivor.take().deaths == 1


def test_deaths_add_up_although_the_client_gives_up_and_sends_it_again(broker, client):
    for attempt in range(3):
        worker = Receiver(broker, QUEUE)
        worker.beat()
        broker.submit(QUEUE, "a", f"{attempt}/poison")
        while (delivery := worker.take()).request is None:
            worker.finish(delivery)
        assert delivery.deaths == attempt
        client.delete(QUEUE.request(delivery.id))
        let_pass(client, 1001)


def test_a_worker_that_leaves_is_not_a_death(broker):
    leaver, other = Receiver(broker, QUEUE), Receiver(broker, QUEUE)
    broker.submit(QUEUE, "a", "a1")
    leaver.take()
    other.take()
    leaver.leave()
    assert other.wait().deaths == 0


@pytest.mark.parametrize("seed", range(6))
def test_whatever_workers_do_each_request_is_finished_once_and_in_order(broker, client, seed):
    chance, queue = random.Random(seed), (QUEUE, PATIENT)[seed % 2]
    hands = {Receiver(broker, queue): None for _ in range(3)}
    submitted, finished = [], []

    def finish(worker):
        if hands[worker]:
            finished.append(hands[worker].id)
        hands[worker] = worker.finish(hands[worker]) if hands[worker] else worker.take()

    for step in range(200):
        worker, action = chance.choice(list(hands)), chance.random()
        if action < 0.4:
            submitted.append(f"{chance.choice('abcd')}{step}")
            broker.submit(queue, submitted[-1][0], submitted[-1])
        elif action < 0.8:
            finish(worker)
        elif action < 0.95 and hands[worker]:
            hands[worker] = worker.requeue()
        elif action >= 0.95:
            let_pass(client, 1001)
            hands = {Receiver(broker, queue): None for _ in range(3)}
            next(iter(hands)).beat()
        held = [delivery.group for delivery in hands.values() if delivery]
        assert len(held) == len(set(held))
    for worker in list(hands) * len(submitted):
        finish(worker)
    assert sorted(finished, key=lambda name: name[0]) == sorted(submitted, key=lambda name: name[0])
    assert broker.measure(QUEUE) == Load(requests=0, groups=0, workers=3, busy_workers=0)
    assert client.keys("*:request:*") + client.keys("*:inbox:*") == []


@pytest.mark.parametrize("niceness, pauses", [(10, [False, False, True]), (0, [False] * 3)])
def test_a_job_pauses_only_while_several_cameras_wait(broker, monkeypatch, niceness, pauses):
    naps = []
    monkeypatch.setattr(jobs, "time", SimpleNamespace(sleep=naps.append))
    handler = jobs.JobHandler(ServiceSettings(job_niceness=niceness), None, broker, None)
    for request in "a1", "a2", "b1":
        broker.submit(FRAMES, request[0], request)
        handler._give_way()
    assert [seconds > 0.01 for seconds in naps] == pauses
