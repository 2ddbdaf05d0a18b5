"""Cohen's κ: how far two sets of labels agree beyond chance."""

import numpy as np

from refusal_core.table.codes import Codes, Floats, Mask


def confusion(first: Codes | Mask, second: Codes | Mask, kinds: int) -> Codes:
    return np.bincount(first * kinds + second, minlength=kinds**2).reshape(kinds, kinds)


def kappa(counts: Codes) -> float | None:
    """None where both gave one label throughout, since chance agrees as well as they do."""
    if np.count_nonzero(counts.sum(axis=0) + counts.sum(axis=1)) < 2:
        return None
    return float(kappas(counts / counts.sum()))


def kappas(shares: Floats) -> Floats:
    """For any number of confusion tables, each of which sums to 1."""
    chance = (shares.sum(axis=-1) * shares.sum(axis=-2)).sum(axis=-1)
    return np.asarray((np.trace(shares, axis1=-2, axis2=-1) - chance) / (1 - chance))
