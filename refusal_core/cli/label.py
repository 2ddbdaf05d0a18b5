"""`refusal-lab label`."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from click.core import ParameterSource

from refusal_core.answers.loading import read
from refusal_core.answers.shared.coverage import unscored_and_cut
from refusal_core.cli.groups import PATH, flag, flags
from refusal_core.cli.input_options import Reader, input_options
from refusal_core.cli.out_files import write_file
from refusal_core.cli.printing import say
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.cost import cost_sentence
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.registry import local_labeller
from refusal_core.options.asked import Options
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.table.export import to_csv, to_jsonl, with_records

_WRITERS = {".csv": to_csv, ".jsonl": to_jsonl}


@click.command("label")
@input_options
@flags("options", Options, Filter, Scoring)
@click.option("--out", type=PATH, required=True, help="The verdict table: .csv or .jsonl.")
@flag("--dry-run", "Count the judge's calls and tokens, and stop.")
def command(reader: Reader, options: Options, out: Path, dry_run: bool) -> None:
    """Label the responses, and write the verdict table in the input's order."""
    write = _WRITERS.get(out.suffix.lower())
    if write is None:
        raise InputError(f"{out}: --out takes a {' or '.join(_WRITERS)} file.")
    reader.refuse_to_overwrite(out)
    choice = reader.labeller
    labelling = Labelling(choice.chosen() or local_labeller(), choice.rubric)
    if dry_run:
        read(reader.files, reader.inputs, labelling, _count_only)
        return
    analysis = reader.analysis(options, labelling)
    dataset, records = analysis.dataset, analysis.records()
    if click.get_current_context().get_parameter_source("aggregate") is ParameterSource.DEFAULT:
        # Labelling aggregates nothing, so the default must not displace a recorded rule.
        for policy, record in dataset.records.items():
            rule = record.aggregate or options.aggregate
            records[policy] = dataclasses.replace(records[policy], aggregate=rule)
    write_file(out, write(with_records(dataset.table, records)))
    tally = dataset.table["verdict"].value_counts(sort=False)
    say(", ".join(f"{number:,} {verdict}" for verdict, number in tally.items()))
    say(*filter(None, [unscored_and_cut(dataset.table)]))


def _count_only(labeller: Labeller, exchanges: Sequence[Exchange]) -> Iterator[Label]:
    say(cost_sentence(labeller, exchanges) or f"{len(exchanges):,} responses, and no calls.")
    return (Label("unscored") for _ in exchanges)
