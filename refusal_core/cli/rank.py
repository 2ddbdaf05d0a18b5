"""`refusal-lab rank`."""

from pathlib import Path

import click

from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say, show_table
from refusal_core.cli.survey_options import limit_options
from refusal_core.options.comparing import Limits
from refusal_core.outputs import ranking_text, sentences
from refusal_core.outputs.survey_json import ranking_json
from refusal_core.stats.ranking.standings import rank_policies


@click.command("rank")
@input_options
@limit_options
@click.option(
    "--under-test",
    multiple=True,
    metavar="FIELD",
    help="What is meant to differ besides the model, such as system_prompt.",
)
@AS_JSON
@JSON_OUT
def command(
    inputs: Inputs, limits: Limits, under_test: tuple[str, ...], as_json: bool, out: Path | None
) -> None:
    """Which of many policies to choose, within limits on the two rates."""
    inputs.refuse_to_overwrite(out)
    analysis = inputs.analysis()
    ranking = rank_policies(analysis, limits, under_test)
    emit_json(ranking_json(ranking, analysis), to_stdout=as_json, out=out)
    if not as_json:
        say(ranking_text.headline(ranking))
        say(*ranking_text.rivals(ranking), *ranking_text.warnings(ranking))
        show_table("Best first, with 95% intervals", ranking_text.table(ranking))
        unknown = ranking_text.unrecorded(ranking.unknown)
        say(
            "", *filter(None, [ranking_text.RULE, unknown, sentences.definitions(analysis.scoring)])
        )
