"""`refusal-lab app`."""

import dataclasses

import click

from refusal_core.cli.labelling import label_with_progress
from refusal_core.cli.options import Inputs, input_options
from refusal_core.paths import APP_FOLDER
from refusal_core.readers.loading import combine_checked, read_paths
from refusal_core.workspace import LAUNCH, Upload


@click.command("app")
@input_options
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free from 8501.")
def command(inputs: Inputs, port: int | None) -> None:
    """Open the dashboard, on the sample data if given no files."""
    from streamlit.web.cli import main as streamlit

    if inputs.paths:
        read = list(read_paths(inputs.paths, inputs.options, label_with_progress))
        combine_checked([file for _, _, file in read], inputs.options, as_runs=inputs.as_runs)
        LAUNCH.uploads = tuple(
            Upload(source, options, file, columns=file.report.columns)
            for source, options, file in read
        )
    LAUNCH.options, LAUNCH.as_runs, LAUNCH.scoring = inputs.options, inputs.as_runs, inputs.scoring
    LAUNCH.judge = inputs.labelling.judge
    if inputs.labelling.name == "judge":
        # An upload goes to the judge only once its owner has seen the cost and clicked.
        LAUNCH.options = dataclasses.replace(inputs.options, labeller=None)
    # The other settings are in .streamlit/config.toml. As flags, these two outrank the environment.
    flags = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    flags += [f"--server.port={port}"] if port else []
    streamlit(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="streamlit")
