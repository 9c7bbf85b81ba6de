"""MJPEG and snapshots over HTTP.

Cameras frame their multipart bodies in many ways that browsers accept and FFmpeg does not. So the
framing is ignored, and pictures are found by JPEG's own markers.
"""

import re
import ssl
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

import httpx

from service.relay.errors import SetupError, StreamError
from service.relay.options import CameraOptions
from service.relay.streams import (
    DISTRUST_HINT,
    SILENCE_SECONDS,
    SILENT,
    Packet,
    receive_video,
    trusted_certificates,
)

_SNAPSHOTS_A_SECOND = 5.0
_MOST_BYTES = 32 * 1024**2
_START = b"\xff\xd8\xff"
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # Less stuffing, restarts and padding.
_START_OF_IMAGE, _END_OF_IMAGE = 0xD8, 0xD9


def receive_http(camera: CameraOptions) -> Iterator[Packet]:
    """Packets until the stream ends. Raises `StreamError` if it breaks."""
    verify = camera.verify and ssl.create_default_context(cafile=trusted_certificates(camera))
    try:
        with httpx.Client(verify=verify, timeout=SILENCE_SECONDS, follow_redirects=True) as http:
            yield from _jpegs_or_video(http, camera)
    except httpx.InvalidURL:
        raise SetupError("that is no address. Percent-encode the password") from None
    except httpx.TimeoutException:
        raise StreamError(SILENT) from None
    except httpx.RequestError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise StreamError(f"its certificate is not trusted. {DISTRUST_HINT}") from None
        raise StreamError(str(error).rstrip(".") or "the connection broke") from None


def split_jpegs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each whole JPEG among any other bytes, as soon as its last byte has come."""
    buffer, at, unused = bytearray(), 0, 0  # While `at` is not 0, a picture starts the buffer.
    for chunk in chunks:
        buffer += chunk
        if (unused := unused + len(chunk)) > _MOST_BYTES:
            raise SetupError("it sends no JPEG pictures")
        while True:
            if not at:
                if (start := buffer.find(_START)) < 0:
                    del buffer[: 1 - len(_START)]
                    break
                del buffer[:start]
                at = 2
            if not (marker := _MARKER.search(buffer, at)):
                at = max(at, len(buffer) - 1)
                break
            kind, end = buffer[marker.start() + 1], marker.end()
            if kind == _END_OF_IMAGE:
                yield bytes(buffer[:end])
                del buffer[:end]
                at = unused = 0
            elif kind == _START_OF_IMAGE:  # The picture before it was cut short.
                del buffer[: marker.start()]
                at = 2
            elif end + 2 <= len(buffer):  # A segment, which may hold a thumbnail, is stepped over.
                at = end + int.from_bytes(buffer[end : end + 2])
            else:
                at = marker.start()
                break


def _jpegs_or_video(http: httpx.Client, camera: CameraOptions) -> Iterator[Packet]:
    url = httpx.URL(camera.source)
    if url.userinfo:
        http.auth = _CameraLogin(url.username, url.password)
    interval = 1 / (camera.max_fps or _SNAPSHOTS_A_SECOND)
    while True:
        asked_at, pictures = time.monotonic(), 0
        with closing(http.send(http.build_request("GET", url), stream=True)) as response:
            kind = _media_type(response)
            if not any(word in kind for word in ("multipart", "jpeg", "jpg")):
                break
            for jpeg in split_jpegs(response.iter_bytes()):
                pictures += 1
                yield Packet(jpeg, None, time.time())
        if not pictures:
            raise StreamError("it sent no JPEG picture")
        if "multipart" in kind:
            return
        time.sleep(max(asked_at + interval - time.monotonic(), 0))  # It gives single snapshots.
    yield from receive_video(camera)


def _media_type(response: httpx.Response) -> str:
    """The type of an answer that may be pictures or video."""
    answer = f"it answered {response.status_code} {response.reason_phrase}"
    if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        raise SetupError(f"{answer}. Check the address, the user and the password")
    if not response.is_success:
        raise StreamError(answer)
    kind: str = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind in ("text/html", "application/json") or re.fullmatch(r"image/(?!.*jpe?g).*", kind):
        raise SetupError(f"it sends {kind}. Give the address of its video, or of a JPEG snapshot")
    return kind


class _CameraLogin(httpx.DigestAuth):
    """Digest or Basic authentication, whichever the camera asks for."""

    def __init__(self, user: str, password: str) -> None:
        super().__init__(user, password)
        self._basic = httpx.BasicAuth(user, password)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        digest = super().auth_flow(request)
        response = yield next(digest)
        try:
            yield digest.send(response)
        except StopIteration:
            if response.status_code == httpx.codes.UNAUTHORIZED:
                yield from self._basic.auth_flow(request)
