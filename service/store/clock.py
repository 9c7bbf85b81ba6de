"""Ages that a step of the system's clock does not inflate."""

import threading
import time

_LEAST_STEP_SECONDS = 2


class SteadyClock:
    """Notices forward steps of the system's clock, by comparing it with the monotonic one."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()
        self._steps: list[tuple[float, float]] = []
        self._lock = threading.Lock()

    def tick(self) -> float:
        """The Unix time. Call this every second or so, which dates each step as closely."""
        with self._lock:
            now = time.time()
            step = now - time.monotonic() - self._offset
            self._offset += step
            if step > _LEAST_STEP_SECONDS:
                self._steps.append((now - step, step))
            return now

    def age(self, moment: float) -> float:
        """Seconds that have really passed since the system's clock read `moment`."""
        return self.tick() - moment - sum(step for last, step in self._steps if moment <= last)
