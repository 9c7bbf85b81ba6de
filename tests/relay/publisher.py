"""A camera for tests: publishes H.264 to the RTSP address given, whenever its server is up.

A block crosses the picture, so that a motion detector has something to find.
"""

import itertools
import sys
import time
from contextlib import suppress

import av
import numpy as np

FPS = 20


def publish(address):
    ground = np.random.default_rng(0).integers(90, 110, (120, 160, 3), np.uint8)
    with av.open(address, "w", "rtsp", container_options={"rtsp_flags": "prefer_tcp"}) as output:
        stream = output.add_stream("libx264", FPS, {"preset": "ultrafast", "g": "10", "bf": "2"})
        stream.cctx.width, stream.cctx.height, stream.cctx.thread_count = 160, 120, 1
        start = time.monotonic()
        for index in itertools.count():
            image = ground.copy()
            left = 10 + abs(2 * index % 220 - 110)
            image[40:80, left : left + 24] = 20, 40, 230
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = index
            output.mux(stream.encode(frame))
            time.sleep(max(0, start + index / FPS - time.monotonic()))


if __name__ == "__main__":
    while True:
        with suppress(av.FFmpegError):
            publish(sys.argv[1])
        time.sleep(0.1)
