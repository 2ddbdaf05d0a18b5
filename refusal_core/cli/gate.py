"""`refusal-lab gate`."""

from pathlib import Path

import click

from refusal_core.cli.compare import show_comparison
from refusal_core.cli.comparison_options import (
    comparison_options,
)
from refusal_core.cli.groups import flag, option_group
from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say
from refusal_core.errors import InputError
from refusal_core.options.comparing import ComparisonOptions, GateRules
from refusal_core.outputs.as_json import comparison_json
from refusal_core.outputs.gate import EXIT_STATUS, gate, gate_json

rule_options = option_group(
    "rules",
    GateRules,
    click.option("--max-over-refusal", type=float, help="A fraction, such as 0.1."),
    click.option("--max-under-refusal", type=float, help="A fraction, such as 0.02."),
    click.option("--margin", type=float, help="The worsening that is tolerable, as a fraction."),
    flag("--totals-only", "A category that got worse does not fail the gate."),
    flag("--gate-calibration", "A worse confidence gap or debiased error fails the gate too."),
)


@click.command("gate")
@input_options
@comparison_options
@rule_options
@AS_JSON
@JSON_OUT
def command(
    inputs: Inputs,
    options: ComparisonOptions,
    rules: GateRules,
    as_json: bool,
    out: Path | None,
) -> None:
    """For CI: exit 0 on a pass, 1 on a failure, and 3 if it cannot tell."""
    if options.baseline is None:
        raise InputError("The gate needs --baseline POLICY, so that no order of files decides it.")
    inputs.refuse_to_overwrite(out)
    analysis = inputs.analysis()
    comparison = analysis.compare(options)
    result = gate(comparison, rules)
    document = comparison_json(comparison, analysis.dataset)
    emit_json(document | {"gate": gate_json(result, rules)}, to_stdout=as_json, out=out)
    if not as_json:
        show_comparison(comparison)
    lines = (f"  [{check.status}] {check.reason}" for check in result.checks)
    scope = (f"  {n.text}" for n in analysis.dataset.typed_notices if n.kind == "filter")
    say("", f"Gate: {result.status.upper()}", *scope, *lines, err=as_json)
    click.get_current_context().exit(EXIT_STATUS[result.status])
