"""Write what a command's `--out` names."""

from pathlib import Path

import click

from refusal_core.errors import InputError


def write_file(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", remedy="Choose another --out.") from None
    click.echo(f"Wrote {click.format_filename(path)}", err=True)
