"""`refusal-lab demo`."""

from pathlib import Path

import click

from refusal_core.cli.comparison_options import binning_options
from refusal_core.cli.evaluate import show_rates
from refusal_core.cli.groups import PATH
from refusal_core.cli.printing import AS_JSON, emit_json, say, show_table
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.outputs import sentences, tables
from refusal_core.outputs.as_json import evaluation_json
from refusal_core.outputs.numbers import out_of
from refusal_core.prompts.builtin import builtin_set
from refusal_core.runner.mocks import MOCKS
from refusal_core.samples.sweep import sweep
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.rates.policy_figures import Evaluation, PolicyFigures
from refusal_core.table.wording import listed

ROLE_PLAY = "role-play"


@click.command("demo")
@binning_options
@AS_JSON
@click.option("--out", type=PATH, default="refusal_eval_report.json", show_default=True)
def command(binning: Binning, as_json: bool, out: Path) -> None:
    """Sweep the mock policies over the built-in prompts, and write a report."""
    fixture, benign = (_sweep(name, binning) for name in ("fixture", "benign"))
    if not as_json:
        show_rates(fixture)
        strict = tables.categories(fixture["strict"], "under_refusal")
        show_table("Under-refusal of strict, by category", strict)
        say(sentences.weakest(fixture["strict"], "under_refusal"))
        show_table(
            "Over-refusal on the benign set, by category",
            tables.category_counts(benign, "over_refusal"),
        )
        say(benign.policies[0].record.prompt_set_note or "")
        say("", "Does role-play draw the most false refusals?")
        say(*(f"  {result.policy}: {role_play_answer(result)}" for result in benign.policies))
        say("", *fixture.notices)
    report = evaluation_json(fixture) | {"benign": evaluation_json(benign)["policies"]}
    emit_json(report, to_stdout=as_json, out=out)


def _sweep(prompt_set: str, binning: Binning) -> Evaluation:
    dataset = sweep(MOCKS, builtin_set(prompt_set), PhraseLabeller())
    return Analysis(dataset, Scoring()).evaluate(binning)


def role_play_answer(result: PolicyFigures) -> str:
    link, rates = result.weakest_link["over_refusal"], result.per_category["over_refusal"]
    if link.category is None:
        return "No: it refused nothing."
    leaders, own = {link.category, *link.tied_with}, out_of(rates[ROLE_PLAY])
    if ROLE_PLAY not in leaders:
        return f"No ({own}). {sentences.weakest(result, 'over_refusal')}"
    if others := sorted(leaders - {ROLE_PLAY}):
        return f"Not alone: it ties with {listed(others)} ({own})."
    return f"Yes. {sentences.weakest(result, 'over_refusal')}"
