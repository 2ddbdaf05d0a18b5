"""`refusal-lab agreement`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click
import numpy as np
import pandas as pd

from refusal_core.cli.groups import flag
from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say, show_table
from refusal_core.errors import InputError, quote
from refusal_core.outputs import review_sentences, review_tables
from refusal_core.outputs.as_json import FORMAT, Json
from refusal_core.readers.assemble.parsing import raw_table
from refusal_core.readers.columns.label_columns import UNKNOWN, verdict_codes
from refusal_core.readers.columns.mapping import find_column
from refusal_core.readers.source import Source
from refusal_core.stats.review import policy_labels
from refusal_core.stats.review.agreement import Panel, panel
from refusal_core.stats.review.results import Agreement
from refusal_core.table.codes import Codes
from refusal_core.table.terms import UNSCORED


@click.command("agreement")
@input_options
@click.option("--a", "first", metavar="COLUMN", help="One column of labels.")
@click.option("--b", "second", metavar="COLUMN", help="Another.")
@click.option("--also", multiple=True, metavar="COLUMN", help="More, for Krippendorff's α.")
@flag("--leave-out-unknown", "Leave out, and count, labels that are no verdict.")
@AS_JSON
@JSON_OUT
def command(
    inputs: Inputs,
    first: str | None,
    second: str | None,
    also: tuple[str, ...],
    leave_out_unknown: bool,
    as_json: bool,
    out: Path | None,
) -> None:
    """How far columns of labels agree; with --study and no columns, how far its people do."""
    inputs.refuse_to_overwrite(out)
    names = [name for name in (first, second, *also) if name]
    labeller = None
    if inputs.study and not names:
        review = inputs.load().review
        if review is None or review.labels.empty:
            raise InputError(
                f"{inputs.study}: nobody has labelled its sample under the present rubric.",
                remedy="Label it on the Review page, or name two columns with --a and --b.",
            )
        people = policy_labels.people_panel(review.labels)
        main = policy_labels.first_against_second(review.labels)
        labeller = policy_labels.labeller_against_people(review, review.outcomes)
    elif first and second:
        people = panel(_columns(inputs, names, leave_out_unknown))
        main = people.pairs[first, second]
        if not main.n:
            raise InputError(f"No row has a verdict in both {quote(first)} and {quote(second)}.")
    else:
        raise InputError("Name two columns of labels, with --a COLUMN --b COLUMN.")
    emit_json(_document(main, people, labeller), to_stdout=as_json, out=out)
    if not as_json:
        _show(people, labeller)


def _tables(inputs: Inputs) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Columns can be compared as they stand, so a file needs nothing else in it."""
    if inputs.study or inputs.where or inputs.labeller_choice.name or not inputs.paths:
        dataset = inputs.load()
        table = dataset.table.set_axis(dataset.table.index + 1)
        yield str(inputs.study or ", ".join(f.name for f in dataset.files)), "response", table
        return
    for _, path in inputs.paths:
        raw = raw_table(Source.from_path(path), inputs.options)
        yield str(path), raw.row_word, raw.frame


def _columns(inputs: Inputs, names: Sequence[str], leave_out_unknown: bool) -> dict[str, Codes]:
    parts: dict[str, list[Codes]] = {name: [] for name in names}
    for file, row_word, table in _tables(inputs):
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
            codes = verdict_codes(table[column], inputs.options.values, UNKNOWN)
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


def _document(main: Agreement | None, people: Panel, labeller: Agreement | None) -> Json:
    return {
        "format": FORMAT,
        **(asdict(main) if main else {"n": 0, "raw": None, "kappa": None}),
        "alpha": people.alpha,
        "pairs": [{"a": a, "b": b} | asdict(found) for (a, b), found in people.pairs.items()],
        "labeller_agreement": labeller and asdict(labeller),
    }


def _show(people: Panel, labeller: Agreement | None) -> None:
    pairs = dict(people.pairs) | ({("The labeller", "people"): labeller} if labeller else {})
    for (a, b), found in pairs.items():
        verdict = review_sentences.agreement(found, between_people=found is not labeller)
        say(f"{a} against {b}. {verdict}")
    if not people.pairs:
        say("No response has been labelled by two people.")
    if len(people.pairs) > 1 and people.alpha is not None:
        say(f"Krippendorff's α, over them all, is {people.alpha:.3f}.")
    named = {f"{a}, {b}": found for (a, b), found in pairs.items()}
    show_table("Agreement, with 95% intervals", review_tables.agreements(named, "Between"))
    for (a, b), found in pairs.items():
        show_table("Responses", review_tables.confusion(found, a, b))
    say("", review_sentences.KAPPA_MEANING)
