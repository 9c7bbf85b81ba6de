"""What the `parts` engine knows of one track."""

from dataclasses import dataclass

from tracker_core.appearance.parts import PartModel
from tracker_core.arrays import Arrays, Integers
from tracker_core.engines.identity_check import IdentityModel
from tracker_core.engines.parts.options import PartsOptions
from tracker_core.stored import from_arrays, nested, stored_as, to_arrays


@dataclass(slots=True, eq=False)
class PartsModel:
    parts: PartModel = nested(PartModel)
    sweeps: Integers = stored_as("searches")
    """(1,): how many searches have been made for the object while it was missed."""
    identity: IdentityModel | None = nested(IdentityModel, optional=True)

    def save(self) -> Arrays:
        return to_arrays(self)

    @classmethod
    def restore(cls, arrays: Arrays, options: PartsOptions) -> PartsModel:
        """The inverse of `save`. Raises `ValueError`."""
        model = from_arrays(cls, arrays)
        model.parts.check(options)
        return model
