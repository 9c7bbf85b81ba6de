"""Two APIs and two workers on a Redis Cluster, with media in S3 and no sticky routing."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import redis

from service.launcher.launch import usable_port
from service.launcher.redis_server import RedisServer, find_server
from service.store.keys import SHARDS
from tests.api.support import (
    BOXES,
    LINE,
    Api,
    Session,
    library_job_results,
    library_results,
    lines,
    ok,
    server_events,
    until_answered,
    video,
)
from tests.faults.test_s3 import start_s3
from tests.servers import wait_for

SLOTS = (0, 5460), (5461, 10922), (10923, 16383)


def start_cluster(stack):
    """A client of each of three nodes."""
    nodes, buses = [], []
    for number, slots in enumerate(SLOTS):
        port, bus = usable_port(), usable_port()
        options = ["--bind", "127.0.0.1", "--port", port, "--cluster-port", bus]
        options += ["--cluster-enabled", "yes"]
        name, folder = f"node-{number}", stack.folder / f"node-{number}"
        RedisServer(
            stack.group, name, find_server(), folder, list(map(str, options))
        ).wait_until_ready()
        node = stack.enter_context(redis.Redis("127.0.0.1", port, protocol=2))
        node.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
        for address in buses:
            node.execute_command("CLUSTER", "MEET", "127.0.0.1", *address)
        nodes.append(node)
        buses.append((port, bus))
    # A node refuses commands until it has heard, by gossip, of all the others' slots.
    wait_for(lambda: all(node.cluster("info")["cluster_state"] == "ok" for node in nodes))
    return nodes, f"redis://127.0.0.1:{buses[0][0]}"


def test_any_api_and_any_worker_serve_any_session(stack):
    bucket, s3_env = start_s3(stack)
    nodes, cluster_url = start_cluster(stack)
    stack.env |= s3_env | {
        "KEEPSIGHT_REDIS_URL": cluster_url,
        "KEEPSIGHT_JOB_NICENESS": "0",
        "KEEPSIGHT_JOB_COMMIT_SECONDS": "0.05",
    }
    workers = [stack.worker(f"worker-{number}") for number in range(2)]
    servers = [stack.api(f"api-{number}") for number in range(2)]
    apis = [stack.enter_context(Api(server.url)) for server in servers]
    for api in apis:
        stack.wait_for(workers[0], lambda api=api: api.get("/readyz").json().get("workers") == 2)

    ids = [apis[0].session(id=f"camera-{number}", lines=[LINE]).id for number in range(8)]
    assert all(node.keys("*:session:*") for node in nodes)
    assert [item["id"] for item in ok(apis[1].get("/v1/sessions"))["items"]] == ids
    for frame in range(5):
        for session_id in ids:
            reply = Session(apis[frame % 2], session_id).scene_frame(frame)
            assert ok(reply) == library_results(30)[frame]
    assert lines(Session(apis[1], ids[0]).get("/results")) == library_results(30)[:5]
    assert (
        len(list(server_events(Session(apis[1], ids[1]).get("/events", follow=False).iter_lines())))
        == 3
    )

    session = apis[0].session(lines=[LINE])
    job = ok(session.upload(video(60), box=BOXES), 202)
    assert apis[1].job_results(apis[1].finished(job)) == library_job_results(60)
    drawn = apis[1].get(f"/v1/jobs/{job['id']}/video", headers={"Range": "bytes=4-7"})
    assert drawn.content == b"ftyp"
    assert "/video</Key>" in bucket.get("/clips").text
    assert not list(stack.data_dir.rglob("video"))
    ok(apis[1].delete(session.path), 204)
    assert "<Key>" not in bucket.get("/clips").text

    check_resharding(apis[0], nodes)


def check_resharding(api, nodes):
    """Sessions are made and fed while the slots that hold them move to another node, key by key."""
    stop = Event()

    def camera():
        runs = []
        while not stop.is_set():
            session = api.session_through_outages(lines=[LINE])
            sends = (partial(session.scene_frame, frame) for frame in range(4))
            runs.append((session, [ok(until_answered(send)) for send in sends]))
        return runs

    with ThreadPoolExecutor() as pool:
        cameras = [pool.submit(camera) for _ in range(3)]
        try:
            for shard in SHARDS:
                move_slot(nodes, nodes[0].cluster("keyslot", shard.trash))
        finally:
            stop.set()
        runs = [run for each in cameras for run in each.result()]
    listed = {item["id"] for item in ok(api.get("/v1/sessions?limit=10000"))["items"]}
    assert runs
    for session, replies in runs:
        assert session.id in listed
        assert replies == lines(session.get("/results")) == library_results(30)[:4]


def move_slot(nodes, slot):
    """The steps of `redis-cli --cluster reshard`, with pauses in which requests come."""
    place = next(n for n, (first, last) in enumerate(SLOTS) if first <= slot <= last)
    source, target = nodes[place], nodes[place - 1]
    source_id, target_id = (node.execute_command("CLUSTER", "MYID") for node in (source, target))
    target.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    port = target.get_connection_kwargs()["port"]
    while keys := source.execute_command("CLUSTER", "GETKEYSINSLOT", slot, 3):
        time.sleep(0.01)
        source.execute_command("MIGRATE", "127.0.0.1", port, "", 0, 10_000, "KEYS", *keys)
    for node in (target, source, nodes[place - 2]):
        node.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target_id)
