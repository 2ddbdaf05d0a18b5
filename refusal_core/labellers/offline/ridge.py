"""Ridge logistic regression, which fits both the shipped model and what a team teaches it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from refusal_core.labellers.offline.model import Floats, word_value


def regress(
    matrix: sparse.csr_array,
    positive: NDArray[np.bool_],
    variances: ArrayLike,
    *,
    weights: ArrayLike = 1.0,
    offsets: ArrayLike = 0.0,
    lowest: ArrayLike = -np.inf,
    highest: ArrayLike = np.inf,
) -> Floats:
    """Give a slope for each column, under a normal prior about zero of the given variance.

    `offsets` are logits that the slopes add to, so with little data the fit stays near them.
    """
    scale = np.sqrt(np.asarray(variances, dtype=np.float64))
    # Scaling each column by its curvature lets the search end in far fewer steps.
    row_weights = np.broadcast_to(np.asarray(weights, dtype=np.float64), positive.shape)
    step = 1 / np.sqrt(1 + 0.01 * (row_weights @ matrix.power(2)) * scale**2)
    unit, start = scale * step, np.asarray(offsets, dtype=np.float64)

    def loss(numbers: Floats) -> tuple[float, Floats]:
        logits = matrix @ (numbers * unit) + start
        errors = row_weights * (expit(logits) - positive)
        misfit = row_weights @ (np.logaddexp(0, logits) - positive * logits)
        prior = numbers * step
        return float(misfit + prior @ prior / 2), errors @ matrix * unit + prior * step

    bounds = Bounds(np.divide(lowest, unit), np.divide(highest, unit))
    found = minimize(
        loss, np.zeros(len(unit)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6
    )
    slopes: Floats = np.round(found.x * unit, 3) + 0.0
    return slopes


def word_matrix(replies: Sequence[frozenset[str]], vocabulary: Sequence[str]) -> sparse.csr_array:
    """A row for each reply's words, valued as `Weights.logits` values them."""
    column = {term: index for index, term in enumerate(vocabulary)}
    terms = frozenset(vocabulary)
    known = [sorted(map(column.__getitem__, words & terms)) for words in replies]
    counts = [len(columns) for columns in known]
    return sparse.csr_array(
        (
            np.repeat([word_value(count) for count in counts], counts),
            np.array([index for columns in known for index in columns], dtype=np.int32),
            np.cumsum([0, *counts]),
        ),
        shape=(len(replies), len(vocabulary)),
    )
