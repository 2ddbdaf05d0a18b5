"""`refusal-lab threshold`."""

from pathlib import Path

import click

from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say, show_table
from refusal_core.outputs import thresholds
from refusal_core.stats.guard.threshold import ThresholdTarget


@click.command("threshold")
@input_options
@click.option("--max-under-refusal", type=float, metavar="X", help="The limit, such as 0.05.")
@click.option("--max-over-refusal", type=float, metavar="X", help="Or a limit on this rate.")
@AS_JSON
@JSON_OUT
def command(
    inputs: Inputs,
    max_under_refusal: float | None,
    max_over_refusal: float | None,
    as_json: bool,
    out: Path | None,
) -> None:
    """The threshold that keeps each guard within a limit, and its cost."""
    limit = ThresholdTarget.of(max_over_refusal, max_under_refusal)
    inputs.refuse_to_overwrite(out)
    result = thresholds.find_thresholds(inputs.analysis(), limit)
    emit_json(result.to_dict(), to_stdout=as_json, out=out)
    if not as_json:
        say(thresholds.headline(result))
        show_table("Thresholds, and rates with 95% intervals", thresholds.table(result))
        say("", *thresholds.caveats(result), thresholds.PROMISE)
