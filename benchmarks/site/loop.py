"""What an integrator would write: decode, detect five times a second, and run ByteTrack.

As a script it decodes and detects, with a thread for each address given, and prints the detections.
ByteTrack needs the peers' environment, so `benchmarks.site.bytetrack` runs on them afterwards.
"""

import json
import sys
import threading

import av
from av.video.reformatter import VideoReformatter

from benchmarks.site.footage import SIZE
from tracker_core.networks.detection import load_detector

RUNS_A_SECOND = 5
_INPUT = 640, 384
_LEAST_SCORE = 0.1


def detections(source, network):
    """For each run of the detector, rows of left, top, right, bottom and score of people."""
    scale = [SIZE[0] / _INPUT[0], SIZE[1] / _INPUT[1]] * 2 + [1]
    converter, last_run = VideoReformatter(), None
    with av.open(source, container_options={"rtsp_transport": "tcp"}) as video:
        video.streams.video[0].cctx.thread_count = 1
        for frame in video.decode(video=0):
            if frame.time is None or (run := int(frame.time * RUNS_A_SECOND)) == last_run:
                continue
            last_run = run
            image = converter.reformat(frame, *_INPUT, "bgr24", threads=1).to_ndarray()
            rows = network.detect(image)
            wanted = (rows[:, 4] >= _LEAST_SCORE) & (rows[:, 5] == network.labels.index("person"))
            yield (rows[wanted, :5] * scale).tolist()


def _watch(address, network):
    for rows in detections(address, network):
        print(f"{json.dumps([address, rows])}\n", end="", flush=True)


if __name__ == "__main__":
    shared_network = load_detector("people-vehicles")
    for each in sys.argv[1:]:
        threading.Thread(target=_watch, args=(each, shared_network)).start()
