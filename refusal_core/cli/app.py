"""`refusal-lab app`."""

import dataclasses

import click

from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.labeller_options import label_with_progress
from refusal_core.cli.serving import Serving, serving_options
from refusal_core.dashboard.upload import Upload
from refusal_core.dashboard.workspace import LAUNCH
from refusal_core.paths import APP_FOLDER
from refusal_core.readers.loading import combine_checked, read_paths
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
    if inputs.paths:
        read = list(read_paths(inputs.paths, inputs.options, label_with_progress))
        combine_checked([file for _, _, file in read], inputs.options, as_runs=inputs.as_runs)
        results = [
            Upload(
                source,
                dataclasses.replace(options, beside=()),
                file,
                is_run=inputs.as_runs,
                columns=file.report.columns,
                companion_files=options.beside,
                joined=file.joined,
            )
            for source, options, file in read
        ]
        LAUNCH.uploads = (*results, *map(Upload, results[0].companion_files))
    LAUNCH.options, LAUNCH.scoring = inputs.options, inputs.scoring
    LAUNCH.judge = inputs.labelling.judge
    if inputs.labelling.name == "judge":
        # An upload goes to the judge only once its owner has seen the cost and clicked.
        LAUNCH.options = dataclasses.replace(inputs.options, labeller=None)
    LAUNCH.invited = serving.login
    stop_address_lookups()
    streamlit(["run", str(APP_FOLDER / "app.py"), *serving.flags], prog_name="streamlit")
