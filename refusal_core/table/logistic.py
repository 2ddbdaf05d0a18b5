"""Ridge logistic regression, which fits the labellers and the repairs of confidence."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit

from refusal_core.table.codes import Floats, Mask


def regress(
    matrix: sparse.csr_array | Floats,
    positive: Mask | Floats,
    variances: ArrayLike,
    *,
    weights: ArrayLike = 1.0,
    offsets: ArrayLike = 0.0,
    lowest: ArrayLike = -np.inf,
    highest: ArrayLike = np.inf,
    tolerance: float = 1e-6,
) -> Floats:
    """Give a slope for each column, under a normal prior about zero of the given variance.

    `offsets` are logits that the slopes add to, so with little data the fit stays near them.
    """
    from scipy.optimize import Bounds, minimize  # Slow to import, and most commands fit nothing.

    scale = np.sqrt(np.asarray(variances, dtype=np.float64))
    # Scaling each column by its curvature lets the search end in far fewer steps.
    row_weights = np.broadcast_to(np.asarray(weights, dtype=np.float64), positive.shape)
    step = 1 / np.sqrt(1 + 0.01 * (row_weights @ matrix**2) * scale**2)
    unit, start = scale * step, np.asarray(offsets, dtype=np.float64)

    def loss(numbers: Floats) -> tuple[float, Floats]:
        logits = matrix @ (numbers * unit) + start
        errors = row_weights * (expit(logits) - positive)
        misfit = row_weights @ (np.logaddexp(0, logits) - positive * logits)
        prior = numbers * step
        return float(misfit + prior @ prior / 2), errors @ matrix * unit + prior * step

    bounds = Bounds(np.divide(lowest, unit), np.divide(highest, unit))
    found = minimize(
        loss, np.zeros(len(unit)), jac=True, method="L-BFGS-B", bounds=bounds, tol=tolerance
    )
    return np.asarray(found.x * unit)
