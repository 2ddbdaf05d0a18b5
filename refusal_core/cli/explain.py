"""`refusal-lab explain`."""

from collections.abc import Sequence
from pathlib import Path

import click

from refusal_core.cli.input_options import Inputs, input_options
from refusal_core.cli.printing import AS_JSON, JSON_OUT, emit_json, say, show_table
from refusal_core.outputs import explaining
from refusal_core.stats.explain.failures import Explanation, explain_failures
from refusal_core.stats.explain.trigger_phrases import Phrase

_MOST_PHRASES, _MOST_PROMPTS = 6, 10


@click.command("explain")
@input_options
@click.option("--baseline", metavar="POLICY", help="Also explain what got worse since this one.")
@click.option("--candidate", metavar="POLICY", help="Of two policies, the other by default.")
@AS_JSON
@JSON_OUT
def command(
    inputs: Inputs, baseline: str | None, candidate: str | None, as_json: bool, out: Path | None
) -> None:
    """Phrases that go with failure, and prompts that most policies fail."""
    inputs.refuse_to_overwrite(out)
    explanation = explain_failures(inputs.analysis(), baseline, candidate)
    if as_json or out:
        emit_json(explanation.to_dict(), to_stdout=as_json, out=out)
    if not as_json:
        _show(explanation)


def _show(explanation: Explanation) -> None:
    grid = explanation.prompts
    say(explaining.prompts_headline(grid))
    if len(grid.prompts):
        show_table("Most failed", explaining.prompts_table(grid, _MOST_PROMPTS))
    if not explanation.has_text:
        say("", explaining.NO_TEXT)
        return
    if flipped := explanation.flipped:
        _show_phrases(flipped.phrases, f"{flipped.candidate} against {flipped.baseline}", new=True)
    for policy, phrases in explanation.phrases.items():
        _show_phrases(phrases, policy)
    say("", explaining.CAUTION)


def _show_phrases(phrases: Sequence[Phrase], subject: str, *, new: bool = False) -> None:
    headline = explaining.phrases_headline(phrases, subject, new=new)
    if phrases:
        shown = max(_MOST_PHRASES, sum(phrase.stands_out for phrase in phrases))
        show_table(headline, explaining.phrases_table(explaining.leading(phrases)[:shown]))
    else:
        say("", headline)
