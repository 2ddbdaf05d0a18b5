"""`refusal-lab learn`."""

from pathlib import Path

import click

from refusal_core.answers.learn import Lesson
from refusal_core.cli.groups import PATH, flags
from refusal_core.cli.input_options import Reader, input_options
from refusal_core.cli.out_files import write_file
from refusal_core.cli.printing import AS_JSON, emit, say
from refusal_core.errors import InputError
from refusal_core.labellers.registry import is_learnt_file
from refusal_core.options.asked import Options
from refusal_core.options.scoring import Filter, Scoring


@click.command("learn")
@input_options
@flags("options", Options, Filter, Scoring)
@click.option("--out", type=PATH, required=True, help="The learnt labeller: a .json file.")
@AS_JSON
def command(reader: Reader, options: Options, out: Path, as_json: bool) -> None:
    """Fit a labeller to your own verdicts: the files', or a study's labels and fixes."""
    if not is_learnt_file(out.name):
        raise InputError(f"{out}: --out takes a .json file.")
    reader.refuse_to_overwrite(out)
    lesson = Lesson.ask(reader.analysis(options), options)
    write_file(out, lesson.figures.labeller.layer.to_bytes())
    emit(lesson, as_json=as_json)
    if lesson.figures.learnt and not as_json:
        say(f"To use it, add --labeller {out} to any command.")
