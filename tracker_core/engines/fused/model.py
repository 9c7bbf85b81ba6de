"""All that the `fused` engine knows of one object, and the names under which it is stored."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tracker_core.appearance.parts import PartModel
from tracker_core.appearance.sample_set import SampleSet
from tracker_core.arrays import Arrays, Doubles, Floats, Pixels
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.features.lighting import Lighting
from tracker_core.stored import from_arrays, nested, stored_as, to_arrays

FilterWeights = NDArray[np.int16]
"""A correlation filter in fixed point: (rows, columns, channels)."""
Template = NDArray[np.int8]
"""The object's cell features in fixed point: (side, side, channels)."""


@dataclass(slots=True, eq=False)
class ColourModel:
    """The colours of an object and of its surroundings, as in Staple (Bertinetto et al.)."""

    palette: Floats = stored_as("palette")
    """The scene's main colours, which are the colour channels of the cell features."""
    histograms: NDArray[np.uint16] = stored_as("histograms")
    """(2, bins): the colour histograms of the object and of its background."""
    foreground: Floats | None = field(default=None, repr=False)
    """A cache of each bin's foreground probability."""


@dataclass(slots=True, eq=False)
class FilterBank:
    """An object's correlation filters."""

    recent: FilterWeights = stored_as("filter")
    """The filter that follows the object, and learns from every sighting."""
    long_term: FilterWeights = stored_as("lasting_filter")
    """The running mean of `recent` over sure sightings. Re-detection uses it."""
    whitener: Floats = stored_as("whitener")
    """The inverse covariance of the feature channels, which preconditions training."""


@dataclass(slots=True, eq=False)
class Templates:
    """The templates with which a box is aligned, and the object's shape in the first frame."""

    recent: Template = stored_as("template")
    long_term: Template = stored_as("lasting_template")
    first: Template = stored_as("first_template")
    first_shape: Doubles = stored_as("first_shape")
    """The first box's `log_shape`."""
    first_blob: Doubles = stored_as("first_blob")
    """The centre and the two widths of the foreground blob in the first box."""
    unpacked: Floats | None = field(default=None, repr=False)
    """A cache, in floating point, of `first`, `long_term`, and `long_term` mixed with `recent`."""


@dataclass(slots=True, eq=False)
class VerifierModel:
    """What a candidate is compared with. A model whose cue has no weight is None."""

    parts: PartModel | None = nested(PartModel, optional=True)
    samples: SampleSet | None = nested(SampleSet, optional=True)
    mean_cues: Doubles = stored_as("usual_cues")
    """The running mean of each of the object's `Cues`."""


@dataclass(slots=True, eq=False)
class Signature:
    """Where the object's colours lie, which tells it from others of its kind."""

    stripes: NDArray[np.uint16] = stored_as("signature")
    """The running mean of its `stripe_histograms`, in fixed point."""
    history: Doubles = stored_as("signature_history")
    """The number of views in that mean, and how close to the mean new views have been."""


@dataclass(slots=True, eq=False)
class FusedModel:
    lighting: Lighting = nested(Lighting)
    colours: ColourModel = nested(ColourModel)
    filters: FilterBank = nested(FilterBank)
    templates: Templates = nested(Templates)
    verifier: VerifierModel = nested(VerifierModel)
    signature: Signature = nested(Signature)
    scene: Pixels = stored_as("scene")
    """The thumbnail of a recent frame in which the object was surely seen. It may be empty."""
    search_state: Doubles = stored_as("bearings")
    """A packed `SearchState`."""

    def save(self) -> Arrays:
        """The model's arrays by their stored names."""
        return to_arrays(self)

    @classmethod
    def restore(cls, arrays: Arrays, options: FusedOptions) -> Self:
        """The inverse of `save`. Raises `ValueError` if an array is missing or unknown."""
        model = from_arrays(cls, arrays)
        for name, part, weight in (
            ("part model", model.verifier.parts, options.parts_weight),
            ("sample set", model.verifier.samples, options.code_weight),
        ):
            if (part is not None) != bool(weight):
                raise ValueError(
                    f"{cls.__name__} {'lacks' if weight else 'must not have'} a {name}"
                )
        if model.verifier.parts and model.verifier.parts.channel is None:
            raise ValueError(f"{cls.__name__} lacks a channel for its part model")
        return model
