"""Cameras that post frames, at as little cost to the machine as can be."""

import http.client
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import astuple
from urllib.parse import urlencode, urlsplit

_MOST_IN_FLIGHT = 512
_FILLING_SECONDS = 2


class ShedError(Exception):
    """The server refused a frame for now, and said when to try again."""


def box_text(box):
    return ",".join(map(str, astuple(box)))


class Camera:
    """A new session of `server`, whose first frame carries its boxes."""

    def __init__(self, server, footage, objects, **settings):
        self._address = urlsplit(server.url).netloc
        self._path = f"/v1/sessions/{server.new_session(**settings)}/frames"
        self._footage = footage
        self._objects = objects
        self._next = 0
        self._counting = threading.Lock()

    def connect(self):
        return closing(http.client.HTTPConnection(self._address, timeout=120))

    def post(self, connection):
        """A frame that is shed gives its picture back, so that tracking is no harder for it."""
        frame = self._advance(1)
        query = {"timestamp": frame / self._footage.fps}
        if not frame:
            query["box"] = list(map(box_text, self._footage.boxes(0, self._objects)))
        path = f"{self._path}?{urlencode(query, doseq=True)}"
        connection.request("POST", path, self._footage.jpeg(frame), {"Content-Type": "image/jpeg"})
        response = connection.getresponse()
        answer = response.read()
        if response.status in (429, 503) and response.getheader("Retry-After"):
            self._advance(-1)
            raise ShedError(answer.decode())
        if response.status != 200:
            raise RuntimeError(f"{path} was answered with {response.status}: {answer.decode()}")

    def send(self, frames, start=0.0, interval=0.0):
        """Post frames, none before its time, and return how long after it each was answered."""
        latencies = []
        with self.connect() as connection:
            for step in range(frames):
                due = start + step * interval
                _sleep_until(due)
                self.post(connection)
                latencies.append(time.perf_counter() - due)
        return latencies

    def _advance(self, step):
        with self._counting:
            self._next += step
            return self._next - step


def send_together(cameras, frames, rate=None):
    """All at once: each as fast as it is answered, or evenly spaced at `rate` frames a second."""
    gap = 1 / rate if rate else 0.0
    start = time.perf_counter() + 10 * gap

    def send(number):
        return cameras[number].send(frames, start + number * gap, len(cameras) * gap)

    with ThreadPoolExecutor(len(cameras)) as pool:
        return [latency for sent in pool.map(send, range(len(cameras))) for latency in sent]


def flood(cameras, rate, seconds):
    """Post `rate` frames a second, heeding neither answers nor `Retry-After`.

    Returns the frames tracked a second, from the time that the queue has filled.
    """
    mine = threading.local()

    def post(camera):
        try:
            camera.post(mine.connection)
        except ShedError:
            return 0.0
        return time.perf_counter()

    def connect():
        mine.connection = connections.enter_context(cameras[0].connect())

    with ExitStack() as connections, ThreadPoolExecutor(_MOST_IN_FLIGHT, "", connect) as pool:
        start, posts = time.perf_counter(), []
        for number in range(round(rate * (_FILLING_SECONDS + seconds))):
            _sleep_until(start + number / rate)
            posts.append(pool.submit(post, cameras[number % len(cameras)]))
        answered = [post.result() - start - _FILLING_SECONDS for post in posts]
    return sum(0 <= moment < seconds for moment in answered) / seconds


def _sleep_until(moment):
    if (seconds := moment - time.perf_counter()) > 0:
        time.sleep(seconds)
