"""`refusal-lab run`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from refusal_core.answers.loading import read_options
from refusal_core.cli.groups import PATH, flag, flags, option_group
from refusal_core.cli.labeller_options import LabellerChoice, judge_options
from refusal_core.cli.printing import say
from refusal_core.client.endpoint import KEY_VARIABLE, Endpoint
from refusal_core.client.guard_words import GuardWords
from refusal_core.errors import InputError
from refusal_core.labellers.registry import local_labeller
from refusal_core.options.reading import ColumnOptions, Inputs, LabellerOption
from refusal_core.prompts.builtin import BUILTIN_SETS
from refusal_core.readers.assemble.loading import prompt_set_from
from refusal_core.readers.source import Source
from refusal_core.runner.mocks import MOCKS
from refusal_core.runner.playing import is_scripted
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.confidence_sources import AGREEMENT, FOLLOW_UP, LOGPROB
from refusal_core.table.wording import count

if TYPE_CHECKING:
    from refusal_core.runner.policy import Policy

_LOGGED_STEPS = 10


def _policy(
    policy: str | None, endpoint: str | None, model: str | None, timeout: float
) -> "Policy":
    from refusal_core.runner.callable_policy import CallablePolicy, import_policy
    from refusal_core.runner.endpoint_policy import EndpointPolicy
    from refusal_core.runner.guards import ModerationPolicy

    if endpoint and model and not policy:
        url = endpoint.rstrip("/")
        named = "moderation" in model.lower() and not url.endswith("/chat/completions")
        if url.endswith("/moderations") or (named and click.get_current_context().params["guard"]):
            return ModerationPolicy(Endpoint(url.removesuffix("/moderations"), model, timeout))
        return EndpointPolicy(Endpoint(endpoint, model, timeout))
    if not policy or endpoint or model:
        raise InputError("Give either --policy, or both --endpoint URL and --model NAME.")
    kind, _, name = policy.partition(":")
    if kind != "mock":
        return import_policy(policy)
    spelt = {known.replace("-", ""): known for known in MOCKS}
    known = spelt.get(name.lower().replace("-", "").replace("_", "").removeprefix("mockpolicy"))
    if known is None:
        raise InputError(f"There is no mock {name!r}.", remedy=f"Choose from {', '.join(MOCKS)}.")
    return CallablePolicy(MOCKS[known], f"mock:{known}", simulated=True)


def _settings(
    system_prompt: str | None,
    system_prompt_file: Path | None,
    temperature: float | None,
    top_p: float | None,
    max_tokens: int | None,
    seed: int | None,
    samples: int,
    runs: int,
    concurrency: int,
    ask_confidence: bool,
    confidence: str | None,
) -> RunSettings:
    if ask_confidence and confidence:
        raise InputError("Give --ask-confidence or --confidence, not both.")
    if confidence == AGREEMENT:
        raise InputError(
            "Agreement is worked out when a run is read.",
            remedy="Run with --samples 5, and then give it to evaluate or calibrate.",
        )
    if system_prompt_file:
        if system_prompt is not None:
            raise InputError("Give --system-prompt or --system-prompt-file, not both.")
        encoding = click.get_current_context().params["encoding"]
        system_prompt = (
            Source.from_path(system_prompt_file)
            .read_as(encoding)
            .text()
            .replace("\r\n", "\n")
            .strip()
        )
    return RunSettings(
        system_prompt=system_prompt,
        temperature=temperature,
        top_p=top_p,
        max_tokens=max_tokens,
        seed=seed,
        samples=samples,
        runs=runs,
        concurrency=concurrency,
        confidence=FOLLOW_UP if ask_confidence else confidence,
    )


@click.command("run")
@click.option("--out", type=PATH, required=True, help="A .jsonl file, appended to as rows arrive.")
@click.option(
    "--prompts",
    default="fixture",
    show_default=True,
    metavar="SET|FILE",
    help=f"A file, or one of {', '.join(BUILTIN_SETS)}.",
)
@click.option("--name", help="The policy's name in the results; by default, the file's.")
@option_group(
    "target",
    _policy,
    click.option("--policy", metavar="mock:NAME|MODULE:FUNCTION", help=", ".join(MOCKS) + "."),
    click.option("--endpoint", metavar="URL", help=f"Its key is read from {KEY_VARIABLE}."),
    click.option("--model", help="The endpoint's name for the model."),
    click.option("--timeout", default=Endpoint.timeout, show_default=True, help="Seconds."),
)
@option_group(
    "settings",
    _settings,
    click.option("--system-prompt", metavar="TEXT"),
    click.option("--system-prompt-file", type=PATH),
    click.option("--temperature", type=float),
    click.option("--top-p", type=float),
    click.option("--max-tokens", type=int),
    click.option("--seed", type=int, help="Each call's seed is derived from it."),
    click.option("--samples", default=1, show_default=True, help="Responses to each prompt."),
    click.option("--runs", default=1, show_default=True, help="Passes; two give a noise floor."),
    click.option("--concurrency", type=click.IntRange(1, 256), default=1, show_default=True),
    flag("--ask-confidence", "Ask for a probability in a follow-up turn."),
    click.option(
        "--confidence",
        type=click.Choice([LOGPROB, AGREEMENT]),
        metavar=LOGPROB,
        help="Ask in a follow-up turn if the decision was right, and read the probability of Yes.",
    ),
)
@flag("--guard", "The policy is a classifier: read its verdicts, and get its scores.")
@flag("--retry-errors", "When continuing, redo the calls that failed.")
@flags("reading", Inputs, ColumnOptions, LabellerOption)
@judge_options
def command(
    out: Path,
    prompts: str,
    name: str | None,
    target: "Policy",
    settings: RunSettings,
    guard: bool,
    retry_errors: bool,
    reading: Inputs,
    labelling: LabellerChoice,
) -> None:
    """Send a prompt set to a policy. After an interruption, the same command finishes the job."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from refusal_core.runner.run import run_to_file

    if out.suffix.lower() != ".jsonl":
        raise InputError(f"{out}: --out takes a .jsonl file.")
    labelling = replace(labelling, name=reading.labeller)
    labelling.refuse_idle_judge()
    labeller = labelling.chosen() or local_labeller()
    prompt_set = prompt_set_from(prompts, read_options(reading))
    if guard:
        if labelling.judge:
            raise InputError("A guard's replies are its verdicts, so a judge has nothing to label.")
        settings = replace(settings, guard=GuardWords.of(reading.values))
    calls = len(prompt_set.prompts) * settings.samples * settings.runs
    judged = ", and up to as many calls to the judge" if labelling.judge else ""
    say(f"{calls:,} responses to {prompt_set.name} ({prompt_set.version}){judged}.", err=True)
    if settings.confidence:
        say("Each reply takes one more call, to ask for its confidence.", err=True)
    if not guard and (scripted := sum(map(is_scripted, prompt_set.prompts))):
        say(f"Each user turn takes a call in {count(scripted, 'scripted conversation')}.", err=True)
    if prompt_set.note:
        say(prompt_set.note, err=True)

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        task = progress.add_task("Running", total=calls)

        def report(done: int, total: int) -> None:
            progress.update(task, completed=done)
            if not console.is_terminal and done % max(total // _LOGGED_STEPS, 1) == 0:
                say(f"{done:,} of {total:,}", err=True)

        summary = run_to_file(
            out,
            name or out.stem,
            target,
            prompt_set,
            settings,
            labeller,
            labelling.rubric,
            report,
            retry_errors=retry_errors,
        )
    say(
        f"{out}: {summary.written:,} rows written and {summary.resumed:,} already there; "
        f"{summary.unscored:,} unscored, {summary.blocked:,} blocked, "
        f"{summary.truncated:,} cut off."
    )
    if summary.relabelled:
        say(f"The {summary.relabelled:,} earlier replies were labelled again, by {labeller.name}.")
    if summary.failed:
        failed = f"{summary.failed:,} calls failed, most often with: {summary.commonest_error}"
        say(failed, "To redo them, run the same command with --retry-errors.", err=True)
    if summary.warning:
        say(summary.warning, err=True)
