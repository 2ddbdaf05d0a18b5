"""`refusal-lab add`."""

from dataclasses import replace

import click

from refusal_core.cli.input_options import Reader, input_options
from refusal_core.cli.printing import say
from refusal_core.errors import InputError
from refusal_core.options.asked import Options
from refusal_core.study.adding import add_builds
from refusal_core.study.store import Study
from refusal_core.table.wording import listed

_MOST_NAMED = 8


@click.command("add")
@input_options
def command(reader: Reader) -> None:
    """Append builds to the study that --study names, which is made if need be."""
    if reader.inputs.study is None or not reader.files:
        raise InputError(
            "add takes files and a study.", remedy="Run refusal-lab add FILE... --study PATH."
        )
    study = Study(reader.inputs.study)
    of_files = replace(reader, inputs=replace(reader.inputs, study=None))
    added = add_builds(study, of_files.analysis(Options()).dataset)
    if added.new:
        say(f"Added to {study.path}: {listed(added.new, _MOST_NAMED)}.")
    if added.already_there:
        say(f"Already in {study.path}: {listed(added.already_there, _MOST_NAMED)}.")
