import shutil
from types import SimpleNamespace

import pytest
import redis

from service.launcher import disk
from service.launcher.disk import Eraser, SpaceGuard
from tests.servers import wait_for


def on_disk(folder):
    try:
        return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    except FileNotFoundError:  # A rewrite has just ended.
        return on_disk(folder)


def test_deleted_data_leaves_the_log_while_it_runs_and_at_a_stop(stack, monkeypatch):
    monkeypatch.setattr(disk, "_REWRITE_PAUSE_SECONDS", 0)
    eraser = Eraser(stack.state)
    with redis.from_url(stack.state.url) as client:
        client.mset({"a": "first pixels", "b": "second pixels", "c": "kept"})
        eraser.finish()
        assert b"first pixels" in on_disk(stack.data_dir)
        client.unlink("a")
        wait_for(lambda: eraser.check() or b"first pixels" not in on_disk(stack.data_dir))
        client.unlink("b")
        eraser.finish()
        wait_for(lambda: b"second pixels" not in on_disk(stack.data_dir))
        rewrites = client.info("persistence")["aof_rewrites"]
        eraser.check()
        assert client.info("persistence")["aof_rewrites"] == rewrites
    assert b"kept" in on_disk(stack.data_dir)


def test_a_full_disk_refuses_growth_but_takes_deletes_and_recovers(stack, monkeypatch):
    usage, said = SimpleNamespace(free=10**9), []
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    guard, reserve = SpaceGuard(stack.data_dir, 10**8, said.append), stack.data_dir / "reserve"
    guard.check(stack.state)
    with redis.from_url(stack.state.url) as client:
        client.set("key", "value")
        usage.free, freed = 0, reserve.stat().st_size
        guard.check(stack.state)
        assert not reserve.exists()
        usage.free = freed
        stack.state.process.kill()
        stack.state.process.start()
        stack.state.wait_until_ready()
        guard.check(stack.state)
        with pytest.raises(redis.OutOfMemoryError):
            client.set("more", "value")
        assert client.unlink("key") == 1

        usage.free = 10**9
        guard.check(stack.state)
        assert client.set("more", "value")
    assert reserve.exists()
    assert [f"{stack.data_dir} is full" in line for line in said] == [True, False]
