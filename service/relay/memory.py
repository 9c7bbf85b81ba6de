"""What a relay remembers of a session across its own restarts."""

import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

_FORMAT = 1
_SAVE_DELAY_SECONDS = 2.0


class Memory:
    """A few JSON values in one file of `folder`. Without a folder, they last for this run alone."""

    def __init__(
        self, folder: Path | None, session_id: str, created_at: float, say: Callable[[str], None]
    ) -> None:
        # A session that is deleted and made again under the same id starts its events afresh.
        name = hashlib.sha256(f"{created_at} {session_id}".encode()).hexdigest()[:24]
        self._path = folder and folder / f"{name}.json"
        self._say = say
        self._values: dict[str, Any] = self._load() | {"format": _FORMAT, "session": session_id}
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def set(self, name: str, value: object) -> None:
        """Keep a value. It is on disk within two seconds, or once `save` returns."""
        with self._lock:
            if self._values.get(name) != value:
                self._values[name] = value
                if self._timer is None:
                    self._timer = threading.Timer(_SAVE_DELAY_SECONDS, self.save)
                    self._timer.daemon = True
                    self._timer.start()

    def save(self) -> None:
        with self._lock:
            timer, self._timer = self._timer, None
            if not (timer and self._path):
                return
            timer.cancel()
            try:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with (partial := self._path.with_suffix(".part")).open("wb") as file:
                    file.write(orjson.dumps(self._values))
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(self._path)
            except OSError as error:
                self._say(
                    f"Cannot write to {self._path.parent}: {error.strerror}. After a restart, "
                    "missed events will not be delivered. Set KEEPSIGHT_DATA_DIR."
                )

    def _load(self) -> dict[str, Any]:
        try:
            values = orjson.loads(self._path.read_bytes()) if self._path else {}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            self._say(f"Cannot read {self._path}, so delivery starts from now: {error}")
            return {}
        return dict(values) if values.get("format") == _FORMAT else {}
