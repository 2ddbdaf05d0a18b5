"""`refusal-lab history`."""

import dataclasses
from pathlib import Path

import click

from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say, show_table
from refusal_core.cli.survey_options import ORDER
from refusal_core.errors import InputError, Option, Remedy
from refusal_core.outputs import history_text, ranking_text, sentences
from refusal_core.outputs.survey_json import history_json
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.history.series import trace_history

_MOST_SLICES = 2


@click.command("history")
@input_options
@ORDER
@AS_JSON
@JSON_OUT
def command(inputs: Inputs, order: str | None, as_json: bool, out: Path | None) -> None:
    """When a rate changed, over a series of builds or a folder of them."""
    inputs.refuse_to_overwrite(out)
    analysis = _builds(inputs, order)
    history = trace_history(analysis, order)
    emit_json(history_json(history, analysis), to_stdout=as_json, out=out)
    if as_json:
        return
    say(history_text.headline(history), *history_text.warnings(history))
    if history.changes:
        show_table("Changes", history_text.changes_table(history.changes))
    builds = history_text.builds_table(history, history.notable_slices[:_MOST_SLICES])
    show_table(history_text.ordering(history), builds)
    notes = [history_text.NEWEST, ranking_text.unrecorded(history.unknown)]
    say("", *filter(None, notes), sentences.definitions(analysis.scoring))


def _builds(inputs: Inputs, order: str | None) -> Analysis:
    """In a log of one policy over time, the column that orders the builds also tells them apart."""
    may_split = order is not None and not inputs.options.split_by and not inputs.study
    try:
        analysis = inputs.analysis()
    except InputError as error:
        if not (may_split and error.question and error.question.kind == "duplicates"):
            raise
    else:
        if len(policies := analysis.dataset.policies) > 1:
            return analysis
        if not may_split:
            raise InputError(
                f"A history needs several builds; there is only {policies[0]!r}.",
                remedy=Remedy(
                    "Add files, or name the column that tells its builds apart with ",
                    Option("order", "COLUMN"),
                    ".",
                ),
            )
    options = dataclasses.replace(inputs.options, split_by=order)
    return dataclasses.replace(inputs, options=options).analysis()
