"""Addresses as they may be shown."""

import re

_HOST_ALONE = re.compile(r"(\w+://)(?:[^/?#]*@)?([^/?#@]+)(?:[/?#][^@]*)?")


def shown(address: str) -> str:
    """The scheme and host, since cameras and webhooks also keep secrets in the path and query.

    An address in which the host cannot be told from a password is not shown at all.
    """
    if plain := _HOST_ALONE.fullmatch(address):
        return plain[1] + plain[2]
    return "the address given" if re.search(r"[@?=]|://", address) else address
