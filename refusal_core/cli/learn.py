"""`refusal-lab learn`."""

from pathlib import Path

import click

from refusal_core.cli.groups import PATH
from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.out_files import write_file
from refusal_core.cli.printing import AS_JSON, emit_json, say
from refusal_core.errors import InputError
from refusal_core.labellers.learning import learn
from refusal_core.labellers.lessons import lessons_of
from refusal_core.labellers.registry import is_learnt_file
from refusal_core.outputs import learning_sentences


@click.command("learn")
@input_options
@click.option("--out", type=PATH, required=True, help="The learnt labeller: a .json file.")
@AS_JSON
def command(inputs: Inputs, out: Path, as_json: bool) -> None:
    """Fit a labeller to your own verdicts: the files', or a study's labels and fixes."""
    if not is_learnt_file(out.name):
        raise InputError(f"{out}: --out takes a .json file.")
    if not out.parent.is_dir():
        raise InputError(f"{out}: there is no such folder.", remedy="Choose another --out.")
    inputs.refuse_to_overwrite(out)
    learning = learn(lessons_of(inputs.load()))
    write_file(out, learning.labeller.layer.to_bytes())
    emit_json(learning_sentences.document(learning), to_stdout=as_json, out=None)
    if not as_json:
        say(learning_sentences.headline(learning), *learning_sentences.gains(learning))
        say(*learning_sentences.caveats(learning))
        if learning.learnt:
            say(f"To use it, add --labeller {out} to any command.")
