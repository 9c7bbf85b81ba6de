"""Dai et al.'s part model, at the settings that ship."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso

from tests.appearance.people import BOX, view
from tracker_core.appearance.parts import PartCoder
from tracker_core.appearance.patches import normalise
from tracker_core.engines.parts.options import PartsOptions
from tracker_core.frame import Frame


def lasso(dictionary, patch, penalty):
    model = Lasso(penalty / 2 / len(patch), fit_intercept=False, positive=True, max_iter=10**4)
    return model.fit(dictionary.T.astype(float), patch).coef_


@pytest.mark.parametrize("occluder", [0, 255])
def test_trivial_templates_take_up_an_occluder(occluder):
    coder, faint = PartCoder(PartsOptions()), view(1).image // 2 + 64
    model, covered = coder.start(Frame(faint), BOX), faint.copy()
    covered[86:92, 77:81] = occluder
    match, middle, penalty = coder.evaluate(Frame(covered), model, BOX), 4, coder.options.penalty

    templates, patch = model.templates[middle], normalise(match.pixels)[middle]
    trivial = np.eye(len(patch))
    with_trivial = lasso(np.concatenate([templates, trivial, -trivial]), patch, penalty)
    wanted = with_trivial[: len(templates)] @ templates
    without = lasso(templates, patch, penalty) @ templates
    ours = match.codes[middle] @ templates
    assert np.linalg.norm(ours - wanted) < 0.7 * np.linalg.norm(without - wanted)
