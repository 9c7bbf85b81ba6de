"""What the launcher raises on purpose."""


class LaunchError(Exception):
    """The service cannot start. The message names the cause and the cure."""
