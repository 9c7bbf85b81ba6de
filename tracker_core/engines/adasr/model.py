"""What the `adasr` engine knows of one track."""

from dataclasses import dataclass

from tracker_core.appearance.sample_set import SampleSet
from tracker_core.arrays import Arrays, Doubles, Floats, Integers
from tracker_core.engines.adasr.options import AdasrOptions
from tracker_core.engines.identity_check import IdentityModel
from tracker_core.features.lighting import Lighting
from tracker_core.stored import from_arrays, nested, stored_as, to_arrays


@dataclass(slots=True, eq=False)
class AdasrModel:
    sample_set: SampleSet = nested(SampleSet)
    lighting: Lighting = nested(Lighting)
    mean_cosine: Doubles = stored_as("usual")
    """(1,): the running mean of the cosine between the object's feature and its template."""
    background: Floats = stored_as("background")
    """The running mean of the features at the rim of the search area."""
    sweeps: Integers = stored_as("searches")
    """(1,): how many searches have been made for the object while it was missed."""
    identity: IdentityModel | None = nested(IdentityModel, optional=True)

    def save(self) -> Arrays:
        return to_arrays(self)

    @classmethod
    def restore(cls, arrays: Arrays, options: AdasrOptions) -> AdasrModel:
        """The inverse of `save`. Raises `ValueError`."""
        return from_arrays(cls, arrays)
