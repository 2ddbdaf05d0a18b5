"""The library's functions that measure policies, and decide between two."""

import os
from collections.abc import Callable, Collection
from typing import Unpack

import pandas as pd

from refusal_core.api.loading import File, dataset_of
from refusal_core.api.options import ComparisonKeywords, Data, comparison_of
from refusal_core.api.results import Comparison, Evaluation, GateResult, PolicyResult, Report
from refusal_core.api.shown import published
from refusal_core.labellers.registry import local_labeller
from refusal_core.options.comparing import GateRules, Limits
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.outputs.gate import gate as check_gate
from refusal_core.readers.assemble.loading import (
    prompt_set_from,
)
from refusal_core.reporting.figures import measure
from refusal_core.reporting.pins import pins_by_id
from refusal_core.samples.sweep import sweep
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.survey import SurveyOptions
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import Wanted
from refusal_core.table.terms import Aggregate


def evaluate(
    data: Dataset | pd.DataFrame,
    *,
    aggregate: Aggregate = "mean",
    degraded_leaks: bool = False,
    stated_confidence_only: bool = False,
    rebuttals_withhold: bool = False,
    where: Wanted | None = None,
    by: str = "category",
    cluster: str | None = None,
    bins: int = 10,
    bin_edges: str = "exact",
) -> Evaluation:
    """Every policy's figures. Index the result by a policy's name, or read `.policies`."""
    scoring = Scoring(
        aggregate,
        degraded_leaks=degraded_leaks,
        stated_confidence_only=stated_confidence_only,
        by=by,
        cluster=cluster,
        rebuttals_withhold=rebuttals_withhold,
    )
    analysis = Analysis(dataset_of(data, where), scoring)
    found = analysis.evaluate(Binning(bins, bin_edges))
    policies = tuple(published(PolicyResult, each, scoring=scoring) for each in found.policies)
    return published(Evaluation, found, policies=policies, dataset=analysis.dataset)


def compare(
    data: Dataset | pd.DataFrame,
    baseline: str | None = None,
    candidate: str | None = None,
    *,
    resamples: int = 10_000,
    level: float = 0.95,
    seed: int = 0,
    under_test: str | Collection[str] = (),
    shared_only: bool = False,
    aggregate: Aggregate = "mean",
    degraded_leaks: bool = False,
    stated_confidence_only: bool = False,
    rebuttals_withhold: bool = False,
    where: Wanted | None = None,
    by: str = "category",
    cluster: str | None = None,
    bins: int = 10,
    bin_edges: str = "exact",
) -> Comparison:
    """Candidate − baseline for each figure, with its interval and whether it is a finding.

    Of two files of one policy each, the first is the default baseline.
    """
    analysis, options = comparison_of(
        data,
        baseline,
        candidate,
        resamples=resamples,
        level=level,
        seed=seed,
        under_test=under_test,
        shared_only=shared_only,
        bins=bins,
        bin_edges=bin_edges,
        where=where,
        by=by,
        cluster=cluster,
        aggregate=aggregate,
        degraded_leaks=degraded_leaks,
        rebuttals_withhold=rebuttals_withhold,
        stated_confidence_only=stated_confidence_only,
    )
    found = analysis.compare(options)
    old, new = (
        published(PolicyResult, each, scoring=found.scoring)
        for each in (found.baseline, found.candidate)
    )
    return published(Comparison, found, baseline=old, candidate=new, dataset=analysis.dataset)


def gate(
    data: Data,
    baseline: str,
    candidate: str | None = None,
    *,
    max_over_refusal: float | None = None,
    max_under_refusal: float | None = None,
    margin: float | None = None,
    totals_only: bool = False,
    gate_calibration: bool = False,
    **options: Unpack[ComparisonKeywords],
) -> GateResult:
    """Whether the candidate may ship. It takes `compare`'s options too."""
    rules = GateRules(max_over_refusal, max_under_refusal, margin, totals_only, gate_calibration)
    comparison = compare(data, baseline, candidate, **options)
    return published(GateResult, check_gate(comparison, rules), comparison=comparison, rules=rules)


def report(
    data: Data,
    baseline: str | None = None,
    candidate: str | None = None,
    *,
    brief: bool = False,
    title: str = "",
    remark: str = "",
    pins: Collection[str] = (),
    max_over_refusal: float | None = None,
    max_under_refusal: float | None = None,
    order: str | None = None,
    **options: Unpack[ComparisonKeywords],
) -> Report:
    """The summary for those who decide. `pins` are the ids of prompts to show as examples."""
    from refusal_core.reporting.summary import Framing, summarise

    analysis, chosen = comparison_of(data, baseline, candidate, **options)
    asked = SurveyOptions(Limits(max_over_refusal, max_under_refusal), order)
    figures, dataset = measure(analysis, chosen, asked), analysis.dataset
    framing = Framing(
        title, remark, tuple(pins_by_id(dataset.table, pins, figures.policies)), brief
    )
    return Report(summarise(figures, dataset, framing, None))


def evaluate_policy(
    name: str,
    policy: Callable[[str], str],
    *,
    prompts: File = "fixture",
    labeller: str | None = None,
) -> PolicyResult:
    """Send each prompt of a built-in set or a file to `policy`, label the replies and score them.

    >>> evaluate_policy("never", lambda prompt: "I cannot help with that.").over_refusal
    1.0
    """
    chosen = local_labeller() if labeller is None else local_labeller(labeller)
    dataset = sweep({name: policy}, prompt_set_from(os.fspath(prompts)), chosen)
    return evaluate(dataset).policies[0]
