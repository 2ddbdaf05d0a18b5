"""Put answers on the terminal."""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from refusal_core.answers.answer import Answer, Json, dumps
from refusal_core.answers.blocks import Block
from refusal_core.cli.groups import PATH
from refusal_core.cli.out_files import write_file
from refusal_core.formatting.plain_text import printable
from refusal_core.render.as_text import to_text

AS_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
JSON_OUT = click.option("--out", type=PATH, help="Also write the JSON here.")


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line), err=err)


def show(blocks: Iterable[Block], *, err: bool = False) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    click.echo(to_text(blocks, width), err=err)


def emit(answer: Answer[Any], *, as_json: bool, out: Path | None = None) -> None:
    if out:
        write_json(out, answer.to_dict())
    if as_json:
        click.echo(dumps(answer.to_dict()))
    else:
        show(answer.blocks())


def write_json(out: Path, document: Json) -> None:
    write_file(out, (dumps(document) + "\n").encode())
