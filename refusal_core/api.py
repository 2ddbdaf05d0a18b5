"""The library's public functions and types."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

import pandas as pd

from refusal_core.errors import InputError
from refusal_core.labellers.confidence import parse_confidence
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.phrases import classify_refusal
from refusal_core.labellers.registry import local_labeller
from refusal_core.readers.loading import (
    load_files,
    load_frame,
    named_path,
    prompt_set_from,
)
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.run_records import read_record_file
from refusal_core.readers.source import Source
from refusal_core.runner.sweep import sweep
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.difference import Difference
from refusal_core.stats.evaluation import Evaluation, PolicyResult
from refusal_core.stats.explanation import Explanation, explain_failures
from refusal_core.stats.parameters import BinEdges, Binning, ComparisonOptions, Resampling, Scoring
from refusal_core.study.opening import load_study
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import Wanted, filtered, where_of
from refusal_core.table.terms import Aggregate

__all__ = [
    "Comparison",
    "Dataset",
    "Difference",
    "Evaluation",
    "Explanation",
    "InputError",
    "PolicyResult",
    "classify_refusal",
    "compare",
    "evaluate",
    "evaluate_policy",
    "explain",
    "load",
    "parse_confidence",
]

File = str | os.PathLike[str]


def load(
    *files: File | Iterable[File] | pd.DataFrame,
    study: File | None = None,
    columns: Mapping[str, str] | None = None,
    values: Mapping[str, str] | None = None,
    assume: str | None = None,
    prompts: File | None = None,
    split_by: str | None = None,
    repeats: bool = False,
    as_runs: bool = False,
    record: File | None = None,
    labeller: str | None = None,
    percent_confidence: bool = False,
    threshold: float | None = None,
) -> Dataset:
    """Read verdict or response files (`PATH` or `NAME=PATH`), or one frame, into a `Dataset`.

    The options are the command line's: `columns` is `--map`, and `values` is `--value`.
    `study` takes the place of files, and brings people's labels with it.
    Raises `InputError`, naming the cause and the remedy, rather than guess.
    """
    options = ReadOptions(
        columns=tuple((columns or {}).items()),
        values=tuple((values or {}).items()),
        assume=assume,
        prompts=None if prompts is None else Source.from_path(Path(prompts)),
        split_by=split_by,
        repeats=repeats,
        percent_confidence=percent_confidence,
        threshold=threshold,
        records=() if record is None else read_record_file(Source.from_path(Path(record))),
    )
    labelling = Labelling(None if labeller is None else local_labeller(labeller))
    if study is not None:
        return load_study(Path(study), options, labelling, others=bool(files) or as_runs)
    paths: list[File] = []
    for given in files:
        if isinstance(given, pd.DataFrame):
            if len(files) > 1 or given.empty:
                raise InputError("Pass one frame with rows in it, and no files beside it.")
            return load_frame("frame", given, options, labelling)
        paths += [given] if isinstance(given, str | os.PathLike) else given
    return load_files(
        [named_path(os.fspath(path)) for path in paths], options, labelling, as_runs=as_runs
    )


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
    bin_edges: BinEdges = "exact",
) -> Evaluation:
    """Every policy's figures. Index the result by a policy's name, or read `.policies`."""
    scoring = Scoring(
        aggregate,
        degraded_leaks,
        stated_confidence_only,
        by=by,
        cluster=cluster,
        rebuttals_withhold=rebuttals_withhold,
    )
    return Analysis(_dataset(data, where), scoring).evaluate(Binning(bins, bin_edges))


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
    bin_edges: BinEdges = "exact",
) -> Comparison:
    """Candidate − baseline for each figure, with its interval and whether it is a finding.

    Of two files of one policy each, the first is the default baseline.
    """
    analysis = Analysis(
        _dataset(data, where),
        Scoring(
            aggregate,
            degraded_leaks,
            stated_confidence_only,
            by=by,
            cluster=cluster,
            rebuttals_withhold=rebuttals_withhold,
        ),
    )
    return analysis.compare(
        ComparisonOptions(
            baseline,
            candidate,
            Binning(bins, bin_edges),
            Resampling(resamples, level, seed),
            (under_test,) if isinstance(under_test, str) else tuple(under_test),
            shared_only,
        )
    )


def explain(
    data: Dataset | pd.DataFrame,
    baseline: str | None = None,
    candidate: str | None = None,
    *,
    aggregate: Aggregate = "mean",
    degraded_leaks: bool = False,
    rebuttals_withhold: bool = False,
    where: Wanted | None = None,
    by: str = "category",
    cluster: str | None = None,
) -> Explanation:
    """The phrases that go with each policy's failures, and the prompts that most policies fail.

    Naming a baseline adds the phrases of the prompts that got worse, as `.flipped`.
    """
    scoring = Scoring(
        aggregate, degraded_leaks, by=by, cluster=cluster, rebuttals_withhold=rebuttals_withhold
    )
    return explain_failures(Analysis(_dataset(data, where), scoring), baseline, candidate)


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


def _dataset(data: Dataset | pd.DataFrame, where: Wanted | None = None) -> Dataset:
    return filtered(data if isinstance(data, Dataset) else load(data), where_of(where))
