"""Delivers events over HTTP."""

import httpx

from service.relay.addresses import shown
from service.relay.errors import DeliveryError, RefusedError

_TIMEOUT_SECONDS = 10.0
_NEVER_ACCEPTABLE = {400, 413, 422}


class Webhook:
    """POSTs each event as JSON."""

    def __init__(self, url: str) -> None:
        self._url = url
        self.name = shown(url)
        self._http = httpx.Client(
            timeout=_TIMEOUT_SECONDS, headers={"Content-Type": "application/json"}
        )

    def deliver(self, event: bytes) -> None:
        try:
            response = self._http.post(self._url, content=event)
        except httpx.RequestError as error:
            raise DeliveryError(error) from None
        if not response.is_success:
            failure = RefusedError if response.status_code in _NEVER_ACCEPTABLE else DeliveryError
            raise failure(f"it answered {response.status_code}")

    def close(self) -> None:
        self._http.close()
