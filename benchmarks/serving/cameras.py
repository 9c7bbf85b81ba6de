"""Cameras that post frames, at as little cost to the machine as can be."""

import http.client
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import astuple
from urllib.parse import urlencode, urlsplit


def connect(url):
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=120))


def post(connection, path, body, content_type="image/jpeg"):
    connection.request("POST", path, body, {"Content-Type": content_type})
    response = connection.getresponse()
    answer = response.read()
    if response.status >= 300:
        raise RuntimeError(f"{path} was answered with {response.status}: {answer.decode()}")
    return answer


def box_text(box):
    return ",".join(map(str, astuple(box)))


class Camera:
    """A new session of `server`, whose first frame carries its boxes."""

    def __init__(self, server, footage, objects, **settings):
        self._url = server.url
        self._path = f"/v1/sessions/{server.new_session(**settings)}/frames"
        self._footage = footage
        self._objects = objects
        self._sent = 0

    def send(self, frames, start=0.0, interval=0.0):
        """Post frames, none before its time, and return how long after it each was answered."""
        latencies = []
        order = self._footage.order(self._sent + frames)[self._sent :]
        with connect(self._url) as connection:
            for step, index in enumerate(order):
                query = {"frame": self._sent, "timestamp": self._sent / self._footage.fps}
                if not self._sent:
                    query["box"] = list(map(box_text, self._footage.boxes(0, self._objects)))
                due = start + step * interval
                time.sleep(max(0.0, due - time.perf_counter()))
                path = f"{self._path}?{urlencode(query, doseq=True)}"
                post(connection, path, self._footage.jpegs[index])
                latencies.append(time.perf_counter() - due)
                self._sent += 1
        return latencies


def send_together(cameras, frames, rate=None):
    """All at once: each as fast as it is answered, or evenly spaced at `rate` frames a second."""
    gap = 1 / rate if rate else 0.0
    start = time.perf_counter() + 10 * gap

    def send(number):
        return cameras[number].send(frames, start + number * gap, len(cameras) * gap)

    with ThreadPoolExecutor(len(cameras)) as pool:
        return [latency for sent in pool.map(send, range(len(cameras))) for latency in sent]
