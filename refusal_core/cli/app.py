"""`refusal-lab app`."""

import dataclasses

import click

from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.labeller_options import label_with_progress
from refusal_core.cli.serving import Serving, serving_options
from refusal_core.dashboard.upload import Upload
from refusal_core.dashboard.workspace import LAUNCH
from refusal_core.paths import APP_FOLDER
from refusal_core.readers.file_table import with_verdicts
from refusal_core.readers.loading import combine_checked, parse_paths
from refusal_core.study.store import Study


@click.command("app")
@input_options
@serving_options
def command(inputs: Inputs, serving: Serving) -> None:
    """Open the dashboard, on the sample data if given no files."""
    from streamlit.web.cli import main as streamlit

    from refusal_core.dashboard.widgets.entrance import stop_address_lookups

    serving.check()
    if inputs.study:
        LAUNCH.study = Study(inputs.study)
        LAUNCH.study.state()  # A damaged study is refused here, and not on the first page.
    labelling = inputs.labeller_choice.labelling
    if inputs.paths:
        results = [
            Upload(
                source,
                dataclasses.replace(options, beside=()),
                labelling,
                parsed,
                with_verdicts(parsed, options, labelling, label_with_progress),
                is_run=inputs.as_runs,
                columns=tuple(parsed.cells.raw.frame.columns),
                companion_files=options.beside,
                joined=parsed.cells.raw.joined,
            )
            for source, options, parsed in parse_paths(inputs.paths, inputs.options)
        ]
        combine_checked([u.file for u in results if u.file], inputs.options, as_runs=inputs.as_runs)
        LAUNCH.uploads = (*results, *map(Upload, results[0].companion_files))
    LAUNCH.options, LAUNCH.labelling, LAUNCH.scoring = inputs.options, labelling, inputs.scoring
    LAUNCH.judge = inputs.labeller_choice.judge
    if inputs.labeller_choice.name == "judge":
        # An upload goes to the judge only once its owner has seen the cost and clicked.
        LAUNCH.labelling = dataclasses.replace(labelling, labeller=None)
    LAUNCH.invited = serving.login
    stop_address_lookups()
    streamlit(["run", str(APP_FOLDER / "app.py"), *serving.flags], prog_name="streamlit")
