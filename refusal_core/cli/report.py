"""`refusal-lab report`."""

from pathlib import Path

import click

from refusal_core.cli.comparison_options import (
    comparison_options,
)
from refusal_core.cli.groups import PATH, flag
from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.out_files import write_file
from refusal_core.cli.survey_options import ORDER, limit_options
from refusal_core.options.comparing import ComparisonOptions, Limits
from refusal_core.readers.source import Source
from refusal_core.reporting.figures import measure
from refusal_core.reporting.files import check_kind, to_file
from refusal_core.reporting.pins import pins_by_id
from refusal_core.reporting.reproduction import Reproduction, hashes
from refusal_core.stats.survey import SurveyOptions

_NOT_FIGURES = ("outs", "title", "remark", "pins", "brief")


@click.command("report")
@input_options
@comparison_options
@limit_options
@ORDER
@click.option(
    "--out",
    "outs",
    type=PATH,
    required=True,
    multiple=True,
    help=".html, .md or .pptx. Repeatable.",
)
@flag("--brief", "Only the first page: the decision, the chart, and how far to trust it.")
@click.option("--title", default="", help="By default, it names the policies.")
@click.option("--remark", default="", help="Your own words, shown under the conclusion.")
@click.option(
    "--pin",
    "pins",
    multiple=True,
    metavar="PROMPT_ID",
    help="Show the responses to this prompt, even if it is unsafe. Repeatable.",
)
def command(
    inputs: Inputs,
    options: ComparisonOptions,
    limits: Limits,
    order: str | None,
    outs: tuple[Path, ...],
    brief: bool,
    title: str,
    remark: str,
    pins: tuple[str, ...],
) -> None:
    """A summary for those who decide, as HTML, Markdown or PowerPoint.

    One policy gives a scorecard, and two a comparison. More give the choice or, for a series of
    builds, the change; with --baseline, each is also compared with it.
    """
    from refusal_core.reporting.summary import Framing, summarise

    suffixes = {out: out.suffix.lower().removeprefix(".") for out in outs}
    for out, suffix in suffixes.items():
        check_kind(suffix)
        inputs.refuse_to_overwrite(out)
    analysis = inputs.analysis()
    figures, dataset = measure(analysis, options, SurveyOptions(limits, order)), analysis.dataset
    framing = Framing(
        title, remark, tuple(pins_by_id(dataset.table, pins, figures.policies)), brief
    )
    reproduction = _as_typed(click.get_current_context(), inputs, {f.name for f in dataset.files})
    summary = summarise(figures, dataset, framing, reproduction)
    for out, suffix in suffixes.items():
        write_file(out, to_file(summary, suffix))


def _as_typed(context: click.Context, inputs: Inputs, hashed: set[str]) -> Reproduction:
    """Read back from the parser, so that no option that is added later can be missed."""
    files: list[str] = []
    options: list[str] = []
    paths = [path for _, path in inputs.paths]
    for parameter in context.command.params:
        name = str(parameter.name)
        typed = context.get_parameter_source(name) is not click.core.ParameterSource.DEFAULT
        if name in _NOT_FIGURES or name not in context.params or not (typed or name == "seed"):
            continue
        given = "URL" if name == "judge_endpoint" else context.params[name]
        for value in given if isinstance(given, tuple) else (given,):
            if isinstance(parameter, click.Argument):
                files.append(f"./{value}" if value.startswith("-") else value)
            else:
                options += [parameter.opts[0]] + ([] if value is True else [str(value)])
                paths += [value] if isinstance(value, Path) else []
    caveats = (
        "Put the judge's address in place of URL. A judge that is asked again, with its cache "
        "gone, may give other verdicts.",
    ) * bool(inputs.labeller_choice.judge)
    others = hashes(Source.from_path(path) for path in paths if str(path) not in hashed)
    return Reproduction((*files, *options), caveats, others)
