"""On a Redis Cluster with S3, what is erased is left nowhere, even after a kill in a commit."""

import re
import sys
import time

import numpy as np
import pytest
import redis

from service.client import Box, Client, Detection
from service.store.journal import Journal
from tests.faults.test_cluster import start_cluster
from tests.faults.test_s3 import start_s3
from tests.people.stage import walk
from tests.people.test_service import camera, people_in, send
from tests.servers import Stack, wait_for


@pytest.fixture(scope="module")
def site(tmp_path_factory, shared):
    with Stack(tmp_path_factory.mktemp("erasure")) as stack:
        stack.bucket, s3_env = start_s3(stack)
        stack.nodes, cluster_url = start_cluster(stack)
        stack.mark = stack.folder / "kill"
        stack.env |= s3_env | {
            "KEEPSIGHT_REDIS_URL": cluster_url,
            "KEEPSIGHT_MODEL_DIR": str(shared / "models"),
            "KILL_MARK": str(stack.mark),
        }
        command = sys.executable, "-m", "tests.people.dying_worker"
        stack.workers = [stack.start(f"worker-{n}", *command, env=stack.env) for n in range(2)]
        stack.memory = stack.enter_context(redis.Redis.from_url(stack.queue.url))
        api = stack.api()
        stack.wait_until_ready(api)
        stack.client = stack.enter_context(Client(api.url))
        yield stack


def pictures(site):
    return re.findall(r"<Key>([^<]*/pictures/[^<]*)", site.bucket.get("/clips").text)


def signatures(site):
    """The tracks whose signature is in either Redis, as a visit or in any version of a state."""
    names = [n for key in site.memory.keys("*:appearance:*") for n in site.memory.hkeys(key)]
    for node in site.nodes:
        names += [name for key in node.keys("*:state:*") for name in node.hkeys(key)]
        names += [b"signatures/" + n for key in node.keys("*:visits:*") for n in node.hkeys(key)]
        for key in node.keys("*:journal:*"):
            names += map(str.encode, Journal(node.lrange(key, 0, -1)).changes)
    return set(map(int, re.findall(rb"(?:signatures|figures)/(\d+)", b" ".join(names))))


def keys(site, pattern):
    return [(node, key) for node in site.nodes for key in node.keys(pattern)]


def test_a_kill_in_a_commit_changes_nobody_and_deletes_leave_nothing(site, walkers):
    ann, bob, _ = walkers
    door = camera(site.client, walk(ann), lines=[])
    site.mark.touch()
    send(door, walk(bob, ann, gap=0))
    assert sum(worker.exit_code is not None for worker in site.workers) == 1
    first, other, again = people_in(door)
    assert first == again != other
    assert (signatures(site), len(pictures(site))) == ({1, 2, 3}, 4)

    ((node, trash),) = keys(site, "*:trash")
    ((orphan, due),) = node.zrange(trash, 0, -1, withscores=True)
    assert due < time.time() + 61
    node.zadd(trash, {orphan: 0})
    wait_for(lambda: len(pictures(site)) == 3)

    site.client.person(first).rename("Ann")
    site.client.person(first).forget()
    send(door, list(walk(bob, ann, frames=14, gap=0))[10:])
    assert (signatures(site), len(pictures(site)), keys(site, "*:names:*")) == ({2}, 1, [])
    assert door.track_picture(2).startswith(b"\xff\xd8")
    door.delete()
    assert (signatures(site), pictures(site)) == (set(), [])


def test_expiry_leaves_nothing_of_ended_or_current_tracks(site, walkers):
    door = camera(site.client, walk(walkers[0]), walk(walkers[1], gap=0))
    assert signatures(site) == {1, 2}
    assert len(pictures(site)) > 2
    door.configure(remember=0.5)
    wait_for(lambda: not (signatures(site) or pictures(site) or keys(site, "*:event-pictures:*")))
    door.delete()


def test_hundreds_of_tracks_get_pictures_a_few_at_a_time(site):
    image = np.random.default_rng(0).integers(0, 256, (60, 160, 3), np.uint8).repeat(8, 0)
    boxes = [Box(10 + 42 * (n % 30), 4 + 47 * (n // 30), 16, 40) for n in range(300)]
    found = [Detection(box, 0.95, "person") for box in boxes]
    crowd = camera(site.client, [(image.repeat(8, 1), found)] * 3, lines=[])
    assert len(signatures(site)) == 300
    assert 8 <= len(pictures(site)) <= 24
    crowd.delete()
    assert (signatures(site), pictures(site)) == (set(), [])
