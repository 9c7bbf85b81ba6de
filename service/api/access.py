"""Who is asking, and whether they may: API keys, browsers' tokens, `Host` and `Origin`."""

import hashlib
import hmac
import ipaddress
import re
import time
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import parse_qs

from starlette.types import Scope

from service.problems import Problem
from service.settings import ServiceSettings

LOCAL_OWNER = ""
"""Owns the sessions of a server that has no keys. No key can have this name."""

_TAKES_TOKEN = re.compile(
    r"/v1/(sessions/[^/]+/(events|stream|results|counts|heatmap)|jobs/[^/]+/(video|results)"
    r"|sessions/[^/]+/(tracks|events)/[0-9]+/picture)"
)
_TOKEN = re.compile(r"([0-9]{1,12})\.([0-9a-f]{64})")
_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::[0-9]+)?")


def check_exposure(settings: ServiceSettings, host: str) -> None:
    """Raise `ValueError` if listening on `host` would open the service to others without a key."""
    if not settings.api_keys and not is_loopback(host):
        raise ValueError(
            f"Listening on {host} needs API keys. Set KEEPSIGHT_API_KEYS=name:secret, "
            "or listen on 127.0.0.1."
        )


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    def __init__(self, settings: ServiceSettings) -> None:
        # Looking a key up by its hash takes the same time however much of a guess is right.
        self._owners = {
            _hash(secret.get_secret_value().encode()): name for name, secret in settings.api_keys
        }
        self._origins = settings.cors_origins
        self._token_seconds = settings.token_seconds

    def check_site(self, headers: Mapping[bytes, bytes]) -> None:
        """Refuse what another site's page makes a browser send."""
        host = headers.get(b"host", b"").decode("latin-1")
        if not self._owners:
            name = _HOST.fullmatch(host)
            if not (name and is_loopback(name[1] or name[2])):
                raise Problem(
                    403,
                    "host_not_allowed",
                    "A server without API keys answers only as localhost or 127.0.0.1. "
                    "Set KEEPSIGHT_API_KEYS to reach it by another name.",
                )
        if (origin := headers.get(b"origin")) is not None:
            site = origin.decode("latin-1")
            allowed = {*self._origins, f"http://{host}", f"https://{host}"}
            if site not in allowed and "*" not in self._origins:
                detail = (
                    f"Pages of {site} are not let in. Add it to KEEPSIGHT_CORS_ORIGINS or, if it "
                    "is this server's own address, have the proxy pass the Host header on."
                )
                raise Problem(403, "origin_not_allowed", detail)

    def identify(self, scope: Scope, headers: Mapping[bytes, bytes]) -> str:
        """The name of the key that a request carries, or that its token was made from."""
        if not self._owners:
            return LOCAL_OWNER
        if b"authorization" in headers:
            if owner := self._owners.get(_key_hash(headers[b"authorization"])):
                return owner
            raise Problem(401, "unauthorized", "The API key is not known here. Check the secret.")
        tokens = parse_qs(scope["query_string"].decode("latin-1")).get("token")
        if tokens and scope.get("method", "GET") == "GET" and _TAKES_TOKEN.fullmatch(scope["path"]):
            return self._redeem(tokens[0])
        raise Problem(401, "unauthorized", "Send an API key as `Authorization: Bearer <secret>`.")

    def issue_token(self, authorization: bytes) -> str:
        """A token is signed with its key: any API process can check it, until the key is gone."""
        expiry = str(int(time.time()) + self._token_seconds)
        return f"{expiry}.{_sign(_key_hash(authorization), expiry)}"

    def _redeem(self, token: str) -> str:
        if (parts := _TOKEN.fullmatch(token)) and int(parts[1]) >= time.time():
            for key, owner in self._owners.items():
                if hmac.compare_digest(_sign(key, parts[1]), parts[2]):
                    return owner
        detail = "The token is wrong or has expired. Get a new one from POST /v1/tokens."
        raise Problem(401, "unauthorized", detail)


def _hash(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def _key_hash(authorization: bytes) -> bytes:
    scheme, _, secret = authorization.partition(b" ")
    return _hash(secret.strip() if scheme.lower() == b"bearer" else b"")


def _sign(key: bytes, expiry: str) -> str:
    return hmac.new(key, expiry.encode(), "sha256").hexdigest()
