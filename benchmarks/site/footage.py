"""720p H.264 files that stand for cameras, and an RTSP server that plays them."""

import itertools
import json
import sys
import threading
import time

import av
import cv2
import numpy as np

from tests.servers import is_listening, program, usable_port

SIZE = 1280, 720
QUIET_FPS = 25
LEAD_SECONDS = 8
"""A busy clip starts with its first picture held this long, while its readers connect."""
_KEYFRAME_SECONDS = 2
_NOISE = 2.0


def write(path, images, fps):
    """As a camera encodes: no B-frames, and a keyframe every two seconds."""
    options = {"preset": "veryfast", "crf": "25", "bf": "0", "sc_threshold": "0"}
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", fps, options | {"g": str(_KEYFRAME_SECONDS * fps)})
        stream.cctx.width, stream.cctx.height = SIZE
        for image in images:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.resize(image, SIZE), "bgr24")))
        file.mux(stream.encode())
    return path


def busy(path, clip, lead_seconds=0):
    images, fps = clip.images(), round(clip.fps)
    first = next(images)
    return write(path, itertools.chain([first] * (1 + lead_seconds * fps), images), fps)


def emptied(path, clip, seconds=10):
    """The median of a clip, which is its scene without people, with sensor noise and a clock."""
    some = list(itertools.islice(clip.images(), 0, None, clip.length // 15))
    scene = cv2.resize(np.median(some, axis=0).astype(np.float32), SIZE)
    chance = np.random.default_rng(0)

    def images():
        for frame in range(seconds * QUIET_FPS):
            noise = _NOISE * chance.standard_normal((*SIZE[::-1], 1), np.float32)
            image = np.clip(scene + noise, 0, 255).astype(np.uint8)
            clock = f"12:00:{frame // QUIET_FPS:02}"
            yield cv2.putText(image, clock, (20, 40), 0, 1, (255, 255, 255), 2)

    return write(path, images(), QUIET_FPS)


def recorded(path, source):
    with av.open(source) as video:
        images = (frame.to_ndarray(format="bgr24") for frame in video.decode(video=0))
        return write(path, images, QUIET_FPS)


def start_server(processes):
    """mediamtx, and the address below which it takes any stream."""
    port, path = usable_port(), processes.folder / "mediamtx.yml"
    settings = {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        "paths": {"all_others": {}},
    }
    path.write_text(json.dumps(settings))
    server = processes.start("mediamtx", program("mediamtx"), path)
    processes.wait_for(server, lambda: is_listening(port))
    return f"rtsp://127.0.0.1:{port}"


def play(processes, files, address, once=False):
    """A process that publishes each of `files` under its name, without encoding it again."""
    streams = json.dumps({f"{address}/{name}": str(path) for name, path in files.items()})
    return processes.start("player", sys.executable, "-m", __name__, streams, int(once))


def _publish(address, path, once):
    with av.open(address, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as output:
        stream, count, started = None, itertools.count(), time.monotonic()
        for _ in range(1) if once else itertools.count():
            with av.open(path) as file:
                source = file.streams.video[0]
                stream = stream or output.add_stream_from_template(source)
                for packet in filter(lambda packet: packet.size, file.demux(source)):
                    seconds = next(count) / source.average_rate
                    time.sleep(max(started + seconds - time.monotonic(), 0))
                    packet.pts = packet.dts = round(seconds / packet.time_base)
                    packet.stream = stream
                    output.mux(packet)


if __name__ == "__main__":
    for each in json.loads(sys.argv[1]).items():
        threading.Thread(target=_publish, args=(*each, sys.argv[2] == "1")).start()
