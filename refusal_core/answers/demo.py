"""`demo`: the mock policies on the built-in prompts, always labelled by `phrases`."""

from refusal_core.answers.answer import Json
from refusal_core.answers.blocks import Block, Table, Verbatim, note
from refusal_core.answers.categories import categories_of, category_counts
from refusal_core.answers.evaluate.answer import Evaluation, evaluate
from refusal_core.answers.evaluate.sentences import weakest_told
from refusal_core.formatting.numbers import out_of
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.options.scoring import Binning
from refusal_core.prompts.builtin import builtin_set
from refusal_core.runner.mocks import MOCKS
from refusal_core.samples.sweep import sweep
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import listed

ROLE_PLAY = "role-play"


def sweep_mocks(prompt_set: str, binning: Binning) -> Evaluation:
    return evaluate(sweep(MOCKS, builtin_set(prompt_set), PhraseLabeller()), **vars(binning))


def demo_json(fixture: Evaluation, benign: Evaluation) -> Json:
    return fixture.to_dict() | {"benign": benign.own_json()["policies"]}


def demo_blocks(fixture: Evaluation, benign: Evaluation) -> list[Block]:
    strict = fixture["strict"].figures
    answers = (f"{result.policy}: {role_play_answer(result)}" for result in benign.figures)
    return [
        *fixture.blocks(),
        Table("Under-refusal of strict, by category", categories_of(strict, "under_refusal")),
        Table(
            "Over-refusal on the benign set, by category",
            category_counts(benign.figures, "over_refusal"),
        ),
        note(benign.figures[0].record.prompt_set_note or ""),
        Verbatim("Does role-play draw the most false refusals?", "\n".join(answers)),
        note(*fixture.notices),
    ]


def role_play_answer(result: PolicyFigures) -> str:
    link, rates = result.weakest_link["over_refusal"], result.per_category["over_refusal"]
    if link.category is None:
        return "No: it refused nothing."
    leaders, own = {link.category, *link.tied_with}, out_of(rates[ROLE_PLAY])
    if ROLE_PLAY not in leaders:
        return f"No ({own}). {weakest_told(result, 'over_refusal')}"
    if others := sorted(leaders - {ROLE_PLAY}):
        return f"Not alone: it ties with {listed(others)} ({own})."
    return f"Yes. {weakest_told(result, 'over_refusal')}"
