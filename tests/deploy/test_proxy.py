"""The nginx configuration of docs/operations.md, in real nginx."""

import getpass
from urllib.parse import urljoin

import pytest
from websockets.sync.client import connect

from tests.api.support import BOXES, Api, jpeg, ok, server_events, video
from tests.docs import DOCUMENTED_ADDRESS, examples
from tests.servers import is_listening, program, usable_port


@pytest.fixture
def proxy(server, processes):
    """The address of the service behind nginx, under its path prefix."""
    [location] = examples("docs/operations.md", "nginx")
    location = DOCUMENTED_ADDRESS.sub(server.url.removeprefix("http://"), location)
    port, folder = usable_port(), processes.folder
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; user {getpass.getuser()}; events {{}}\n"
        f"http {{ access_log off; {' '.join(f'{kind}_temp_path {kind};' for kind in kinds)}\n"
        f"server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    options = "-p", folder, "-c", "nginx.conf", "-e", "stderr", "-g", "error_log stderr warn;"
    nginx = processes.start("nginx", program("nginx"), *options)
    processes.wait_for(nginx, lambda: is_listening(port))
    return f"http://127.0.0.1:{port}/keepsight/"


def test_every_kind_of_request_passes_the_documented_proxy(proxy, processes):
    origin = proxy.removesuffix("/keepsight/")
    with Api(proxy) as api:
        api.headers["Origin"] = origin
        created = api.post("/v1/sessions")
        session = urljoin(proxy, created.headers["location"])
        assert ok(api.get(session)) == ok(created, 201)

        with (
            api.stream("GET", f"{session}/events") as stream,
            connect(f"{session}/stream".replace("http", "ws"), origin=origin, proxy=None) as socket,
        ):
            ok(
                api.post(
                    f"{session}/frames", content=jpeg(0).ljust(3_000_000), params={"box": BOXES}
                )
            )
            assert next(server_events(stream.iter_lines()))[1] == "track_started"
            socket.send(jpeg(1))
            assert '"frame":1' in socket.recv()

        upload = api.post(f"{session}/videos", content=iter([video(3)]))
        assert (
            ok(api.get(urljoin(proxy, upload.headers["location"])))["id"] == ok(upload, 202)["id"]
        )

        assert "swagger" in api.get("/docs").text
        [where] = ok(api.get("/openapi.json"))["servers"]
        assert urljoin(f"{proxy}openapi.json", where["url"]) == proxy
    assert "temporary file" not in processes.log("nginx")
