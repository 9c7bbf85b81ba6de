"""Everything that the tracker raises on purpose."""


class TrackerError(Exception):
    """The base of the tree. A call that raises one has changed nothing.

    `code` is stable, and the message names the cause and the cure.
    """

    code = "tracker_error"


class InvalidInputError(TrackerError, ValueError):
    """An image, a timestamp, a detection or a setting cannot be used."""

    code = "invalid_input"


class InvalidBoxError(InvalidInputError):
    """A box is empty, not finite, outside the frame or given in fractions of it."""

    code = "invalid_box"


class UnknownTrackError(TrackerError, LookupError):
    """No current track has this id."""

    code = "track_not_found"


class StateError(TrackerError, ValueError):
    """Saved state is damaged, or was written by a later release."""

    code = "invalid_state"


class MissingWeightsError(TrackerError):
    """The engine needs weights that are not installed."""

    code = "weights_missing"
