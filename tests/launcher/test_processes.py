import signal
import subprocess
import sys
from pathlib import Path

import pytest
import redis

from service.launcher import processes as launcher
from service.launcher.errors import LaunchError
from service.launcher.redis_server import RedisServer, find_server
from tests.docs import ROOT
from tests.servers import all_gone, descendants, program, wait_for

PARENT = """
import time
from service.launcher.processes import ProcessGroup
group = ProcessGroup()
group.start("child", ["sh", "-c", "sleep 300 & sleep 300"])
print(group.folder, flush=True)
time.sleep(300)
"""


def test_children_grandchildren_and_folder_go_with_a_killed_parent(processes):
    parent = processes.start("parent", sys.executable, "-c", PARENT, env={"PYTHONPATH": str(ROOT)})
    folder = Path(processes.wait_for(parent, lambda: processes.log("parent").strip()))
    wait_for(lambda: sum(child.name() == "sleep" for child in descendants(parent)) == 2)
    family = descendants(parent)

    parent.kill()

    wait_for(lambda: all_gone(family))
    assert not folder.exists()


def test_stop_kills_a_process_that_does_not_drain(processes, monkeypatch):
    monkeypatch.setattr(launcher, "DRAIN_SECONDS", 0.2)
    polite = processes.start("polite", "sleep", 300)
    deaf = processes.start("deaf", "sh", "-c", "trap '' TERM; echo deaf; exec sleep 300")
    wait_for(lambda: processes.log("deaf"))

    launcher.stop([polite, deaf])

    assert (polite.exit_code, deaf.exit_code) == (-signal.SIGTERM, -signal.SIGKILL)


def test_state_survives_a_kill_and_the_queue_never_reaches_the_disk(stack):
    for server in (stack.state, stack.queue):
        with redis.Redis.from_url(server.url) as client:
            client.set("key", "value")
        server.process.kill()
        server.process.start()
        server.wait_until_ready()

    with redis.Redis.from_url(stack.state.url) as state:
        assert state.get("key") == b"value"
    with redis.Redis.from_url(stack.queue.url) as queue:
        assert queue.get("key") is None


def test_data_written_by_valkey_opens_in_redis(processes, tmp_path):
    valkey = RedisServer(processes.group, "valkey", program("valkey-server"), tmp_path / "data")
    valkey.wait_until_ready()
    with redis.Redis.from_url(valkey.url) as client:
        client.hset("key", "field", "value")
        client.bgrewriteaof()
        wait_for(lambda: not client.info("persistence")["aof_rewrite_in_progress"])
    launcher.stop([valkey.process])

    other = RedisServer(processes.group, "redis", program("redis-server"), tmp_path / "data")
    other.wait_until_ready()
    with redis.Redis.from_url(other.url) as client:
        assert client.hget("key", "field") == b"value"


def test_a_damaged_log_is_reported(processes, tmp_path):
    log = tmp_path / "data" / "appendonlydir"
    log.mkdir(parents=True)
    (log / "appendonly.aof.manifest").write_text("nonsense\n")
    server = RedisServer(processes.group, "state", find_server(), tmp_path / "data")
    with pytest.raises(LaunchError, match=r"state Redis did not start.*manifest"):
        server.wait_until_ready()


def test_an_old_redis_on_path_is_passed_over(tmp_path, monkeypatch):
    for name, version in [("redis-server", "6.0.16"), ("valkey-server", "8.1.0")]:
        (tmp_path / name).write_text(f"#!/bin/sh\necho server v={version}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_server() == tmp_path / "valkey-server"


def test_what_a_power_cut_leaves_is_cleared_before_a_start(stack):
    folder = stack.data_dir / "redis"
    with redis.Redis.from_url(stack.state.url) as client:
        client.set("key", b"value\0\0")
    stack.state.process.kill()
    [log] = folder.rglob("*.incr.aof")
    with log.open("ab") as file:
        file.write(b"*3\r\n$3\r\nSET" + bytes(200_000))
    (folder / "temp-rewriteaof-12.aof").write_bytes(b"pixels")

    stack.state.process.start()
    stack.state.wait_until_ready()
    with redis.Redis.from_url(stack.state.url) as client:
        assert client.get("key") == b"value\0\0"
    assert not list(folder.rglob("temp-*"))


def test_other_damage_comes_with_a_command_that_repairs_it(stack):
    with redis.Redis.from_url(stack.state.url) as client:
        client.set("key", "value")
    stack.state.process.kill()
    [log] = (stack.data_dir / "redis").rglob("*.incr.aof")
    with log.open("ab") as file:
        file.write(b"*nonsense\r\n")
    stack.state.process.start()
    with pytest.raises(LaunchError, match="damaged") as caught:
        stack.state.wait_until_ready()

    command = str(caught.value).split("`")[1]
    subprocess.run(command, shell=True, input=b"y\n", env={"PATH": ""}, check=True)
    stack.state.process.start()
    stack.state.wait_until_ready()
    assert stack.state.ask("GET key") == "value"
