"""A proxy in front of a real server that loses answers on request."""

import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class LossyProxy(socketserver.ThreadingTCPServer):
    """After `cut_after(n)`, it passes n more bytes of answers and then drops the connection."""

    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.cuts = 0
        self._port = urlsplit(url).port
        self._budget = None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def cut_after(self, count):
        self._budget = count

    def finish_request(self, client, _address):
        with socket.create_connection(("127.0.0.1", self._port)) as server, suppress(OSError):
            threading.Thread(target=_copy, args=[client, server], daemon=True).start()
            while answer := server.recv(65536):
                if self._budget is not None and len(answer) > self._budget:
                    last, self._budget = answer[: self._budget], None
                    self.cuts += 1
                    client.sendall(last)
                    client.shutdown(socket.SHUT_RDWR)
                    return
                if self._budget is not None:
                    self._budget -= len(answer)
                client.sendall(answer)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
