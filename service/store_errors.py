"""What the store refuses. `problems` gives each kind its HTTP status."""

from redis.exceptions import RedisError


class StoreError(Exception):
    """`code` is stable; `detail` names the cause and the cure; `extra` is for programs."""

    def __init__(self, code: str, detail: str, **extra: object) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.extra = extra


class NotFoundError(StoreError):
    """The session or job does not exist, or belongs to another owner."""


class GoneError(StoreError):
    """The history that was asked for is no longer kept."""


class QuotaError(StoreError):
    """There is no room for more until the owner deletes something."""


class BusyError(StoreError):
    """There is no room for more until pending work is done."""


class NewerFormatError(StoreError):
    """A later release stored this, and only a process of that release can use it."""

    def __init__(self, what: str) -> None:
        super().__init__("newer_format", f"A later release stored {what}. Upgrade this server.")


class DamagedRecordError(StoreError):
    """A record does not have the names that its format prescribes."""


class RedisSetupError(RedisError):
    """A Redis answers, but is not one that the service can use. The message says why."""
