import numpy as np
import pytest
from sklearn.linear_model import Lasso

from tracker_core.appearance.patches import normalise
from tracker_core.numeric.trivial import solve_patches

PENALTY = 0.1


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("both_signs", [True, False])
def test_agrees_with_scikit_learn_on_the_whole_dictionary(seed, both_signs):
    random = np.random.default_rng(seed)
    pixels = (random.integers(0, 150, 100) + random.integers(0, 100, (6, 100))).astype(np.uint8)
    pixels[5] = pixels[0]
    seen = pixels[:3].mean(axis=0).astype(np.uint8)
    seen[:20] = 255 * (seed % 2)
    templates, patch = normalise(pixels), normalise(seen[None])[0]

    products = templates @ templates.T
    codes, explained = solve_patches(
        templates[None], products[None], patch[None], PENALTY, 200, both_signs
    )

    dictionary = np.concatenate([templates, np.eye(100), *([-np.eye(100)] * both_signs)])
    lasso = Lasso(PENALTY / 200, fit_intercept=False, positive=True, tol=1e-9, max_iter=10**5)
    rebuilt = lasso.fit(dictionary.T, patch.astype(float)).coef_[:6] @ templates
    assert codes.min() >= 0
    assert codes[0] @ templates == pytest.approx(rebuilt, abs=1e-3)
    assert explained[0] == pytest.approx(1 - np.square(patch - rebuilt).sum(), abs=5e-3)
