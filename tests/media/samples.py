"""Small generated pictures and videos."""

import io
from fractions import Fraction

import av
import numpy as np

from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames


def picture(index=0, width=96, height=64):
    """Smooth, coloured, unlike any turn or flip of itself, with a square that moves by `index`."""
    y, x = np.mgrid[:height, :width]
    image = np.dstack([40 + 160 * x / width, 40 + 160 * y / height, np.full(x.shape, 90)])
    left = 8 + index % (width - 32)
    image[8:24, left : left + 16] = 235
    return image.astype(np.uint8)


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(int) - other).mean()


def video(
    codec="libx264",
    container="mp4",
    times=None,
    size=(96, 64),
    pixels="yuv420p",
    options=None,
    container_options=None,
    audio_seconds=0,
    prepare=None,
    draw=None,
):
    """A video's bytes. `times` are milliseconds; `prepare` may change the stream first."""
    times = range(0, 1000, 40) if times is None else times
    file = io.BytesIO()
    with av.open(file, "w", format=container, container_options=container_options) as output:
        stream = output.add_stream(codec, rate=25, options=options)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = *size, pixels
        stream.cctx.thread_count = 1
        if container in ("mp4", "mov", "matroska", "webm"):
            stream.cctx.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        if audio_seconds:
            sound = output.add_stream("aac", rate=8000, layout="mono")
            silence = np.zeros((1, 8000 * audio_seconds), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            output.mux(sound.encode(samples) + sound.encode())
        for index, time in enumerate(times):
            image = draw(index) if draw else picture(index, *size)
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file.getvalue()


def read(data, **options):
    return list(read_frames(io.BytesIO(data), MAX_PIXELS, **options))


def packets(data):
    with av.open(io.BytesIO(data)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def zeroed(data, start, length):
    return data[:start] + bytes(length) + data[start + length :]
