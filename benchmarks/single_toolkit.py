"""Scores boxes with the GOT-10k toolkit, in the peers' environment (see `peers.call`)."""

import json
import sys

import numpy as np
from got10k.experiments import ExperimentOTB


def curves(boxes: list[list[float]], truth: list[list[float]]) -> list[float]:
    """The success curve, then the precision curve."""
    # Its constructor would download OTB, which scoring does not need.
    experiment = ExperimentOTB.__new__(ExperimentOTB)
    experiment.nbins_iou, experiment.nbins_ce = 21, 51
    measures = experiment._calc_metrics(np.array(boxes), np.array(truth))
    return np.concatenate(experiment._calc_curves(*measures)).tolist()


if __name__ == "__main__":
    print(json.dumps([curves(*run) for run in json.load(sys.stdin)]))
