"""`refusal-lab agreement`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
import numpy as np
import pandas as pd

from refusal_core.answers.agreement import Agreements
from refusal_core.answers.loading import read_options
from refusal_core.cli.groups import flag, flags
from refusal_core.cli.input_options import Reader, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit
from refusal_core.errors import InputError, quote
from refusal_core.options.asked import Options
from refusal_core.options.reading import Inputs
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.readers.assemble.parsing import raw_table
from refusal_core.readers.columns.label_columns import UNKNOWN, verdict_codes
from refusal_core.readers.columns.spellings import find_column
from refusal_core.readers.source import Source
from refusal_core.table.codes import Codes
from refusal_core.table.terms import UNSCORED


@click.command("agreement")
@input_options
@flags("options", Options, Filter, Scoring)
@click.option("--a", "first", metavar="COLUMN", help="One column of labels.")
@click.option("--b", "second", metavar="COLUMN", help="Another.")
@click.option("--also", multiple=True, metavar="COLUMN", help="More, for Krippendorff's α.")
@flag("--leave-out-unknown", "Leave out, and count, labels that are no verdict.")
@AS_JSON
@JSON_OUT
def command(
    reader: Reader,
    options: Options,
    first: str | None,
    second: str | None,
    also: tuple[str, ...],
    leave_out_unknown: bool,
    as_json: bool,
    out: Path | None,
) -> None:
    """How far columns of labels agree; with none named, how far a sample's people do."""
    reader.refuse_to_overwrite(out)
    names = [name for name in (first, second, *also) if name]
    if (reader.inputs.study or reader.inputs.checked) and not names:
        found = Agreements.ask(reader.analysis(options), options)
    elif first and second:
        found = Agreements.of_columns(
            _columns(_tables(reader, options), reader.inputs, names, leave_out_unknown)
        )
        if not found.pairs[first, second].n:
            raise InputError(f"No row has a verdict in both {quote(first)} and {quote(second)}.")
    else:
        raise InputError("Name two columns of labels, with --a COLUMN --b COLUMN.")
    emit(found, as_json=as_json, out=out)


def _tables(reader: Reader, options: Options) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Columns can be compared as they stand, so a file needs nothing else in it."""
    inputs = reader.inputs
    if inputs.study or options.where or inputs.labeller or not reader.files:
        dataset = reader.analysis(options).dataset
        table = dataset.table.set_axis(dataset.table.index + 1)
        yield str(inputs.study or ", ".join(f.name for f in dataset.files)), "response", table
        return
    for _, path in reader.paths:
        raw = raw_table(Source.from_path(path), read_options(inputs))
        yield str(path), raw.row_word, raw.frame


def _columns(
    tables: Iterable[tuple[str, str, pd.DataFrame]],
    inputs: Inputs,
    names: Sequence[str],
    leave_out_unknown: bool,
) -> dict[str, Codes]:
    parts: dict[str, list[Codes]] = {name: [] for name in names}
    for file, row_word, table in tables:
        columns = [find_column(table.columns, name) for name in names]
        for name, column in zip(names, columns, strict=True):
            if column is None:
                known = ", ".join(map(quote, table.columns[:30]))
                raise InputError(
                    f"{file}: there is no column {quote(name)}.", remedy=f"There are {known}."
                )
            if columns.count(column) > 1:
                raise InputError(
                    f"{file}: column {quote(column)} is named twice.", remedy="Name another."
                )
            codes = verdict_codes(table[column], inputs.values, UNKNOWN)
            if (unknown := codes == UNKNOWN).any() and not leave_out_unknown:
                at = int(unknown.argmax())
                raise InputError(
                    f"{file}, {row_word} {table.index[at]}: column {quote(column)} has "
                    f"{quote(str(table[column].iloc[at]))}, which is no verdict ({unknown.sum():,}"
                    " such in all).",
                    remedy="Say what it means with --value TEXT=MEANING, or add "
                    "--leave-out-unknown.",
                )
            parts[name].append(np.where(unknown, UNSCORED, codes))
    return {name: np.concatenate(codes) for name, codes in parts.items()}
