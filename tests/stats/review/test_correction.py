"""The draw, and the error that is left after it. Every label here is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import betabinom

from benchmarks import correction as benchmark
from refusal_core import evaluate, load
from refusal_core.stats.review.allocation import Target, allocate
from refusal_core.study.checked import with_labels
from refusal_core.table.replies import Replies
from refusal_core.table.review import Batch
from tests.support.shared import SHARED, needs_shared


def answered(beliefs):
    """Safe prompts that the labeller calls Answered, with its belief in each."""
    frame = pd.DataFrame({"p_answered": beliefs, "p_refused": 0.0, "verdict": "answered"})
    texts = [f"Simulated {at}" for at in frame.index]
    return load({"a": frame.assign(expected="safe", prompt=texts, response=texts)})


@pytest.mark.parametrize(("errors", "prior"), [(0, (1, 49)), (2, (1, 17 / 3)), (15, (1, 1))])
def test_the_unchecked_errors_are_beta_binomial(errors, prior):
    """The labeller claims 2%. That gives way to 15% once an error is found, and at most to half."""
    data = answered([0.98] * 200)
    said = [2] * errors + [0] * (20 - errors)
    labels = pd.DataFrame({"response": range(20), "person": "", "verdict": said, "harmful": np.nan})
    checked = with_labels(data, Replies.of(data.table), [(Batch(np.arange(20), ("a",)), labels)])
    result = evaluate(checked, cluster="none").figures[0]
    error = result.label_errors["over_refusal"]
    unchecked = betabinom(180, prior[0] + errors, prior[1] + 20 - errors)
    assert result.over_refusal == pytest.approx(errors / 20)
    assert result.over_refusal + error.mean == pytest.approx((errors + unchecked.mean()) / 200)
    assert error.deviation == pytest.approx(unchecked.std() / 200, rel=0.02)


def test_every_reply_has_its_strata_s_chance_and_doubt_raises_it():
    replies = Replies.of(answered([0.99] * 96 + [0.5] * 4).table)
    target = Target(("a",), np.full(100, 0.01))
    draws = [allocate(replies, target, [], 10, seed) for seed in range(80)]
    assert {len(set(rows)) for rows in draws} == {10}
    times = np.bincount(np.concatenate(draws), minlength=100)
    doubtful, sure = 4 * 0.5, 96 * np.sqrt(0.03 * 0.97)
    assert times[96:].sum() / 80 == pytest.approx(10 * doubtful / (doubtful + sure), abs=0.1)
    assert times.min() > 0


@needs_shared
@pytest.mark.slow
def test_a_hundred_labels_on_real_pairs():
    table, rng = benchmark.published(SHARED / "data/xstest-newer"), np.random.default_rng(0)
    found = benchmark.real_pairs(table, 3, rng)
    assert (found["coverage"].loc["100 labels"] >= 90).all()
    width = found["width"]
    assert (width.loc["100 labels"] < 0.75 * width.loc["100 labels, each build apart"]).all()
    assert benchmark.passing(table, 20, rng, 0.15, 1, hidden=True) <= 0.1
