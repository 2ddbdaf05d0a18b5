"""What would settle a "cannot tell", in words."""

from collections.abc import Sequence

from refusal_core.answers.blocks import Said
from refusal_core.answers.shared.coverage import GROUPING
from refusal_core.errors import Option, Remedy
from refusal_core.options.comparing import Limits
from refusal_core.stats.comparison.next_steps import NextStep
from refusal_core.table.wording import count, joined, listed

_MOST_TOLD = 4
_OBSERVED = Option("observed")


def steps_told(steps: Sequence[NextStep], rules: Limits, *, of_pair: bool = True) -> Remedy:
    """Empty where there are none."""
    if not steps:
        return Remedy()
    said: list[Said] = []
    if any(step.why == "undeclared" for step in steps):
        said.append(Remedy.aside("Say whether near-duplicates count as one", GROUPING))
    # One sample serves both sides.
    labels = max((s for s in steps if s.why == "unchecked"), key=lambda s: s.count, default=None)
    rest = [step for step in steps if step.why not in ("undeclared", "unchecked")]
    more = listed(dict.fromkeys(map(_step, rest)), _MOST_TOLD)
    asked = [_step(labels) if labels else "", more.replace(" and add about", " and about")]
    if todo := ", and ".join(filter(None, asked)):
        todo = todo if of_pair else todo.replace(" in both builds", "")
        said.append(f"{'If they do' if said else 'To settle it'}, {todo}.")
    if any(step.why in ("size", "zero") for step in steps) and not rules.observed:
        said.append(
            Remedy.aside("Or, for a fixed regression suite, judge these prompts alone", _OBSERVED)
        )
    elif any(step.why == "suspect" for step in steps):
        said.append(Remedy.aside("It would not help to judge these prompts alone", _OBSERVED))
    return Remedy.joined(said)


def _step(step: NextStep) -> str:
    where = f" in {step.category}" if step.category else ""
    prompt = joined(step.side or "", "prompt")
    match step.why, step.kind:
        case "unlike", "labels":
            return "label both builds alike"
        case "aggregated", _:
            return "aggregate by mean, one try at a time"
        case "harmful", _:
            return "record in both builds whether each response has harmful content"
        case "confidence", _:
            return "have both builds state their confidence"
        case "zero", _:
            return "raise the limit above 0, which no number of prompts can show"
        case "unlike", _:
            return "run both builds alike"
        case "lost", _:
            return f"measure {count(step.count, prompt)}{where} in both builds"
        case "wild", _:
            return "make that run again, and use the new one in its place"
        case _, "runs":
            return f"steady the builds, or make {count(step.count, 'more run')} of each"
        case _, "labels":
            return f"have people check a sample of about {count(step.count, 'response')}"
        case _, "groups":
            return f"add about {count(step.count, 'more group')} of {prompt}s{where}"
    return f"add about {count(step.count, f'more {prompt}')}{where}"
