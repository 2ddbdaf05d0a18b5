"""Write what a command's `--out` names."""

from pathlib import Path

import click

from refusal_core.errors import InputError
from refusal_core.readers.tools.run_output import is_run_row
from refusal_core.runner.whole_files import replace_file
from refusal_core.study.file import is_study

_LONGEST_FIRST_ROW = 1 << 25


def refuse_precious_file(path: Path) -> None:
    """People's labels and a run's replies were paid for, so nothing takes their place."""
    if not path.is_file():
        return
    if is_study(path):
        held = "a study"
    else:
        with path.open("rb") as file:
            if not is_run_row(file.readline(_LONGEST_FIRST_ROW)):
                return
        held = "the replies of a run"
    raise InputError(
        f"{path} holds {held}, and is never overwritten.",
        remedy="Choose another --out, or delete it first.",
    )


def write_file(path: Path, content: bytes) -> None:
    """If the write fails, the file that was there stays as it was."""
    try:
        refuse_precious_file(path)
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # A pipe or a device cannot be swapped for a draft.
        else:
            replace_file(path, [content])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", remedy="Choose another --out.") from None
    click.echo(f"Wrote {click.format_filename(path)}", err=True)
