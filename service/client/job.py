"""An uploaded video."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from service.backoff import Backoff
from service.client.connection import Connection, path_of
from service.client.errors import JobError
from service.client.inputs import FilePath, given, repeatable
from service.client.results import HasResults
from tracker_core import Caution

_FIRST_POLL_SECONDS = 0.02
_LONGEST_POLL_SECONDS = 0.5


class Job(HasResults):
    """A video job, as it was when last read. `frames_total` is an estimate."""

    def __init__(self, connection: Connection, fields: Mapping[str, Any]) -> None:
        self._connection = connection
        self.id: str = fields["id"]
        self.session_id: str = fields["session_id"]
        self._path = path_of("jobs", self.id)
        self._take(fields)

    def refresh(self) -> Self:
        self._take(self._connection.call("GET", self._path))
        return self

    def wait(
        self, timeout: float | None = None, progress: Callable[[Self], object] | None = None
    ) -> Self:
        """Return when the job is done; raise `JobError` if it fails or is cancelled.

        After `timeout` seconds it raises `TimeoutError`, and the job goes on.
        """
        started = time.monotonic()
        polls = Backoff(_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS, factor=1.3)
        while True:
            self.refresh()
            if progress:
                progress(self)
            if self.status == "done":
                return self
            if self.status in ("failed", "cancelled"):
                raise JobError(self.error or f"Job {self.id} was {self.status}.")
            if timeout is not None and time.monotonic() - started >= timeout:
                raise TimeoutError(f"Job {self.id} is still {self.status}.")
            time.sleep(polls.next())

    def save_video(
        self,
        path: FilePath,
        *,
        track: int | None = None,
        first: int | None = None,
        last: int | None = None,
    ) -> Path:
        """Save the video with its tracks drawn on it, as H.264 in MP4.

        It can be cut to the stay of one `track`, and to the frames from `first` to `last`.
        """
        params = given(wait=False, track=track, **{"from": first, "to": last})
        return self._connection.download(f"{self._path}/video", Path(path), params)

    def rerun(self, **changes: Any) -> Job:
        """Track the stored video again in a new session. Takes the fields of the API's request."""
        answer = self._connection.send(
            "POST", f"{self._path}/rerun", json=changes, headers=repeatable()
        )
        return Job(self._connection, answer.json())

    def cancel(self) -> Self:
        """Stop the job if it is pending. Its results so far stay."""
        self._take(self._connection.call("POST", f"{self._path}/cancel"))
        return self

    def delete(self, remove: bool = False) -> None:
        """Cancel a pending job, or remove a done or failed one with its video and results.

        With `remove`, it is removed whatever its status.
        """
        # A second attempt would report a job that the first one had removed as not found.
        self._connection.send("DELETE", self._path, once=True, params={"remove": remove})

    def _take(self, fields: Mapping[str, Any]) -> None:
        self.status: Literal["queued", "running", "done", "failed", "cancelled"] = fields["status"]
        self.frames_done: int = fields["frames_done"]
        self.frames_total: int | None = fields["frames_total"]
        self.frames_skipped: int = fields.get("frames_skipped", 0)
        self.warnings = tuple(Caution(w["code"], w["detail"]) for w in fields.get("warnings", ()))
        self.first_frame: int | None = fields["first_frame"]
        self.error: str | None = fields["error"] and fields["error"]["detail"]

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.status}, {self.frames_done} frames done>"
