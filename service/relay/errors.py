"""What the relay raises on purpose. No message holds a password."""


class CameraError(Exception):
    """The relay cannot go on. The message names the cause."""


class StreamError(Exception):
    """A camera's stream broke or did not start, and may work at the next attempt."""


class SetupError(StreamError):
    """A camera's stream did not start, for a cause that waiting is unlikely to cure."""


class DeliveryError(Exception):
    """An event did not arrive, and may if it is sent again."""


class RefusedError(Exception):
    """The receiver will never take this event."""
