"""Cameras as they really send, on loopback."""

import base64
import io
import signal
import ssl
import subprocess
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler
from itertools import islice, pairwise

import av
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.media.images import decode_image, encode_jpeg
from service.media.pictures import MAX_PIXELS
from service.relay import streams
from service.relay.addresses import shown
from service.relay.errors import CameraError, StreamError
from service.relay.live import LiveCamera
from service.relay.mjpeg import receive_http, split_jpegs
from service.relay.options import CameraOptions
from tests.relay.peers import PASSWORD, start_camera
from tests.servers import program, usable_port, wait_for

JPEGS = [encode_jpeg(np.full((48, 64, 3), 4 * index, np.uint8)) for index in range(60)]
MULTIPART = "multipart/x-mixed-replace; boundary=frame"
PART = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n"


def watch(source, said, **options):
    camera = LiveCamera(CameraOptions(source=source, **options), said.append)
    return closing(camera.pictures(threading.Event()))


def first_complaint(source, **options):
    stop, said = threading.Event(), []
    camera = CameraOptions(source=source, **options)
    live = LiveCamera(camera, lambda line: (said.append(line), stop.set()), persistent=True)
    assert list(live.pictures(stop)) == []
    return said[0]


def http_camera(content_type, body, challenge=None, login=None):
    """Answers with the pieces of `body()`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            is_known = not login or login in self.headers.get("Authorization", "")
            self.send_response(200 if is_known else 401)
            self.send_header("Content-Type", content_type)
            self.send_header("WWW-Authenticate", challenge)
            self.end_headers()
            with suppress(OSError):
                self.wfile.writelines(body() if is_known else ())

    return Handler


def received(source, count=None):
    with closing(receive_http(CameraOptions(source=source, max_fps=100))) as packets:
        return [packet.data for packet in islice(packets, count)]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A self-signed one for 127.0.0.1, with its key."""
    pem = tmp_path_factory.mktemp("tls") / "camera.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera"
    options = "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost", "-keyout", pem, "-out", pem
    subprocess.run([program("openssl"), *request.split(), *options], check=True)
    return pem


def test_a_slow_reader_gets_the_newest_picture_and_not_the_backlog(http_server):
    more, said, left = threading.Event(), [], iter(JPEGS)

    def body():
        for jpeg in left:
            if jpeg is JPEGS[-10]:
                more.wait(60)
            yield PART % jpeg

    with watch(f"http://{http_server(http_camera(MULTIPART, body))}/video", said) as pictures:
        assert next(pictures).jpeg(None) in JPEGS[:-10]
        more.set()
        wait_for(lambda: any("No picture" in line for line in said))
        assert next(pictures).jpeg(None) == JPEGS[-1]


@pytest.mark.parametrize(
    ("preamble", "part"),
    [
        (b"", b"Content-Type: image/jpeg\r\n\r\n%b\r\n--frame\r\n"),
        (b"", b"frame\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n"),
        (b"", b"--frame\r\nContent-Type: image/jpg\r\n\r\n%b\r\n"),
        (b"", b"--frame\r\n\r\n%b\r\n"),
        (b"This is a stream.\r\n", PART),
        (b"", b"--frame\nContent-Type: image/jpeg\n\n%b\n"),
    ],
)
def test_mjpeg_is_read_however_it_is_framed(http_server, preamble, part):
    camera = http_camera(MULTIPART, lambda: [preamble, *(part % jpeg for jpeg in JPEGS[:3])])
    assert received(f"http://{http_server(camera)}") == JPEGS[:3]


@given(st.lists(st.integers(0, 4000)))
def test_jpegs_are_found_wherever_the_bytes_are_cut(cuts):
    noise, file = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8), io.BytesIO()
    # The comment stands for a thumbnail, which has an end marker of its own.
    PIL.Image.fromarray(noise).save(file, "JPEG", progressive=True, comment=JPEGS[1])
    whole = [JPEGS[0], file.getvalue(), JPEGS[2]]
    data = PART % whole[0] + PART % whole[1] + PART % JPEGS[9][:-9] + PART % whole[2]
    ends = [0, *sorted(cuts), None]
    assert list(split_jpegs(data[start:end] for start, end in pairwise(ends))) == whole


@pytest.mark.parametrize(
    ("challenge", "login"),
    [
        ('Basic realm="a"', base64.b64encode(b"admin:p@ss").decode()),
        ('Digest realm="a", nonce="b", qop="auth"', 'Digest username="admin"'),
    ],
)
def test_a_snapshot_address_is_asked_again_and_again(http_server, challenge, login):
    left = iter(JPEGS)
    address = http_server(http_camera("image/jpeg", lambda: [next(left)], challenge, login))
    assert received(f"http://admin:p%40ss@{address}/still.jpg", 3) == JPEGS[:3]
    assert "password" in first_complaint(f"http://{address}/still.jpg")


def test_a_web_page_is_named_as_such(http_server):
    address = http_server(http_camera("text/html", lambda: [b"<p>Log in"]))
    with watch(f"http://{address}", []) as pictures, pytest.raises(CameraError, match="text/html"):
        next(pictures)


def test_other_video_over_http_is_decoded(http_server):
    file = io.BytesIO()
    with av.open(file, "w", "mpegts") as output:
        stream = output.add_stream("libx264", 25, width=64, height=48)
        for _ in range(5):
            output.mux(stream.encode(av.VideoFrame(64, 48, "yuv420p")))
        output.mux(stream.encode())
    address = http_server(http_camera("video/mp2t", lambda: [file.getvalue()]))
    assert received(f"http://{address}", 1)[0].is_keyframe


def test_https_needs_a_trusted_certificate_unless_told_otherwise(
    http_server, certificate, monkeypatch
):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    source = f"https://{http_server(http_camera(MULTIPART, lambda: [PART % JPEGS[0]]), tls)}"
    assert "certificate is not trusted" in first_complaint(source)
    for options in ({"verify": False}, {"ca_file": certificate}):
        with watch(source, [], **options) as pictures:
            assert next(pictures).jpeg(None) == JPEGS[0]
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert received(source) == JPEGS[:1]


def shows_the_block(picture):
    image = decode_image(picture.jpeg(None), MAX_PIXELS)
    return image.shape == (120, 160, 3) and image[60, :, 2].max() > 200


def test_rtsps_needs_a_certificate_that_the_system_trusts(processes, certificate, monkeypatch):
    port, files = (
        usable_port(),
        dict.fromkeys(["rtspServerKey", "rtspServerCert"], str(certificate)),
    )
    secure = {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{port}", **files}
    camera = start_camera(processes, ("rtsps", port), **secure)
    assert "certificate" in first_complaint(camera.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with watch(camera.url, []) as pictures:
        assert shows_the_block(next(pictures))


def test_rtsp_over_udp_alone_and_rtmp_give_pictures(processes):
    port, rtp = usable_port(), usable_port() // 2 * 2
    udp = {"rtpAddress": f"127.0.0.1:{rtp}", "rtcpAddress": f"127.0.0.1:{rtp + 1}"}
    rtmp = {"rtmp": True, "rtmpAddress": f"127.0.0.1:{port}"}
    camera = start_camera(processes, rtspTransports=["udp"], **udp, **rtmp)
    for source in (camera.url, f"rtmp://127.0.0.1:{port}/door?user=admin&pass={PASSWORD}"):
        with watch(source, []) as pictures:
            assert shows_the_block(next(pictures))


def test_rtsp_pictures_come_in_order_and_a_wrong_password_or_silence_is_named(
    processes, monkeypatch
):
    camera, said = start_camera(processes), []
    wrong = camera.url.replace(PASSWORD, "guess")
    with watch(wrong, said) as pictures, pytest.raises(CameraError, match="password") as caught:
        next(pictures)
    assert "guess" not in str(caught.value)

    monkeypatch.setattr(streams, "SILENCE_SECONDS", 2)
    with watch(camera.url, said) as pictures:
        taken = list(islice(pictures, 12))
        camera.signal(signal.SIGSTOP)
        wait_for(lambda: "silent" in said[-1])
    assert all(map(shows_the_block, taken))
    assert all(first.timestamp < second.timestamp for first, second in pairwise(taken))


def test_a_webcam_that_has_no_picture_yet_is_read_again(monkeypatch):
    reads = iter([[1], [], [2, 3]])

    def demux():
        yield from next(reads, [])
        raise av.error.BlockingIOError(11, "Resource temporarily unavailable")

    packets = streams.demux_patiently(demux)
    assert list(islice(packets, 3)) == [1, 2, 3]
    monkeypatch.setattr(streams, "SILENCE_SECONDS", 0.02)
    with pytest.raises(StreamError, match="silent"):
        next(packets)


def test_the_packet_that_ffmpeg_gives_up_at_its_time_limit_does_not_hide_the_silence(monkeypatch):
    monkeypatch.setattr(streams, "SILENCE_SECONDS", 0.02)
    with pytest.raises(StreamError, match="silent"):
        next(streams.demux_patiently(lambda: map(time.sleep, [0.03])))


def test_a_missing_webcam_is_named():
    with watch("63", []) as pictures, pytest.raises(CameraError, match="No such file"):
        next(pictures)


@given(
    st.sampled_from(
        [
            "rtsp://admin:{}@camera:554/stream",
            "http://camera/video.cgi?usr=admin&pwd={}",
            "rtsp://camera/user=admin&password={}&channel=1",
            "admin:{}@camera/stream",
        ]
    ),
    st.text("@:/?#%X", max_size=4),
    st.text("@:/?#%X", max_size=4),
)
def test_no_part_of_a_password_is_shown(address, before, after):
    assert "X" not in shown(address.format(f"{before}X{after}"))


def test_the_host_is_shown():
    assert shown("rtsp://admin:p@ss@camera:554/stream") == "rtsp://camera:554"
