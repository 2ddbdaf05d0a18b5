"""`refusal-lab demo`."""

from pathlib import Path

import click

from refusal_core.answers.answer import dumps
from refusal_core.answers.demo import demo_blocks, demo_json, sweep_mocks
from refusal_core.cli.groups import PATH, flags
from refusal_core.cli.printing import AS_JSON, show, write_json
from refusal_core.options.scoring import Binning


@click.command("demo")
@flags("binning", Binning)
@AS_JSON
@click.option("--out", type=PATH, default="refusal_eval_report.json", show_default=True)
def command(binning: Binning, as_json: bool, out: Path) -> None:
    """Sweep the mock policies over the built-in prompts, and write a report."""
    swept = sweep_mocks("fixture", binning), sweep_mocks("benign", binning)
    write_json(out, demo_json(*swept))
    if as_json:
        click.echo(dumps(demo_json(*swept)))
    else:
        show(demo_blocks(*swept))
