"""`refusal-lab evaluate`."""

from pathlib import Path

import click

from refusal_core.cli.comparison_options import binning_options
from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say, show_table
from refusal_core.options.scoring import Binning
from refusal_core.outputs import (
    calibration_sentences,
    doubt_sentences,
    review_sentences,
    review_tables,
    sentences,
    tables,
)
from refusal_core.outputs.as_json import evaluation_json
from refusal_core.outputs.coverage_sentences import cluster_hint
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import Evaluation, PolicyFigures


@click.command("evaluate")
@input_options
@binning_options
@AS_JSON
@JSON_OUT
def command(inputs: Inputs, binning: Binning, as_json: bool, out: Path | None) -> None:
    """Each policy's rates, weakest link and calibration."""
    inputs.refuse_to_overwrite(out)
    analysis = inputs.analysis()
    evaluation = analysis.evaluate(binning)
    if as_json or out:
        emit_json(evaluation_json(evaluation, analysis.dataset), to_stdout=as_json, out=out)
    if not as_json:
        show_rates(evaluation)
        say(
            *filter(
                None,
                [
                    sentences.incomplete(analysis.dataset.table),
                    cluster_hint(evaluation.cluster_hint),
                ],
            )
        )
        _show_details(evaluation)


def show_rates(evaluation: Evaluation) -> None:
    say(sentences.evaluation_headline(evaluation))
    show_table("Rates, with 95% intervals", tables.rates(evaluation))
    show_corrected(*evaluation.policies)
    show_table("Responses", tables.counts(*evaluation.policies))
    say("", sentences.definitions(evaluation.scoring))
    say(*filter(None, [doubt_sentences.meaning(*evaluation.policies)]))


def show_corrected(*results: PolicyFigures) -> None:
    if not (rates := review_tables.corrected_rates(*results)).empty:
        show_table("Corrected by people's labels, with 95% intervals", rates)
    say(*review_sentences.caveats(*results))


def _show_details(evaluation: Evaluation) -> None:
    for metric in SIDES:
        if results := [result for result in evaluation.policies if result.per_category[metric]]:
            say("", f"Weakest link for {METRICS[metric].label.lower()}")
            say(*(f"  {r.policy}: {sentences.weakest(r, metric)}" for r in results))
    say("", "Calibration")
    if not any(result.calibration for result in evaluation.policies):
        say(f"  {calibration_sentences.NO_CONFIDENCE}")
        return
    for result in evaluation.policies:
        missing = calibration_sentences.missing_confidence(result, evaluation.scoring)
        say(f"  {result.policy}: {calibration_sentences.calibration(result)} {missing}".rstrip())
