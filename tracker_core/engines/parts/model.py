"""The part-based sparsity model of one object (Dai et al., sections 2.2 and 2.3)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker_core.appearance import parts as typed
from tracker_core.arrays import Arrays, Floats, Integers, Pixels
from tracker_core.engines.parts.channel import choose_channel
from tracker_core.engines.parts.options import PartsOptions, PatchOptions
from tracker_core.engines.parts.patches import contrasts, cut, grey_region, normalise
from tracker_core.engines.search import grown
from tracker_core.frame import Frame
from tracker_core.numeric.trivial import solve_patches
from tracker_core.stored import from_arrays, nested, stored_as, to_arrays
from tracker_core.values import Box

_SHIFTS = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)
_FIRST_VOTE = 0.6  # What a patch usually keeps of its perfect match with the first frame.
_COVERED_RATE = 0.2  # A covered patch's usual vote follows this much more slowly.


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the patches say of one box. Arrays have a row for each patch, left to right first."""

    pixels: Pixels
    codes: Floats
    votes: Floats
    """1 less the squared error that the target templates alone leave; less for an odd contrast."""
    visible: NDArray[np.bool_]
    score: float
    """The mean of the best votes."""

    @property
    def visibility(self) -> float:
        return int(np.count_nonzero(self.visible)) / len(self.visible)


class PartModel:
    """Works on `templates_0`... (bytes, a patch each), `template_weights`, `usual_votes`,
    `usual_contrasts`, `parts_age` and, with a tint, `channel`."""

    def __init__(self, options: PatchOptions) -> None:
        self.options = options
        self.parts = options.grid**2
        self.side = options.grid * options.patch_size
        self.voters = min(options.voters, self.parts)

    def start(self, frame: Frame, box: Box) -> Arrays:
        options, side = self.options, self.side
        model: Arrays = (
            {"channel": choose_channel(frame, box, options.tint)} if options.tint else {}
        )
        region = grey_region(frame, model.get("channel"), self.region(box), side, 1, 1)
        shifts = _SHIFTS + _SHIFTS[:1] * (options.templates - len(_SHIFTS))
        views = [cut(region[1 + y :, 1 + x :][:side, :side], options.grid) for x, y in shifts]
        templates = np.stack(views, axis=1)
        model |= {f"templates_{part}": templates[part].copy() for part in range(self.parts)}
        model["template_weights"] = np.zeros((self.parts, options.templates), np.float32)
        model["template_weights"][:, : len(_SHIFTS)] = 1 / options.templates
        model["usual_contrasts"] = contrasts(views[0])
        model["usual_votes"] = np.zeros(self.parts, np.float32)
        model["usual_votes"] = _FIRST_VOTE * self.judge(frame, model, box).votes
        model["parts_age"] = np.zeros(1, np.int64)
        return model

    def region(self, box: Box) -> Box:
        """What the patches of `box` cover."""
        return grown(box, self.options.context, self.options.context)

    def templates(self, model: Arrays) -> Floats:
        """All templates, normalised: (parts, templates, pixels)."""
        if "_templates" not in model:
            count, pixels = model["templates_0"].shape
            model["_templates"] = np.empty((self.parts, count, pixels), np.float32)
            model["_template_products"] = np.empty((self.parts, count, count), np.float32)
            for part in range(self.parts):
                self._unpack(model, part)
        return model["_templates"]

    def judge(self, frame: Frame, model: Arrays, box: Box) -> Verdict:
        """Dai et al., eq. 3, for each patch of `box`."""
        options, templates = self.options, self.templates(model)
        pixels = cut(
            grey_region(frame, model.get("channel"), self.region(box), self.side), options.grid
        )
        codes, explained = solve_patches(
            templates,
            model["_template_products"],
            normalise(pixels),
            options.penalty,
            options.rounds,
            options.negative_trivial,
        )
        votes = np.maximum(explained, 0, out=explained)
        if options.contrast_weight:
            seen, usual = contrasts(pixels), model["usual_contrasts"]
            votes /= 1 + options.contrast_weight / 4 * (seen / usual + usual / seen - 2)
        score = sum(sorted(votes.tolist())[-self.voters :]) / self.voters
        visible = votes >= options.covered_below * model["usual_votes"]
        return Verdict(pixels, codes, votes, visible, score)

    def usual_score(self, model: Arrays) -> float:
        """The score of a verdict in which every patch votes as it usually does."""
        return float(sum(sorted(model["usual_votes"].tolist())[-self.voters :])) / self.voters

    def learn(self, model: Arrays, verdict: Verdict) -> None:
        """Reweigh the templates of the patches in view, and replace some that fit badly."""
        options, weights = self.options, model["template_weights"]
        rate = verdict.visible * np.float32(options.weight_rate)
        weights += rate[:, None] * (self._weigh(model, verdict) - weights)
        usual = model["usual_votes"]
        usual += np.maximum(rate, _COVERED_RATE * options.weight_rate) * (verdict.votes - usual)
        np.minimum(usual, options.usual_ceiling, out=usual)
        if options.contrast_weight:
            model["usual_contrasts"] *= (
                contrasts(verdict.pixels) / model["usual_contrasts"]
            ) ** rate
        model["parts_age"] += 1
        turn = int(model["parts_age"][0]) % options.replace_every
        for part in range(turn, self.parts, options.replace_every):
            if verdict.visible[part] and verdict.votes[part] < options.replace_below:
                # As in Mei and Ling's L1 tracker, but the first frame's template stays.
                slot = 1 + int(weights[part, 1:].argmin())
                weights[part, slot] = sorted(weights[part].tolist())[options.templates // 2]
                model[f"templates_{part}"][slot] = verdict.pixels[part]
                self._unpack(model, part)

    def _weigh(self, model: Arrays, verdict: Verdict) -> Floats:
        """Dai et al., eq. 4, for each template; a patch's weights add up to 1."""
        codes = verdict.codes
        weights: NDArray[Any] = codes
        if self.options.weight_rule != "coefficient":
            likeness = (self.templates(model) @ normalise(verdict.pixels)[:, :, None])[:, :, 0]
            errors = np.maximum(1 - codes * (2 * likeness - codes), 1e-4)
            ratio = self.options.weight_rule == "ratio"
            weights = codes / np.sqrt(errors) if ratio else np.exp(-errors)
        shares: Floats = weights / (weights.sum(1, keepdims=True) + np.float32(1e-9))
        return shares

    def _unpack(self, model: Arrays, part: int) -> None:
        templates = normalise(model[f"templates_{part}"])
        model["_templates"][part] = templates
        model["_template_products"][part] = templates @ templates.T


@dataclass(slots=True, eq=False)
class PartsModel:
    parts: typed.PartModel = nested(typed.PartModel)
    sweeps: Integers = stored_as("searches")
    """(1,): how many searches have been made for the object while it was missed."""

    def save(self) -> Arrays:
        return to_arrays(self)

    @classmethod
    def restore(cls, arrays: Arrays, options: PartsOptions) -> "PartsModel":
        """The inverse of `save`. Raises `ValueError`."""
        model = from_arrays(cls, arrays)
        model.parts.check(options)
        return model
