"""Requests that are repeated until they are answered. Callers make each one safe to repeat."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from service.backoff import Backoff
from service.client.errors import ApiError, ClientError, UnreachableError

_TRY_AGAIN = {408, 429, 502, 503, 504, 507}
_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 2.0
_CONNECT_SECONDS = 5.0
_PAGE = 500

OnRetry = Callable[[ClientError], object]


def path_of(kind: str, id: str) -> str:
    """The path of a session or a job. Dots are escaped too, so that `..` stays a name."""
    return f"/v1/{kind}/{quote(id, safe='').replace('.', '%2E')}"


def is_http_url(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host) and (url.port or 0) < 2**16


class Connection:
    def __init__(
        self, url: str, key: str | None, timeout: float, retry_for: float, on_retry: OnRetry | None
    ) -> None:
        if not is_http_url(url):
            raise ClientError("Write the server's URL as http[s]://HOST[:PORT].")
        key = key and key.strip()
        if key and not (key.isascii() and key.isprintable()):
            raise ClientError("An API key is one line of ASCII characters.")
        self.http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
        )
        self._retry_for = retry_for
        self._on_retry = on_retry
        self._reached = False

    def send(
        self, method: str, path: str, stream: bool = False, once: bool = False, **options: Any
    ) -> httpx.Response:
        retries = _Retries(0 if once else self._retry_for, self._on_retry)
        while True:
            try:
                request = self.http.build_request(method, path, **options)
                response = self.http.send(request, stream=stream)
                self._reached = True
                if response.is_success:
                    return response
                refusal = _api_error(response)
            except httpx.TransportError as error:
                # A server that was never there is a wrong address, not one that is restarting.
                if not self._reached and isinstance(error, httpx.ConnectError):
                    raise self._unreachable(error) from None
                retries.wait_or_raise(self._unreachable(error))
            else:
                if refusal.status not in _TRY_AGAIN:
                    raise refusal
                retries.wait_or_raise(refusal, _asked_pause(response))

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The JSON of the answer."""
        return self.send(method, path, **options).json()

    def delete(self, path: str) -> None:
        """Make sure that it is gone: an attempt whose answer was lost may have removed it."""
        try:
            self.send("DELETE", path)
        except ApiError as error:
            if error.status != httpx.codes.NOT_FOUND:
                raise

    def items(self, path: str, filters: Mapping[str, Any] | None = None) -> Iterator[Any]:
        """Every item of a list, page by page."""
        params: dict[str, Any] = {"limit": _PAGE, **(filters or {})}
        while True:
            page = self.call("GET", path, params=params)
            yield from page["items"]
            if not page["next_cursor"]:
                return
            params["cursor"] = page["next_cursor"]

    def lines(self, path: str, params: Mapping[str, Any], endless: bool = False) -> Iterator[bytes]:
        """Whole lines of a body. If it breaks off, it is asked for with `params` as they are then.

        httpx's own `iter_lines` would also split a label at U+2028.
        """
        retries = _Retries(self._retry_for, self._on_retry)
        while True:
            try:
                with closing(self.send("GET", path, stream=True, params=params)) as response:
                    rest = b""
                    for chunk in response.iter_bytes():
                        *lines, rest = (rest + chunk).split(b"\n")
                        if lines:
                            retries = _Retries(self._retry_for, self._on_retry)
                        yield from filter(None, lines)
                if not endless:
                    return
                time.sleep(_FIRST_PAUSE_SECONDS)
            except httpx.TransportError as error:
                retries.wait_or_raise(self._unreachable(error))

    def download(self, path: str, target: Path, params: Mapping[str, Any]) -> Path:
        """Save a body, once the server has made it. `target` appears only when it is whole."""
        partial = target.with_name(f".{target.name}.part")
        retries = _Retries(self._retry_for, self._on_retry)
        try:
            while True:
                with closing(self.send("GET", path, stream=True, params=params)) as response:
                    if response.status_code == httpx.codes.ACCEPTED:
                        time.sleep(_asked_pause(response) or _LONGEST_PAUSE_SECONDS)
                        continue
                    try:
                        with partial.open("wb") as file:
                            file.writelines(response.iter_bytes())
                        return partial.replace(target)
                    except httpx.TransportError as error:
                        retries.wait_or_raise(self._unreachable(error))
        finally:
            partial.unlink(missing_ok=True)

    def _unreachable(self, error: httpx.TransportError) -> UnreachableError:
        address = self.http.base_url.netloc.decode()
        return UnreachableError(f"No answer from {address} ({error}). Is Keepsight running there?")


class _Retries:
    """Backs off between the attempts of one request, for `seconds` from its first failure."""

    def __init__(self, seconds: float, on_retry: OnRetry | None) -> None:
        self._seconds = seconds
        self._on_retry = on_retry
        self._deadline: float | None = None
        self._backoff = Backoff(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)

    def wait_or_raise(self, failure: ClientError, at_least: float = 0.0) -> None:
        self._deadline = self._deadline or time.monotonic() + self._seconds
        wait = max(at_least, self._backoff.next() * random.uniform(0.5, 1))
        if time.monotonic() + wait > self._deadline:
            raise failure from None
        if self._on_retry:
            self._on_retry(failure)
        time.sleep(wait)


def _asked_pause(response: httpx.Response) -> float:
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else 0.0


def _api_error(response: httpx.Response) -> ApiError:
    response.read()
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        return ApiError(response.status_code, response.json())
    return ApiError(response.status_code, {"detail": f"{response.reason_phrase}."})
