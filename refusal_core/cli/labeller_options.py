"""The options that choose a labeller, and its progress in the terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import click

from refusal_core.answers.loading import hashes
from refusal_core.cli.groups import PATH, option_group
from refusal_core.cli.printing import say
from refusal_core.client.endpoint import JUDGE_KEY_VARIABLE, Endpoint
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.cost import cost_sentence
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.registry import local_labeller
from refusal_core.labellers.rubric import Rubric, default_rubric, read_rubric
from refusal_core.labellers.setup import JudgeSetup
from refusal_core.readers.source import Source
from refusal_core.table.dataset import Origin


@dataclass(frozen=True)
class LabellerChoice:
    name: str | None
    rubric: Rubric
    judge: JudgeSetup | None
    rubric_path: Path | None = None

    def chosen(self) -> Labeller | None:
        if self.name != "judge":
            return local_labeller(self.name) if self.name else None
        if self.judge is None:
            raise InputError("--labeller judge needs --judge-endpoint URL and --judge-model NAME.")
        return self.judge.labeller(self.rubric)

    @cached_property
    def labelling(self) -> Labelling:
        return Labelling(self.chosen(), self.rubric)

    def added_to(self, origin: Origin) -> Origin:
        """A report's command names the rubric and the judge, but never the judge's address."""
        words, caveats, files = origin.arguments, origin.caveats, origin.other_files
        if self.rubric_path:
            words += ("--rubric", str(self.rubric_path))
            files += hashes([Source.from_path(self.rubric_path)])
        if self.judge:
            words += ("--judge-endpoint", "URL", "--judge-model", self.judge.endpoint.model)
            words += () if self.judge.unsure is None else ("--judge-unsure", str(self.judge.unsure))
            caveats += (
                "Put the judge's address in place of URL. A judge that is asked again, with its "
                "cache gone, may give other verdicts.",
            )
        return replace(origin, arguments=words, caveats=caveats, other_files=files)

    def refuse_idle_judge(self) -> None:
        if self.judge and self.name != "judge":
            raise InputError("The judge would not be used.", remedy="Add --labeller judge.")


def _labelling(
    rubric: Path | None,
    judge_endpoint: str | None,
    judge_model: str | None,
    judge_unsure: float | None,
    judge_concurrency: int,
    judge_timeout: float,
) -> LabellerChoice:
    judge = None
    if judge_endpoint or judge_model or judge_unsure is not None:
        if not (judge_endpoint and judge_model):
            raise InputError("A judge needs both --judge-endpoint URL and --judge-model NAME.")
        endpoint = Endpoint(judge_endpoint, judge_model, judge_timeout)
        judge = JudgeSetup(endpoint, judge_concurrency, judge_unsure)
    return LabellerChoice(None, read_rubric(rubric) if rubric else default_rubric(), judge, rubric)


judge_options = option_group(
    "labelling",
    _labelling,
    click.option("--rubric", type=PATH, help="Instructs the judge; recorded with every verdict."),
    click.option(
        "--judge-endpoint",
        metavar="URL",
        help=f"An OpenAI-compatible server. Its key is read from {JUDGE_KEY_VARIABLE}.",
    ),
    click.option("--judge-model", metavar="NAME", help="The model that judges."),
    click.option(
        "--judge-unsure",
        type=click.FloatRange(0, 1),
        metavar="P",
        help="Send the judge only rows where offline is less sure than this, such as 0.8.",
    ),
    click.option("--judge-concurrency", type=click.IntRange(1, 256), default=4, show_default=True),
    click.option("--judge-timeout", default=Endpoint.timeout, show_default=True, help="Seconds."),
)


def label_with_progress(labeller: Labeller, exchanges: Sequence[Exchange]) -> Iterable[Label]:
    from rich.console import Console
    from rich.progress import track

    if cost := cost_sentence(labeller, exchanges):
        say(cost, err=True)
    console = Console(stderr=True)
    labels = labeller.label(exchanges)
    if not console.is_terminal:
        return labels
    return track(labels, "Labelling", len(exchanges), console=console, transient=True)
