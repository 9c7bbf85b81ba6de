"""Tells the operator of sessions that no present API key can reach."""

import logging
import shlex
import time
from contextlib import suppress

from service.api.access import LOCAL_OWNER
from service.api.context import Context
from service.backoff import Backoff
from service.problems import REDIS_ERRORS

log = logging.getLogger(__name__)


def report_orphans(context: Context) -> None:
    """Waits for Redis and scans it, so run it in a thread."""
    names = list(dict(context.settings.api_keys)) or [LOCAL_OWNER]
    backoff, by_owner = Backoff(), None
    while by_owner is None:
        time.sleep(backoff.next())
        with suppress(*REDIS_ERRORS):
            by_owner = context.store.hand_over.sessions_by_owner()
    for owner in sorted(by_owner.keys() - names):
        command = ["keepsight", "hand-over", names[0], *(("--from", owner) if owner else ())]
        log.warning(
            "%d sessions were made %s, so no request can read or delete them now. To keep them "
            "in reach, run: %s",
            len(by_owner[owner]),
            f"with a key called {owner!r}" if owner else "without a key",
            shlex.join(command),
        )
