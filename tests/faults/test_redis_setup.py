"""A Redis that answers but will not do, and one that fails over."""

import pytest
import redis

from service.launcher.redis_server import RedisServer, find_server
from service.problems import REDIS_PERMISSIONS
from service.settings import ServiceSettings
from tests.api.support import BOXES, Api, ok, refused, until_answered, video
from tests.docs import ROOT
from tests.servers import is_listening, usable_port, wait_for


def user_of(server, *rules, password="hunter2"):
    with redis.from_url(server.url) as client:
        client.execute_command("ACL", "SETUSER", "ann", "on", ">hunter2", *rules)
    return server.url.replace("unix://", f"unix://ann:{password}@")


def sentinel(stack):
    port, path = usable_port(), stack.folder / "sentinel.conf"
    path.write_text(f"bind 127.0.0.1\nport {port}\n")
    process = stack.start("sentinel", find_server(), path, "--sentinel")
    stack.wait_for(process, lambda: is_listening(port))
    return f"redis://127.0.0.1:{port}"


def cluster_node(stack):
    options = f"--bind 127.0.0.1 --cluster-enabled yes --port {usable_port()} --cluster-port"
    options = [*options.split(), str(usable_port())]
    node = RedisServer(stack.group, "node", find_server(), options=options)
    node.wait_until_ready()
    node.ask("CLUSTER ADDSLOTSRANGE 0 16383")
    return f"redis://127.0.0.1:{options[5]}"


@pytest.mark.parametrize(
    ("variable", "make_url", "cause"),
    [
        ("REDIS", lambda stack: user_of(stack.state, "~*", "+@all", "-info"), "'info'"),
        ("REDIS", lambda stack: user_of(stack.state, password="hunter3"), "password"),
        ("REDIS", sentinel, "Sentinel"),
        ("QUEUE", lambda stack: user_of(stack.queue, "~*", "+@all", "resetchannels"), "channel"),
        ("QUEUE", cluster_node, "single server"),
    ],
)
def test_the_cause_is_named_in_the_answer_and_the_log(stack, variable, make_url, cause):
    server = stack.api(env={f"KEEPSIGHT_{variable}_URL": make_url(stack)})
    with Api(server.url) as api:
        assert cause in refused(api.get("/readyz"), 503, "redis_misconfigured")["detail"]
    assert cause in stack.log("api")
    assert "hunter" not in stack.log("api")


@pytest.mark.parametrize(
    ("url", "cause"),
    [("redis+sentinel://:hunter2@a/main", "Sentinel"), ("redis://:hunter2/3@a", "percent-encode")],
)
def test_an_address_of_another_kind_is_refused_without_being_shown(url, cause):
    with pytest.raises(ValueError, match=cause) as error:
        ServiceSettings(queue_url=url)
    assert "hunter2" not in str(error.value)


def test_the_documented_user_works_and_outlasts_a_failover_of_the_queue(stack):
    assert REDIS_PERMISSIONS in (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
    rules = REDIS_PERMISSIONS.split()
    successor = RedisServer(stack.group, "successor", find_server())
    successor.wait_until_ready()
    address = stack.group.folder / "primary.sock"  # Stands for a name that follows the primary.
    address.symlink_to(stack.queue.socket)
    user_of(successor, *rules)
    stack.env["KEEPSIGHT_REDIS_URL"] = user_of(stack.state, *rules)
    stack.env["KEEPSIGHT_QUEUE_URL"] = user_of(stack.queue, *rules).replace("queue.", "primary.")
    stack.worker()
    server = stack.api()
    stack.wait_until_ready(server)
    with Api(server.url) as api:
        session = api.session()
        ok(session.scene_frame(0))

        address.unlink()
        address.symlink_to(successor.socket)
        assert stack.queue.ask(f"REPLICAOF 127.0.0.1 {usable_port()}") == "+OK"

        assert ok(until_answered(lambda: session.scene_frame(1)))["frame"] == 1
        assert api.finished(ok(session.upload(video(3), box=BOXES), 202))["status"] == "done"
        ok(api.delete(session.path), 204)
    wait_for(lambda: "queue's Redis" in stack.log("api"))
    assert "permission" not in stack.log("api") + stack.log("worker")
