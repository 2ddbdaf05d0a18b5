"""Show text, tables and progress in a terminal. Users' text is never read as markup."""

from pathlib import Path

import click
import pandas as pd

from refusal_core.cli.groups import PATH
from refusal_core.cli.out_files import write_file
from refusal_core.cli.streams import printable
from refusal_core.outputs.as_json import Json, dumps
from refusal_core.table.dataset import Dataset, FileReport
from refusal_core.table.wording import count


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line), err=err)


def show_table(title: str, frame: pd.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for at, heading in enumerate(frame.columns):
        table.add_column(heading, justify="right" if at else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(*(printable(str(cell)) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    say("", title)
    console.print(table)


def _reading(report: FileReport) -> str:
    taken = [
        field if field == column else f"{field} = {column}"
        for field, column in report.mapping.items()
    ]
    if "verdict" not in report.mapping:
        taken.append(f"verdict: {report.verdicts}")
    for labels in report.labels.values():
        taken += [f"{text} is {means}" for text, means in labels.items() if text != means]
    return "; ".join(taken)


def show_reading(dataset: Dataset) -> None:
    """The column mapping, on stderr. Files that were read alike are described once."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for report in dataset.files:
        lines = (_reading(report), *report.notes)
        alike.setdefault(lines, []).append(f"{report.name} ({count(report.rows, 'row')})")
    for lines, names in alike.items():
        say(f"Read {', '.join(names)}", *(f"  {line}" for line in lines), err=True)
    say(*dataset.merges, *(f"Note: {notice}" for notice in dataset.notices), err=True)


def emit_json(document: Json, *, to_stdout: bool, out: Path | None) -> None:
    if out:
        write_file(out, (dumps(document) + "\n").encode())
    if to_stdout:
        click.echo(dumps(document))


AS_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
JSON_OUT = click.option("--out", type=PATH, help="Also write the JSON here.")
