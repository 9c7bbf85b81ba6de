"""`keepsight serve`, as a process."""

import os
import re
import signal
import time

import psutil
import redis

from service.client import Client
from service.media import scene
from tests.servers import Server, all_gone, descendants, usable_port, wait_for


def test_it_restarts_its_parts_and_leaves_nothing_behind_however_it_ends(tmp_path, clip):
    with Server(tmp_path / "first") as server, Client(server.url) as client:
        session = client.create_session("door")
        job = session.upload(clip, scene.objects()).wait()
        results = list(job.results())
        for name in ("state", "queue", "api", "worker-1"):
            os.kill(server.pid(name), signal.SIGKILL)
        assert session.track(scene.image(len(results))).frame == len(results)
        assert "The worker-1 process was ended by signal 9" in server.log()

        children, sockets = descendants(server.process), (server.data_dir / "run").resolve()
        server.process.kill()
        wait_for(lambda: all_gone(children))
        assert not sockets.exists()

    (server.data_dir / "tmp" / "render.mp4").write_bytes(b"pixels")
    # As when a backup is restored: what the crash left, in another place.
    (tmp_path / "second").mkdir()
    server.data_dir.rename(tmp_path / "second" / "data")
    with Server(tmp_path / "second") as server, Client(server.url) as client:
        assert not (server.data_dir / "tmp" / "render.mp4").exists()
        assert list(client.job(job.id).results()) == results
        result = client.session("door").track(scene.image(len(results) + 1))
        assert (result.frame, len(result.tracks)) == (len(results) + 1, 3)

        children = descendants(server.process)
        server.process.signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        wait_for(lambda: all_gone(children))


def refusal(processes, *options):
    serve = processes.keepsight("serve", "serve", "--workers", 1, *options)
    assert serve.wait(60) == 1
    [line] = processes.log("serve").splitlines()
    return line


def test_a_port_in_use_is_refused(server, processes, tmp_path):
    port = server.url.rpartition(":")[2]
    assert "another --host or --port" in refusal(processes, "--port", port, "--data-dir", tmp_path)


def test_an_open_address_without_keys_is_refused(processes, tmp_path):
    line = refusal(processes, "--host", "0.0.0.0", "--port", 0, "--data-dir", tmp_path)
    assert "KEEPSIGHT_API_KEYS" in line


def test_it_says_what_it_is_waiting_for(processes, tmp_path):
    env = {"KEEPSIGHT_REDIS_URL": f"redis://:hunter2@127.0.0.1:{usable_port()}"}
    options = "--port", 0, "--workers", 1, "--data-dir", tmp_path
    serve = processes.keepsight("serve", "serve", *options, env=env)
    waiting = re.compile(r"^Still starting.*Redis", re.MULTILINE)
    processes.wait_for(serve, lambda: waiting.search(processes.log("serve")))
    assert "hunter2" not in processes.log("serve")


def test_a_data_folder_in_use_is_refused(server, processes):
    assert "Another `keepsight serve`" in refusal(
        processes, "--port", 0, "--data-dir", server.data_dir
    )
    assert psutil.pid_exists(server.pid("state"))


def test_frozen_processes_are_replaced(tmp_path, clip):
    env = {"KEEPSIGHT_FROZEN_SECONDS": "3"}
    with Server(tmp_path, env=env) as server, Client(server.url) as client:
        session = client.create_session("door")
        session.upload(clip, scene.objects()).wait()
        time.sleep(1.5)  # A process has longer for its first sign of life.
        [jobs] = psutil.Process(server.pid("worker-1")).children()
        jobs.suspend()
        for names in (["state", "queue", "api"], ["worker-1"]):
            for name in names:
                os.kill(server.pid(name), signal.SIGSTOP)
            for name in ["jobs", *names]:
                wait_for(lambda name=name: f"The {name} process was ended" in server.log())
        assert session.track(scene.image(25)).frame == 25


def test_each_redis_has_a_limit_of_memory(server):
    for url in (server.redis_url, server.queue_url):
        with redis.from_url(url) as client:
            assert (
                0 < int(client.config_get("maxmemory")["maxmemory"]) < psutil.virtual_memory().total
            )
