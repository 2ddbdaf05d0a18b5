"""The files that a command is given, with the options for reading them."""

from dataclasses import dataclass, replace
from pathlib import Path

import click

from refusal_core.answers.asking import Analysis, analyse
from refusal_core.answers.loading import read, read_options
from refusal_core.answers.reading import how_it_was_read
from refusal_core.answers.shared.coverage import groups_told
from refusal_core.cli.groups import NO_SETTINGS, Command, flags, option_group
from refusal_core.cli.labeller_options import LabellerChoice, judge_options, label_with_progress
from refusal_core.cli.out_files import refuse_precious_file
from refusal_core.cli.printing import say
from refusal_core.errors import InputError
from refusal_core.labellers.labelling import Labelling
from refusal_core.options.asked import Options
from refusal_core.options.reading import Inputs
from refusal_core.options.team import rules_told
from refusal_core.readers.assemble.folders import NamedPath, open_folders
from refusal_core.readers.assemble.loading import named_path


@dataclass(frozen=True)
class Reader:
    files: tuple[str, ...]
    inputs: Inputs
    labeller: LabellerChoice

    @property
    def paths(self) -> tuple[NamedPath, ...]:
        named = map(named_path, self.files)
        return open_folders(named, read_options(self.inputs), as_runs=self.inputs.as_runs)

    def analysis(self, options: Options, labelling: Labelling | None = None) -> Analysis:
        """How the files were read goes to stderr."""
        if said := rules_told(options.team.path, self.inputs.teams_rules + options.teams_rules):
            say(said, err=True)  # First, since one of them may be the cause of an error.
        self.labeller.refuse_idle_judge()
        labelling = labelling or self.labeller.labelling
        dataset = read(self.files, self.inputs, labelling, label_with_progress, order=options.order)
        analysis = analyse(replace(dataset, origin=self.labeller.added_to(dataset.origin)), options)
        say(*how_it_was_read(analysis.dataset), err=True)
        if groups := groups_told(analysis):
            say(f"Note: {groups}", err=True)
        return analysis

    def refuse_to_overwrite(self, out: Path | None) -> None:
        if out is None:
            return
        if not out.parent.is_dir():
            raise InputError(f"{out}: there is no such folder.", remedy="Choose another --out.")
        given = (
            *vars(self.inputs).values(),
            *self.inputs.checked,
            self.labeller.rubric_path,
            self.inputs.team.path,
            *(path for _, path in self.paths),
        )
        if any(isinstance(path, Path) and out.resolve() == path.resolve() for path in given):
            raise InputError(
                f"{out}: --out would overwrite an input file.", remedy="Choose another path."
            )
        refuse_precious_file(out)


def _reader(files: tuple[str, ...], inputs: Inputs, labelling: LabellerChoice) -> Reader:
    return Reader(files, inputs, replace(labelling, name=inputs.labeller))


def input_options(command: Command) -> Command:
    files = click.argument("files", nargs=-1, metavar="[NAME=]FILE...")
    with_reader = option_group("reader", _reader, files, NO_SETTINGS)(command)
    return flags("inputs", Inputs)(judge_options(with_reader))
