"""`refusal-lab compare`."""

from pathlib import Path

import click

from refusal_core.cli.comparison_options import (
    comparison_options,
)
from refusal_core.cli.evaluate import show_corrected
from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say, show_table
from refusal_core.options.comparing import ComparisonOptions
from refusal_core.outputs import (
    doubt_sentences,
    outcome_sentences,
    review_tables,
    sentences,
    tables,
)
from refusal_core.outputs.as_json import comparison_json
from refusal_core.outputs.coverage_sentences import cluster_hint
from refusal_core.stats.comparison.pair_figures import PairFigures


@click.command("compare")
@input_options
@comparison_options
@AS_JSON
@JSON_OUT
def command(inputs: Inputs, options: ComparisonOptions, as_json: bool, out: Path | None) -> None:
    """Whether a candidate really differs from a baseline."""
    inputs.refuse_to_overwrite(out)
    analysis = inputs.analysis()
    comparison = analysis.compare(options)
    emit_json(comparison_json(comparison, analysis.dataset), to_stdout=as_json, out=out)
    if not as_json:
        show_comparison(comparison)


def show_comparison(comparison: PairFigures) -> None:
    say(outcome_sentences.headline(comparison))
    show_table(
        f"{comparison.candidate.policy} minus {comparison.baseline.policy}, with "
        f"{comparison.resampling.level * 100:g}% intervals (changes in rates are in points)",
        tables.differences(comparison),
    )
    if comparison.corrected:
        show_table("The changes, corrected by people", review_tables.corrected_changes(comparison))
    show_corrected(comparison.baseline, comparison.candidate)
    show_table("Responses", tables.counts(comparison.baseline, comparison.candidate))
    doubtful = doubt_sentences.counts(comparison.baseline, comparison.candidate)
    say(
        "",
        sentences.pairing(comparison.pairing),
        sentences.comparability(comparison.comparability),
        sentences.noise(comparison),
        sentences.definitions(comparison.scoring),
        *filter(None, [doubtful, cluster_hint(comparison.cluster_hint)]),
    )
