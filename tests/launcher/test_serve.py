"""`keepsight serve`, as a process."""

import os
import signal

import psutil

from service.client import Client
from service.media import scene
from tests.launcher.test_processes import all_gone
from tests.servers import Server, wait_for


def family(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def test_it_restarts_its_parts_and_leaves_nothing_behind_however_it_ends(tmp_path):
    with Server(tmp_path / "serve") as server, Client(server.url) as client:
        client.create_session("door").track(scene.image(0), scene.objects())
        for name in ("state", "queue", "api", "worker-1"):
            os.kill(server.pid(name), signal.SIGKILL)
        assert client.session("door").track(scene.image(1)).frame == 1
        assert "The worker-1 process was ended by signal 9" in server.log()

        children, sockets = family(server), (server.data_dir / "run").resolve()
        server.process.kill()
        wait_for(lambda: all_gone(children))
        assert not sockets.exists()

        server.process.start()
        server.wait_for(server.process, lambda: server.log().count("ready at") == 2)
        assert len(client.session("door").track(scene.image(2)).tracks) == 3

        children = family(server)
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


def test_a_data_folder_in_use_is_refused(server, processes):
    assert "Another `keepsight serve`" in refusal(
        processes, "--port", 0, "--data-dir", server.data_dir
    )
    assert psutil.pid_exists(server.pid("state"))
