"""The options of the colour signature, by which every engine tells its object from strangers."""

from tracker_core.options import Options, share, within


class SignatureOptions(Options):
    """An identity score is about 1 for the object itself."""

    signature_width: float = within(0.6, 0.1, 1)
    """The share of a box's width that the colour signature describes."""
    signature_height: float = within(0.8, 0.1, 1)
    """The share of a box's height that the colour signature describes."""
    signature_chroma_step: float = within(5.0, 1, 64)
    """The width of a bin of the colour signature, in levels of red or blue less luma."""
    signature_rate: float = share(0.06)
    """How far the colour signature moves toward the latest view at each of its updates."""
    least_signature_distance: float = within(0.05, 0.001, 1)
    """The cosine distance below which two colour signatures count as the same."""
    typical_closeness: float = within(2.4, 0, 10)
    """Minus the log cosine distance from a typical object's views to its colour signature."""
    typical_share: float = share(0.5)
    """How much the closeness that is expected of an object is the typical one, and not its own."""
    signature_weight: float = within(0.4, 0, 2)
    """The identity score that a box loses when its distance to the signature grows e-fold."""
    near_identity: float = within(-0.55, -2, 2)
    """The identity score that a re-detection needs at once, and where the object should be."""
    identity_per_distance: float = within(0.33, 0, 2)
    """What the needed identity score gains for each doubling of 1 + the distance, in sizes."""
    identity_per_time: float = within(0.15, 0, 2)
    """What the needed identity score gains for each doubling of 1 + the seconds unseen."""
    far_identity: float = within(0.65, -2, 2)
    """The most identity score that distance and time make a re-detection need."""
