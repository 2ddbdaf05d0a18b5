"""The test of every policy against every other, as matrices, for thousands of pairs at once."""

from collections.abc import Sequence

import numpy as np
import scipy

from refusal_core.stats.rates.rate import RATE_LEVEL, Rate
from refusal_core.table.codes import Codes, Floats, compact


def paired_p(outcomes: Floats, cluster: Codes | None) -> Floats:
    """Two-sided, on the prompts that both rows have scored. NaN is a prompt that one has not.

    Where each prompt stands alone and fails wholly or not at all, it is McNemar's mid-p, as in a
    comparison. Otherwise it is the normal form of the same bootstrap, with its two pseudo-units,
    which is a little stricter.
    """
    known = (~np.isnan(outcomes)).astype(float)
    values = np.nan_to_num(outcomes)
    failed = values @ known.T
    total = np.abs(failed - failed.T)
    if cluster is None:
        own = values**2 @ known.T
        squares, unit = np.maximum(own + own.T - 2 * values @ values.T, 0), 1.0
    else:
        squares, unit = _cluster_squares(values, known, compact(cluster))
    p: Floats = 2 * scipy.special.ndtr(-total / np.sqrt(squares + 2 * unit**2))
    if cluster is None:
        whole = (values == np.round(values)).all(axis=1)
        both = np.outer(whole, whole)
        more, fewer = (squares + total)[both] / 2, (squares - total)[both] / 2
        p[both] = np.minimum(2 * scipy.special.betainc(more + 1, fewer + 1, 0.5), 1)
    return p


def _cluster_squares(values: Floats, known: Floats, cluster: Codes) -> tuple[Floats, float]:
    """The squares of each cluster's summed difference, added up; and a typical cluster's size."""
    sizes = np.bincount(cluster)
    order, starts = np.argsort(cluster, kind="stable"), np.cumsum(sizes) - sizes
    # An unscored prompt stands at the others' mean, so that it adds next to no difference.
    usual = values.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    sums = np.add.reduceat(np.where(known, values, usual)[:, order], starts, axis=1)
    own = (sums**2).sum(axis=1)
    squares = np.maximum(own[:, None] + own - 2 * sums @ sums.T, 0)
    return squares, float(sizes @ sizes / sizes.sum())


def unpaired_p(rates: Sequence[Rate]) -> Floats:
    """From the ends of the two intervals that face each other, as Newcombe's interval is."""
    value, low, high = np.array([(rate.value, rate.low, rate.high) for rate in rates]).T
    rise = np.maximum(value - value[:, None], 0)
    reach = np.hypot((high - value)[:, None], value - low)
    z = np.divide(rise, reach, out=np.zeros_like(rise), where=rise > 0)
    p: Floats = 2 * scipy.special.ndtr(-(z + z.T) * scipy.special.ndtri((1 + RATE_LEVEL) / 2))
    return p
