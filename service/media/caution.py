"""What a reader has to say about a file that it could still use."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Caution:
    """A warning that results may be wrong or incomplete. `code` is stable; `detail` says why."""

    code: str
    detail: str
