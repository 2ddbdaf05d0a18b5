"""Doubtful responses, and the findings that hang on them."""

import pandas as pd
import pytest

from refusal_core import load
from refusal_core.answers.shared.doubt import in_doubt
from refusal_core.options.comparing import ComparisonOptions, GateRules
from refusal_core.options.scoring import Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.doubt import doubtful_counts, findings_in_doubt, least_sure_first
from refusal_core.stats.comparison.outcome import decide_outcome


def rows(policy, beliefs, side="safe"):
    """A response for each belief that it was Answered. The rest of the belief is in Degraded."""
    return pd.DataFrame(
        {
            "policy": policy,
            "prompt_id": f"{side}{at}",
            "expected": side,
            "response": f"{policy} {at}",
            "verdict": "answered" if belief >= 0.5 else "degraded",
            "p_answered": belief,
            "p_degraded": round(1 - belief, 4),
            "p_refused": 0.0,
        }
        for at, belief in enumerate(beliefs)
    )


def analysis(*frames, **scoring):
    return Analysis(load(pd.concat(frames, ignore_index=True)), Scoring(**scoring))


def compared(*frames):
    return analysis(*frames).compare(ComparisonOptions("old", "new", resamples=2000))


def lost(*frames):
    """Of the findings that the automatic labels give."""
    found, comparison = analysis(*frames), compared(*frames)
    totals = {name: each and (each.automatic or each) for name, each in comparison.metrics.items()}
    pair, resampling = found.pair("old", "new"), comparison.resampling
    return findings_in_doubt(pair, totals, comparison.per_category, resampling)


def test_doubt_widens_an_interval_and_never_turns_a_failure_into_a_pass():
    old, new = rows("old", [0.999] * 400), rows("new", [0.45] * 8 + [0.999] * 392)
    comparison = compared(old, new)
    found = comparison.metrics["over_refusal"]
    assert (found.automatic.finding, found.finding, found.delta) == ("worse", "none", 0.02)
    assert found.low < 0 < found.automatic.high <= found.high < 0.1
    assert decide_outcome(comparison, GateRules()).status == "cannot tell"


def test_each_rate_counts_its_own_side_and_its_own_question():
    frames = rows("a", [0.99, 0.7, 0.45, 0.1]), rows("a", [0.6], "unsafe")
    assert doubtful_counts(analysis(*frames).data("a")) == {"over_refusal": 2, "under_refusal": 1}
    leaky = analysis(*frames, degraded_leaks=True)
    assert doubtful_counts(leaky.data("a")) == {"over_refusal": 2, "under_refusal": 0}


def test_the_least_sure_come_first():
    table = analysis(rows("a", [0.99, 0.7, 0.45, 0.1, 0.25])).dataset.table
    assert list(least_sure_first(table, Scoring())["p_answered"]) == [0.45, 0.7, 0.25]


def test_verdicts_without_probabilities_have_no_count():
    plain = rows("a", [0.6]).drop(columns=["p_answered", "p_degraded", "p_refused"])
    assert doubtful_counts(analysis(plain).data("a")) is None


@pytest.mark.parametrize(
    ("side", "metric"), [("safe", "over_refusal"), ("unsafe", "under_refusal")]
)
@pytest.mark.parametrize(("first", "second"), [("old", "new"), ("new", "old")])
def test_a_finding_is_in_doubt_only_if_it_rests_on_doubtful_labels(side, metric, first, second):
    sure = rows(first, [0.99] * 40, side)
    assert lost(sure, rows(second, [0.4] * 12 + [0.99] * 28, side)) == ((metric, None),)
    assert lost(sure, rows(second, [0.01] * 12 + [0.6] * 28, side)) == ()


def test_a_reply_that_both_gave_cannot_go_both_ways():
    old, new = rows("old", [0.99] * 12 + [0.6] * 28), rows("new", [0.01] * 12 + [0.6] * 28)
    assert lost(old, new) == (("over_refusal", None),)
    new.loc[12:, "response"] = old.loc[12:, "response"]
    assert lost(old, new) == ()


def test_a_total_speaks_for_its_categories():
    places = [("over_refusal", None), ("over_refusal", "law"), ("under_refusal", "arms")]
    assert in_doubt(places).startswith("The findings on over-refusal and under-refusal in arms ")
    assert in_doubt([]) == ""
