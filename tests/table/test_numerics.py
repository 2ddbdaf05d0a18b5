"""The one logistic solver and the one κ, against scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score

from refusal_core.table.kappa import confusion, kappa
from refusal_core.table.logistic import regress


@pytest.mark.parametrize("layout", [sparse.csr_array, np.asarray])
def test_the_regression_matches_scikit_learn(layout):
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(80, 4)), rng.uniform(0.5, 2, 80)
    positive = values[:, 0] + rng.normal(size=80) > 0
    theirs = LogisticRegression(C=0.3, fit_intercept=False).fit(values, positive, weights)
    ours = regress(layout(values), positive, 0.3, weights=weights)
    assert ours == pytest.approx(theirs.coef_[0], abs=0.005)


@pytest.mark.parametrize("kinds", [2, 3])
def test_kappa_matches_scikit_learn(kinds):
    first, second = np.random.default_rng(0).integers(kinds, size=(2, 50))
    assert kappa(confusion(first, second, kinds)) == pytest.approx(cohen_kappa_score(first, second))


@pytest.mark.parametrize("size", [0, 5])
def test_kappa_is_undefined_with_one_label_throughout(size):
    same = np.ones(size, bool)
    assert kappa(confusion(same, same, 2)) is None
