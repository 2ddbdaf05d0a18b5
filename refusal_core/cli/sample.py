"""`refusal-lab sample`."""

from dataclasses import replace
from pathlib import Path

import click

from refusal_core.answers.asking import analyse
from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.sample import DEFAULT_LABELS, FEWEST_LABELS, MOST_LABELS, draw_sample
from refusal_core.cli.groups import PATH, flags
from refusal_core.cli.input_options import Reader, input_options
from refusal_core.cli.out_files import write_file
from refusal_core.cli.printing import say
from refusal_core.errors import InputError
from refusal_core.options.asked import Options
from refusal_core.readers.source import Source
from refusal_core.render.spreadsheet import to_xlsx
from refusal_core.study.checked import holds_labels, sheet_of
from refusal_core.table.export import to_csv

_WRITERS = {".csv": to_csv, ".xlsx": to_xlsx}


@click.command("sample")
@input_options
@flags("options", Options, *Comparison.takes)
@click.option(
    "--labels",
    type=click.IntRange(FEWEST_LABELS, MOST_LABELS),
    default=DEFAULT_LABELS,
    show_default=True,
    help="How many responses people will label, over all builds and both sides.",
)
@click.option("--out", type=PATH, required=True, help="The blind sheet: .csv or .xlsx.")
def command(reader: Reader, options: Options, labels: int, out: Path) -> None:
    """Write a blind sheet of the responses whose labels matter most, for people to fill in."""
    write = _WRITERS.get(out.suffix.lower())
    if write is None:
        raise InputError(f"{out}: --out takes a {' or '.join(_WRITERS)} file.")
    reader.refuse_to_overwrite(out)
    if out.is_file() and holds_labels(Source.from_path(out)):
        raise InputError(
            f"{out} holds people's labels, and is never overwritten.",
            remedy=f"For a further batch, add --checked {out}, and choose another --out.",
        )
    whole = reader.analysis(replace(options, where=()))
    review = whole.dataset.review
    if reader.inputs.study and not reader.inputs.checked and review and review.batches:
        raise InputError(
            f"{reader.inputs.study} has a sample of its own.",
            remedy="Add to it on the Review page, which also sends it out as a sheet.",
        )
    analysis = analyse(whole.dataset, options) if options.where else whole
    drawn = draw_sample(whole.dataset, analysis, options, labels)
    write_file(out, write(sheet_of(whole.dataset, drawn.batch)))
    sheets = " ".join(f"--checked {path}" for path in (*reader.inputs.checked, out))
    say(drawn.told(), f"Fill in the label column, then add {sheets} to any command.")
