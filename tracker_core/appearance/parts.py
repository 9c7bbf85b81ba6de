"""The part-based sparsity model of one object (Dai et al., sections 2.2 and 2.3)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker_core.appearance.options import PatchOptions
from tracker_core.appearance.patches import choose_channel, cut, grey_region, normalise, variances
from tracker_core.arrays import Floats, Integers, Pixels
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.trivial import solve_patches
from tracker_core.stored import stored_as, stored_each
from tracker_core.values import Box

_FIRST_SHIFTS = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)
"""The first templates are the patch itself, and the patch moved by a pixel each way."""


@dataclass(slots=True, eq=False)
class PartModel:
    """The target templates of one object's patches, which are numbered row by row."""

    raw_templates: list[Pixels] = stored_each("templates_")
    """For each patch, its (templates, pixels) grey levels. Slot 0 is from the first frame."""
    weights: Floats = stored_as("template_weights")
    """(patches, templates): how useful each template has been of late."""
    mean_votes: Floats = stored_as("usual_votes")
    """(patches,): the running mean of each patch's vote."""
    mean_variances: Floats = stored_as("usual_contrasts")
    """(patches,): the running geometric mean of the variance of each patch's grey levels."""
    updates: Integers = stored_as("parts_age")
    """(1,): how many frames the model has learnt from."""
    channel: Floats | None = stored_as("channel", optional=True)
    """The channel from `choose_channel`, or None for plain grey."""
    templates: Floats = field(init=False, repr=False)
    """(patches, templates, pixels): `raw_templates` at zero mean and unit length."""
    grams: Floats = field(init=False, repr=False)
    """(patches, templates, templates): the Gram matrix of each patch's `templates`."""

    def __post_init__(self) -> None:
        patches, count = self.weights.shape
        if len(self.raw_templates) != patches:
            raise ValueError(f"PartModel has {len(self.raw_templates)} of its {patches} patches")
        self.templates = np.empty((patches, *self.raw_templates[0].shape), np.float32)
        self.grams = np.empty((patches, count, count), np.float32)
        for patch in range(patches):
            self._derive(patch)

    def check(self, options: PatchOptions) -> None:
        """Raise `ValueError` unless the model has a channel just if `options` ask for one."""
        if (self.channel is not None) != bool(options.tint):
            raise ValueError("PartModel's stored name 'channel' does not agree with its tint")

    def put(self, patch: int, slot: int, pixels: Pixels) -> None:
        """Overwrite one of a patch's templates."""
        self.raw_templates[patch][slot] = pixels
        self._derive(patch)

    def _derive(self, patch: int) -> None:
        templates = normalise(self.raw_templates[patch])
        self.templates[patch] = templates
        self.grams[patch] = templates @ templates.T


@dataclass(slots=True)
class PartMatch:
    """How well each patch of one box matches its templates. Arrays have a row for each patch."""

    pixels: Pixels
    codes: Floats
    """The coefficients of the target templates."""
    votes: Floats
    """1 less the squared error that the target templates leave, lowered for an unusual variance."""
    visible: NDArray[np.bool_]
    score: float
    """The mean of the best `voters` votes."""
    visibility: float
    """The share of the patches that are not occluded."""


class PartCoder:
    """Starts and updates part models, and codes boxes' patches by them. It holds only options."""

    def __init__(self, options: PatchOptions) -> None:
        self.options = options
        self.patches = options.grid**2
        self.side = options.grid * options.patch_size
        self.voters = min(options.voters, self.patches)

    def start(self, frame: Frame, box: Box) -> PartModel:
        """The model of the object in `box`."""
        options, side = self.options, self.side
        channel = choose_channel(frame, box, options) if options.tint else None
        region = grey_region(frame, channel, self.region(box), side, 1, 1)
        shifts = _FIRST_SHIFTS + _FIRST_SHIFTS[:1] * (options.templates - len(_FIRST_SHIFTS))
        moved = (region[1 + y :, 1 + x :][:side, :side].copy() for x, y in shifts)
        views = [cut(one, options.grid) for one in moved]
        weights = np.zeros((self.patches, options.templates), np.float32)
        weights[:, : len(_FIRST_SHIFTS)] = 1 / options.templates
        model = PartModel(
            raw_templates=[templates.copy() for templates in np.stack(views, axis=1)],
            weights=weights,
            mean_votes=np.zeros(self.patches, np.float32),
            mean_variances=variances(views[0]),
            updates=np.zeros(1, np.int64),
            channel=channel,
        )
        model.mean_votes = options.initial_vote * self.evaluate(frame, model, box).votes
        return model

    def region(self, box: Box) -> Box:
        """The part of the frame that the patches of `box` cover."""
        return grown(box, self.options.context, self.options.context)

    def evaluate(self, frame: Frame, model: PartModel, box: Box) -> PartMatch:
        """Code each patch of `box` by its target and trivial templates (Dai et al., eq. 3)."""
        options = self.options
        codes, votes, visible, pixels, visibility = _match(
            grey_region(frame, model.channel, self.region(box), self.side),
            options.grid,
            (model.templates, model.grams, model.mean_variances, model.mean_votes),
            (options.penalty, options.rounds, options.negative_trivial),
            options.contrast_weight,
            options.covered_below,
        )
        return PartMatch(pixels, codes, votes, visible, self._score(votes), visibility)

    def mean_score(self, model: PartModel) -> float:
        """The score of a box in which every patch gives its mean vote."""
        return self._score(model.mean_votes)

    def learn(self, model: PartModel, match: PartMatch) -> None:
        """Reweigh the templates of the visible patches, and replace some that fit badly."""
        options, weights, mean_votes = self.options, model.weights, model.mean_votes
        rate = match.visible * np.float32(options.weight_rate)
        weights += rate[:, None] * (self._template_weights(model, match) - weights)
        least_rate = options.occluded_rate * options.weight_rate
        mean_votes += np.maximum(rate, least_rate) * (match.votes - mean_votes)
        np.minimum(mean_votes, options.usual_ceiling, out=mean_votes)
        if options.contrast_weight:
            model.mean_variances *= (variances(match.pixels) / model.mean_variances) ** rate
        model.updates += 1
        first_due = int(model.updates[0]) % options.replace_every
        for patch in range(first_due, self.patches, options.replace_every):
            if match.visible[patch] and match.votes[patch] < options.replace_below:
                # As in Mei and Ling's L1 tracker, but the first frame's template stays.
                slot = 1 + int(weights[patch, 1:].argmin())
                weights[patch, slot] = sorted(weights[patch].tolist())[options.templates // 2]
                model.put(patch, slot, match.pixels[patch])

    def _score(self, votes: Floats) -> float:
        return float(sum(sorted(votes.tolist())[-self.voters :])) / self.voters

    def _template_weights(self, model: PartModel, match: PartMatch) -> Floats:
        """Dai et al., eq. 4, for each template. A patch's weights add up to 1."""
        codes = match.codes
        weights: NDArray[Any] = codes
        if self.options.weight_rule != "coefficient":
            cosines = (model.templates @ normalise(match.pixels)[:, :, None])[:, :, 0]
            errors = np.maximum(1 - codes * (2 * cosines - codes), 1e-4)
            ratio = self.options.weight_rule == "ratio"
            weights = codes / np.sqrt(errors) if ratio else np.exp(-errors)
        shares: Floats = weights / (weights.sum(1, keepdims=True) + np.float32(1e-9))
        return shares


@kernel
def _match(
    region: Pixels,
    grid: int,
    model: tuple[Floats, Floats, Floats, Floats],
    coding: tuple[float, int, bool],
    contrast_weight: float,
    covered_below: float,
) -> tuple[Floats, Floats, NDArray[np.bool_], Pixels, float]:
    """The codes, votes, visible patches, pixels and visibility of a `PartMatch` of `region`."""
    templates, grams, mean_variances, mean_votes = model
    penalty, rounds, both_signs = coding
    pixels = cut(region, grid)
    codes, votes = solve_patches(templates, grams, normalise(pixels), penalty, rounds, both_signs)
    seen, visible, count = variances(pixels), np.empty(len(votes), np.bool_), 0
    for patch in range(len(votes)):
        ratio = seen[patch] / mean_variances[patch]
        votes[patch] = max(votes[patch], 0.0) / (1 + contrast_weight / 4 * (ratio + 1 / ratio - 2))
        visible[patch] = votes[patch] >= covered_below * mean_votes[patch]
        count += visible[patch]
    return codes, votes, visible, pixels, count / len(votes)
