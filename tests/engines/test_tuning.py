"""The coordinate search that reproduces the engines' constants."""

import numpy as np

from benchmarks.tuning import neighbours, search
from tracker_core.options import Options, share, within


class Knobs(Options):
    rate: float = share(0.5)
    lucky: float = share(0.9)
    steps: int = within(2, 1, 2)
    off: float = share(0.0)


def measure(variants):
    """Every clip likes a rate of 0.72. One clip alone gains much from a lower `lucky`."""
    knobs = [Knobs(**variant) for variant in variants]
    scores = np.tile([-abs(one.rate - 0.72) for one in knobs], (10, 1))
    scores[0] += [5 * (one.lucky < 0.9) for one in knobs]
    return scores


def test_the_search_climbs_to_the_best_value_and_ignores_one_clips_luck():
    changes, moves = search(Knobs, list(Knobs.model_fields), 9, measure)
    assert changes == {"rate": 0.72}
    assert moves[0].option == "lucky" and not any(move.counts for move in moves)


def test_moves_stay_within_an_options_bounds():
    tried = {name: list(neighbours(Knobs, {}, name)) for name in Knobs.model_fields}
    assert tried == {"rate": [0.4, 0.6], "lucky": [0.72], "steps": [1], "off": []}
