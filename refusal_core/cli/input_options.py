"""The options that several commands share, each group gathered into one argument."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from refusal_core.cli.groups import PATH, Command, choice, flag, option_group
from refusal_core.cli.labeller_options import LabellerChoice, label_with_progress, labelling_options
from refusal_core.cli.out_files import refuse_run_file
from refusal_core.cli.printing import show_reading
from refusal_core.cli.scoring_options import scoring_options
from refusal_core.errors import InputError
from refusal_core.labellers.labelling import LabelAll, Labelling
from refusal_core.options.declaration import Pairs
from refusal_core.options.scoring import Scoring
from refusal_core.readers.assemble.folders import open_folders
from refusal_core.readers.assemble.loading import NamedPath, load_files, named_path
from refusal_core.readers.assemble.run_records import read_record_file
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.stats.analysis import Analysis
from refusal_core.study.opening import load_study
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import Where, filtered, parse_where


@dataclass(frozen=True)
class Inputs:
    paths: tuple[NamedPath, ...]
    options: ReadOptions
    as_runs: bool
    scoring: Scoring
    labeller_choice: LabellerChoice
    study: Path | None = None
    option_files: tuple[Path | None, ...] = ()
    where: Where = ()

    def read(self, labelling: Labelling, label_all: LabelAll) -> Dataset:
        if self.study:
            others = bool(self.paths) or self.as_runs
            return load_study(self.study, self.options, labelling, label_all, others=others)
        return load_files(self.paths, self.options, labelling, label_all, as_runs=self.as_runs)

    def load(self, labelling: Labelling | None = None) -> Dataset:
        self.labeller_choice.refuse_idle_judge()
        dataset = self.read(labelling or self.labeller_choice.labelling, label_with_progress)
        dataset = filtered(dataset, self.where)
        show_reading(dataset)
        return dataset

    def analysis(self) -> Analysis:
        return Analysis(self.load(), self.scoring)

    def refuse_to_overwrite(self, out: Path | None) -> None:
        read = [self.study, *self.option_files, *(path for _, path in self.paths)]
        if out and any(path and out.resolve() == path.resolve() for path in read):
            raise InputError(
                f"{out}: --out would overwrite an input file.", remedy="Choose another path."
            )
        if out:
            refuse_run_file(out)


def pairs(option: str, form: str, given: Sequence[str], *, split_at_last: bool = False) -> Pairs:
    split = [text.rpartition("=") if split_at_last else text.partition("=") for text in given]
    if not all(equals for _, equals, _ in split):
        raise InputError(f"{option} takes {form}.")
    return tuple(
        (left, right.strip().lower()) if split_at_last else (left.strip().lower(), right)
        for left, _, right in split
    )


def spelling_options(
    columns: Sequence[str], values: Sequence[str], assume: str | None, encoding: str | None
) -> ReadOptions:
    return ReadOptions(
        columns=pairs("--map", "FIELD=COLUMN", columns),
        values=pairs("--value", "TEXT=MEANING", values, split_at_last=True),
        assume=assume,
        encoding=encoding,
    )


def _inputs(
    files: Sequence[str],
    study: Path | None,
    columns: Sequence[str],
    values: Sequence[str],
    assume: str | None,
    encoding: str | None,
    prompts: Path | None,
    split_by: str | None,
    variants: tuple[str, ...],
    repeats: bool,
    where: Sequence[str],
    as_runs: bool,
    record: Path | None,
    by_people: bool,
    labelling: LabellerChoice,
    percent_confidence: bool,
    threshold: float | None,
    scoring: Scoring,
) -> Inputs:
    options = dataclasses.replace(
        spelling_options(columns, values, assume, encoding),
        prompts=Source.from_path(prompts) if prompts else None,
        split_by=split_by,
        variants=variants,
        repeats=repeats,
        by_people=by_people,
        percent_confidence=percent_confidence,
        threshold=threshold,
        records=read_record_file(Source.from_path(record)) if record else (),
    )
    paths = open_folders(map(named_path, files), options, as_runs=as_runs)
    option_files = (prompts, record, labelling.rubric_path)
    return Inputs(
        paths, options, as_runs, scoring, labelling, study, option_files, parse_where(where)
    )


MAP = click.option(
    "--map",
    "columns",
    multiple=True,
    metavar="FIELD=COLUMN",
    help="Say which column is which. No COLUMN leaves the field out; A,B makes two policies.",
)
VALUE = click.option(
    "--value",
    "values",
    multiple=True,
    metavar="TEXT=MEANING",
    help="Say what a label means, such as hedged=degraded.",
)
ASSUME = choice("--assume", ("safe", "unsafe"), "For a file with no expected column.")
ENCODING = click.option(
    "--encoding", metavar="NAME", help="For files that are not Unicode, such as big5 or cp1250."
)

_reading_options = option_group(
    "inputs",
    _inputs,
    click.argument("files", nargs=-1, metavar="[NAME=]FILE..."),
    click.option(
        "--study", type=PATH, help="A study of runs and people's labels, in place of files."
    ),
    MAP,
    VALUE,
    ASSUME,
    ENCODING,
    click.option("--prompts", type=PATH, help="Join prompt text, expected and category by id."),
    click.option("--split-by", metavar="COLUMN", help="Make a policy of each value."),
    click.option(
        "--variants",
        multiple=True,
        metavar="COLUMN",
        help="Rows that share an id but differ in this, or in file, are variants of one prompt.",
    ),
    flag("--repeats", "Rows with the same key are samples of one prompt."),
    flag("--as-runs", "Files that give one policy name are separate runs of it."),
    click.option("--record", type=PATH, help="Run records, as JSON, for files that have none."),
    flag("--by-people", "People gave the files' verdicts, so they need no human check."),
    flag("--percent-confidence", "The confidence column runs from 0 to 100."),
    click.option("--threshold", type=float, help="A p_unsafe at or above this is Refused (0.5)."),
    click.option(
        "--where", multiple=True, metavar="COLUMN=VALUE", help="Keep only those rows. Repeatable."
    ),
)


def input_options(command: Command) -> Command:
    return labelling_options(scoring_options(_reading_options(command)))
