"""Keeps a failure that goes on for months from filling the disk with one message."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

_BURST = 10
_PERIOD_SECONDS = 300.0
_MOST_KEYS = 4096


@dataclass
class _Bucket:
    tokens: float
    filled_at: float
    held_back: int = 0


class Repeats:
    """A token bucket for each message: ten pass at once, and then one every five minutes."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._buckets: OrderedDict[Hashable, _Bucket] = OrderedDict()
        self._lock = threading.Lock()

    def admit(self, key: Hashable) -> int | None:
        """None to hold the message back; else how many like it were held back before it."""
        with self._lock:
            now = self._clock()
            bucket = self._buckets.setdefault(key, _Bucket(_BURST, now))
            self._buckets.move_to_end(key)
            if len(self._buckets) > _MOST_KEYS:
                self._buckets.popitem(last=False)
            bucket.tokens = min(_BURST, bucket.tokens + (now - bucket.filled_at) / _PERIOD_SECONDS)
            bucket.filled_at = now
            if bucket.tokens < 1:
                bucket.held_back += 1
                return None
            bucket.tokens -= 1
            held_back, bucket.held_back = bucket.held_back, 0
            return held_back


def without_repeats(say: Callable[[str], object]) -> Callable[[str], None]:
    """`say`, for messages that may come again and again."""
    repeats = Repeats()

    def limited(message: str) -> None:
        if (held_back := repeats.admit(message)) is not None:
            say(f"{message} ({held_back:,} more times since.)" if held_back else message)

    return limited
