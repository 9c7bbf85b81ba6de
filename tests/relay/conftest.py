"""Small HTTP servers on loopback."""

import threading
from http.server import ThreadingHTTPServer

import pytest


@pytest.fixture
def http_server():
    """Serves a handler class, and returns its address."""
    servers = []

    def serve(handler, tls=None):
        handler.log_message = lambda *_: None
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return f"127.0.0.1:{server.server_port}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()
