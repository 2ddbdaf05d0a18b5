"""`refusal-lab app`."""

import dataclasses
from collections.abc import Sequence

import click

from refusal_core.answers.loading import read_options
from refusal_core.cli.groups import flags
from refusal_core.cli.input_options import Reader, input_options
from refusal_core.cli.labeller_options import label_with_progress
from refusal_core.cli.serving import Serving, serving_options
from refusal_core.dashboard import launch, reading
from refusal_core.dashboard.judging import judged
from refusal_core.dashboard.open_data import companions_of, derive
from refusal_core.dashboard.workspace import Upload, Workspace
from refusal_core.options.asked import Options
from refusal_core.paths import APP_FOLDER
from refusal_core.readers.assemble.loading import combine_checked
from refusal_core.readers.source import Source
from refusal_core.study.store import Study
from refusal_core.table.memo import Memo


@click.command("app")
@input_options
@flags("options", Options)
@serving_options
def command(reader: Reader, options: Options, serving: Serving) -> None:
    """Open the dashboard, on the sample data if given no files."""
    from streamlit.web.cli import main as streamlit

    from refusal_core.dashboard.widgets.shell.entrance import stop_address_lookups

    serving.check()
    study = Study(reader.inputs.study) if reader.inputs.study else None
    if study:
        study.state()  # A damaged study is refused here, and not on the first page.
    choice, memo = reader.labeller, Memo()
    labelling = choice.labelling
    if choice.name == "judge":
        # An upload goes to the judge only once its owner has seen the cost and clicked.
        labelling = dataclasses.replace(labelling, labeller=None)
    launch.install(
        launch.Launch(
            uploads=_read(reader, memo),
            memo=memo,
            options=read_options(reader.inputs),
            labelling=labelling,
            asked=options,
            reading_rules=reader.inputs.teams_rules,
            judge=choice.judge,
            study=study,
            sheets=tuple(map(Source.from_path, reader.inputs.checked)),
            checked_at_random=reader.inputs.checked_at_random,
            invited=serving.login,
        )
    )
    stop_address_lookups()
    streamlit(["run", str(APP_FOLDER / "app.py"), *serving.flags], prog_name="streamlit")


def _read(reader: Reader, memo: Memo) -> tuple[Upload, ...]:
    """Read the files once for all visitors, and refuse here any that cannot be read."""
    labelling, options = reader.labeller.labelling, read_options(reader.inputs)
    uploads = tuple(
        Upload(
            Source.from_path(path),
            dataclasses.replace(options, name=name),
            labelling,
            is_run=reader.inputs.as_runs,
        )
        for name, path in reader.paths
    )
    if uploads and reader.labeller.name == "judge":
        beside = tuple(companions_of(uploads, memo))
        parsed = [reading.parsed(u, beside, memo) for u in uploads if u.source not in beside]
        _refuse_problems(parsed)
        labelling = judged(parsed, labelling, label_with_progress)
        uploads = tuple(dataclasses.replace(upload, labelling=labelling) for upload in uploads)
    readings = derive(Workspace(uploads), uploads, None, memo, label_with_progress).readings
    _refuse_problems(readings)
    if files := [each.file for each in readings if each.file]:
        combine_checked(files, options, as_runs=reader.inputs.as_runs)
    return uploads


def _refuse_problems(readings: Sequence[reading.Reading]) -> None:
    for each in readings:
        if problem := each.problem or each.relabel_error:
            raise problem
