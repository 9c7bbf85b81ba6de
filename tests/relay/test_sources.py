import ssl
import subprocess
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.media.images import encode_jpeg
from service.relay.addresses import shown
from service.relay.errors import CameraError
from service.relay.live import LiveCamera
from tests.relay.peers import PASSWORD, start_camera
from tests.servers import program, wait_for

JPEGS = [encode_jpeg(np.full((48, 64, 3), 4 * index, np.uint8)) for index in range(60)]


def watch(source, said, verify=True):
    return closing(LiveCamera(source, verify, None, said.append).pictures(threading.Event()))


def mjpeg_camera(more):
    """Sends all but its last ten pictures, and the rest once `more` is set."""

    class Handler(BaseHTTPRequestHandler):
        served = False

        def do_GET(self):
            if Handler.served:
                self.send_error(503)
                return
            Handler.served = True
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for jpeg in JPEGS:
                    if jpeg is JPEGS[-10]:
                        more.wait(60)
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")

    return Handler


def test_a_slow_reader_gets_the_newest_picture_and_not_the_backlog(http_server):
    more, said = threading.Event(), []
    with watch(f"http://{http_server(mjpeg_camera(more))}/video", said) as pictures:
        assert next(pictures)[0] in JPEGS[:-10]
        more.set()
        wait_for(lambda: any("No picture" in line for line in said))
        assert next(pictures)[0] == JPEGS[-1]


def test_an_unknown_certificate_is_refused_unless_allowed(http_server, tmp_path):
    pem = tmp_path / "camera.pem"
    request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=camera"]
    subprocess.run([program("openssl"), *request, "-keyout", pem, "-out", pem], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    more, said = threading.Event(), []
    more.set()
    source = f"https://{http_server(mjpeg_camera(more), tls)}/video"

    stop = threading.Event()
    wary = LiveCamera(source, True, None, lambda line: (said.append(line), stop.set()))
    assert list(wary.pictures(stop)) == []
    assert "No picture" in said[0]
    with watch(source, said, verify=False) as pictures:
        assert next(pictures)[0] in JPEGS


def test_rtsp_pictures_are_decoded_in_order_and_a_wrong_password_is_named(processes):
    camera, said = start_camera(processes), []
    with watch(camera.url, said) as pictures:
        images, times = zip(*(next(pictures) for _ in range(12)), strict=True)
    assert all(image.shape == (120, 160, 3) and image[60, :, 2].max() > 200 for image in images)
    assert list(times) == sorted(set(times))

    wrong = camera.url.replace(PASSWORD, "guess")
    with watch(wrong, said) as pictures, pytest.raises(CameraError, match="password") as caught:
        next(pictures)
    assert "guess" not in str(caught.value)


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
