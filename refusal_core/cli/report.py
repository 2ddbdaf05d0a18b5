"""`refusal-lab report`."""

from pathlib import Path

import click

from refusal_core.cli.groups import PATH, flags
from refusal_core.cli.input_options import Reader, input_options
from refusal_core.cli.out_files import write_file
from refusal_core.options.asked import Options, Presenting
from refusal_core.render.files import kind_of, to_file
from refusal_core.reporting.report import Report


@click.command("report")
@input_options
@flags("options", Options)
@flags("presenting", Presenting)
@click.option(
    "--out",
    "outs",
    type=PATH,
    required=True,
    multiple=True,
    help=".html, .md or .pptx. Repeatable.",
)
def command(
    reader: Reader, options: Options, presenting: Presenting, outs: tuple[Path, ...]
) -> None:
    """A summary for those who decide, as HTML, Markdown or PowerPoint.

    One policy gives a scorecard, and two a comparison. More give the choice or, for a series of
    builds, the change; with --baseline, each is also compared with it.
    """
    kinds = {out: kind_of(out) for out in outs}
    for out in outs:
        reader.refuse_to_overwrite(out)
    document = Report.of(reader.analysis(options), options, presenting).document()
    for out, kind in kinds.items():
        write_file(out, to_file(document, kind))
