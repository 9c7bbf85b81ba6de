"""Reproduces an engine's tuned constants, on the tuning clips alone.

A coordinate search moves each numeric option down and up, and says whether its value stands. Each
further round starts from the best move of the one before. Then the weights of `confidence` are
fitted for the result.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
from pydantic import ValidationError

from benchmarks import calibration
from benchmarks.clips import HELD_OUT, parser
from benchmarks.single import ENGINES, each_clip
from benchmarks.tables import table
from service.evaluation.datasets import AnnotatedClip, find_clips
from service.evaluation.runs import run_clip
from tracker_core import metrics
from tracker_core.engines.registry import options_type
from tracker_core.options import Options

STEP = 0.2
"""The share of its value by which an option is moved."""
LEAST_GAIN, STANDARD_ERRORS = 0.002, 2.0
"""A move counts if its mean gain is above the first, and above so many standard errors."""

type Changes = dict[str, float]


@dataclass(frozen=True)
class Move:
    """One option's new value, and the mean and standard error over clips of what it gains."""

    option: str
    before: float
    after: float
    gain: float
    error: float

    @property
    def counts(self) -> bool:
        return self.gain > max(LEAST_GAIN, STANDARD_ERRORS * self.error)


def numeric_options(kind: type[Options]) -> list[str]:
    return [name for name, value in kind() if type(value) in (int, float)]


def neighbours(kind: type[Options], changes: Changes, option: str) -> Iterator[float]:
    """The valid values a step below and above the option's. Zero is a part that is switched off."""
    value = getattr(kind.model_validate(changes), option)
    step = max(round(STEP * value), 1) if isinstance(value, int) else STEP * value
    for moved in (value - step, value + step) if value else ():
        with suppress(ValidationError):
            yield getattr(kind.model_validate(changes | {option: round(moved, 6)}), option)


def search(
    kind: type[Options],
    options: Sequence[str],
    rounds: int,
    measure: Callable[[list[Changes]], np.ndarray],
) -> tuple[Changes, list[Move]]:
    """The changes that counted, and the moves of the last round, best first.

    `measure` gives the (clips, variants) scores of some variants.
    """
    changes: Changes = {}
    moves: list[Move] = []
    for _ in range(rounds):
        tried = [(name, value) for name in options for value in neighbours(kind, changes, name)]
        scores = measure([changes, *(changes | {name: value} for name, value in tried)])
        gains, present = scores[:, 1:] - scores[:, :1], kind.model_validate(changes)
        errors = gains.std(0, ddof=1) / len(gains) ** 0.5
        moves = [
            Move(name, getattr(present, name), value, gain, error)
            for (name, value), gain, error in zip(tried, gains.mean(0), errors, strict=True)
        ]
        moves.sort(key=lambda move: -move.gain)
        best = next((move for move in moves if move.counts), None)
        if best is None:
            break
        changes = changes | {best.option: best.after}
    return changes, moves


def clip_scores(
    engine: str, frames: int, variants: list[Changes], clip: AnnotatedClip
) -> list[float]:
    """Each variant's AUC, less its share of frames `tracking` at an overlap below 0.1."""
    pictures, scores = list(islice(clip.pictures(), frames)), []
    short = replace(clip, truth=clip.truth[:frames])
    for variant in variants:
        run = run_clip(short, pictures, engine=engine, engine_options=variant)
        tracking = np.array([bool(one and one.status == "tracking") for one in run.tracks])
        wrong = tracking & (metrics.overlaps(run.boxes, run.truth) < 0.1)
        scores.append(run.scores.auc - wrong.mean())
    return scores


def moves_table(moves: list[Move]) -> str:
    rows = [
        [
            f"`{move.option}`",
            f"{move.before:g}",
            f"{move.after:g}",
            f"{move.gain:+.4f} ± {move.error:.4f}",
            "no" if move.counts else "yes",
        ]
        for move in moves
    ]
    return table(["Option", "Value", "Tried", "Gain", "The value stands"], rows)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("engine", choices=ENGINES)
    arguments.add_argument("--options", nargs="+", help="those to move (default: all)")
    arguments.add_argument("--frames", type=int, default=300, help="of each clip (default: 300)")
    arguments.add_argument("--rounds", type=int, default=1, help="0 only fits the confidence")
    arguments.add_argument("--no-confidence", action="store_true", help="only search")
    given = arguments.parse_args()
    kind = options_type(given.engine)
    if unknown := set(given.options or ()) - set(numeric_options(kind)):
        arguments.error(f"{given.engine} has no numeric option {min(unknown)}")
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(given.shared / "models")
    clips = [one for one in find_clips(given.shared / "data/single") if one.name not in HELD_OUT]

    def measure(variants: list[Changes]) -> np.ndarray:
        work = partial(clip_scores, given.engine, given.frames, variants)
        return np.array(each_clip(work, clips, given.jobs))

    changes, moves = search(kind, given.options or numeric_options(kind), given.rounds, measure)
    if moves:
        print(moves_table(moves))
        print(f"Better values: {changes}" if changes else "The shipped values stand.")
    if "confidence_weights" in kind.model_fields and not given.no_confidence:
        calibration.calibrate(given.engine, changes, clips, given.shared, given.jobs)


if __name__ == "__main__":
    main()
