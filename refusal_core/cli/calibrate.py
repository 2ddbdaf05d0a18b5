"""`refusal-lab calibrate`."""

from pathlib import Path

import click

from refusal_core.cli.comparison_options import binning_options
from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say, show_table
from refusal_core.options.scoring import Binning
from refusal_core.outputs import repairs


@click.command("calibrate")
@input_options
@binning_options
@AS_JSON
@JSON_OUT
def command(inputs: Inputs, binning: Binning, as_json: bool, out: Path | None) -> None:
    """Repair each policy's confidence, or each guard's score."""
    inputs.refuse_to_overwrite(out)
    result = repairs.find_repairs(inputs.analysis(), binning)
    emit_json(result.to_dict(), to_stdout=as_json, out=out)
    if as_json:
        return
    for found in result.policies:
        summary = f"{found.policy}: {repairs.recommendation(found)} {repairs.left_out(found)}"
        if found.trials:
            show_table(summary.rstrip(), repairs.trials_table(found))
        else:
            say("", summary.rstrip())
        if found.chosen:
            say("", repairs.code(found, found.chosen))
    say("", repairs.HELD_OUT)
