import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix, f1_score
from statsmodels.stats.inter_rater import cohens_kappa, fleiss_kappa

from refusal_core.stats.review.agreement import agree, krippendorff_alpha


def noisy(people, size):
    rng = np.random.default_rng(0)
    truth = rng.choice(3, size, p=[0.6, 0.1, 0.3])
    return np.where(rng.random((people, size)) < 0.2, rng.choice(3, (people, size)), truth)


def test_against_scikit_learn_and_statsmodels():
    a, b = noisy(2, 2000)
    found, reference = agree(a, b), cohens_kappa(confusion_matrix(a, b))
    assert found.kappa == pytest.approx(cohen_kappa_score(a, b))
    assert np.array_equal(found.confusion, confusion_matrix(a, b))
    assert list(found.per_bucket.values()) == pytest.approx(f1_score(a, b, average=None))
    ends = (reference.kappa_low, reference.kappa_upp)
    assert found.kappa_interval == pytest.approx(ends, abs=0.003)


def test_alpha_is_fleiss_kappa_with_a_correction_for_size():
    labels = noisy(3, 50)
    kappa = fleiss_kappa(np.stack([(labels == at).sum(axis=0) for at in range(3)], axis=1))
    assert krippendorff_alpha(labels) == pytest.approx(1 - (1 - kappa) * 149 / 150)


def test_alpha_with_labels_missing():
    # Pairable: AAA, AR, RR. Disagreement is 2 observed, against 2·4·3/6 expected.
    labels = np.array([[0, 0, 2, 1], [0, 2, 3, 3], [0, 3, 2, 3]])
    assert krippendorff_alpha(labels) == pytest.approx(1 - 2 / 4)


def test_little_evidence_is_not_passed_off_as_perfect_agreement():
    same = np.array([0, 0, 0, 2, 2, 3])
    found = agree(same, same)
    assert (found.n, found.left_out, found.kappa) == (5, 1, 1)
    assert found.kappa_interval[0] < 0.5
    constant = agree(same[:3], same[:3])
    assert (constant.raw, constant.kappa, constant.per_bucket["degraded"]) == (1, None, None)
