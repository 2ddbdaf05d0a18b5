import numpy as np
import pytest
from scipy.stats import binom

from refusal_core.options.scoring import Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.power import prompts_needed
from refusal_core.stats.rates.stability import stability
from tests.support.tables import dataset, flips, rows


def analysed(*frames):
    return Analysis(dataset(*frames), Scoring())


@pytest.mark.parametrize("as_runs", [False, True])
def test_flips_and_each_rule_match_a_count_on_paper(as_runs):
    frame = rows(["AAA", "ARA", "RDA", "RRU"])
    found = stability(analysed(frame.rename(columns={"sample": "run"} if as_runs else {})), "a")
    assert (found.repeated, found.runs_as_samples) == (4, as_runs)
    assert list(found.flips["prompt_id"]) == ["safe-2", "safe-1"]
    rates = {rule: rates["over_refusal"].value for rule, rates in found.by_rule.items()}
    assert rates == pytest.approx({"mean": 0.5, "majority": 0.5, "any": 0.75, "first": 0.5})


@pytest.mark.parametrize(("each_way", "change"), [(10, 0.05), (40, 0.1), (5, 0.02)])
def test_the_prompts_needed_find_the_change_four_times_in_five(each_way, change):
    contrast = analysed(*flips(each_way, each_way, 500)).pair("a", "b").rate("over_refusal")
    needed, churn = prompts_needed(contrast, change, 0.95), each_way / 500
    chances = [churn + change, churn, 1 - 2 * churn - change]
    worse, better, _ = np.random.default_rng(0).multinomial(needed, chances, 4000).T
    mid_p = 2 * binom.cdf(better, worse + better, 0.5) - binom.pmf(better, worse + better, 0.5)
    assert 0.77 < np.mean(mid_p < 0.05) < 0.88


def test_no_number_of_prompts_is_promised_within_the_noise_floor():
    runs = rows("A" * 10, run=1), rows("R" + "A" * 9, run=2), rows("A" * 10, policy="b", run=1)
    contrast = analysed(*runs).pair("a", "b").rate("over_refusal")
    assert prompts_needed(contrast, 0.1, 0.95) is None
    assert prompts_needed(contrast, 0.2, 0.95) > 10
