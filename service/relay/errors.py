"""What the relay raises on purpose."""


class CameraError(Exception):
    """The relay cannot go on. The message names the cause, and never a password."""
