"""A command that asks one question of some files: flags in, its answer out."""

from collections.abc import Callable
from pathlib import Path

import click

from refusal_core.answers.asking import Asked
from refusal_core.cli.groups import flags
from refusal_core.cli.input_options import Reader, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit
from refusal_core.options.asked import Options


def question(
    name: str,
    kind: type[Asked],
    explanation: str,
    then: Callable[[Asked, bool], None] | None = None,
) -> click.Command:
    """`then` is given the answer once it is shown, and whether it was shown as JSON."""

    @click.command(name, help=explanation)
    @input_options
    @flags("options", Options, *kind.takes)
    @AS_JSON
    @JSON_OUT
    def command(reader: Reader, options: Options, as_json: bool, out: Path | None) -> None:
        reader.refuse_to_overwrite(out)
        answer = kind.ask(reader.analysis(options), options)
        emit(answer, as_json=as_json, out=out)
        if then:
            then(answer, as_json)

    return command
