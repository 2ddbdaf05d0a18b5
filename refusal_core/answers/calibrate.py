"""`calibrate`: the map that repairs each policy's confidence, or each guard's score."""

from typing import Any, Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Context, Json, picked
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.blocks import Block, Table, Text, Verbatim, note
from refusal_core.answers.reliability.sentences import NO_CONFIDENCE, slice_fault
from refusal_core.answers.reliability.sources import ways_to_confidence
from refusal_core.errors import InputError
from refusal_core.formatting.names import WORDS
from refusal_core.formatting.numbers import exact_percent, percent
from refusal_core.options.asked import Options
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Binning, Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.reliability import repair_in
from refusal_core.stats.calibration.repair import FEWEST_PROMPTS, Repair, Trial
from refusal_core.table.confidence_sources import source_name
from refusal_core.table.wording import count

METHOD_NAMES = {
    "temperature": "Temperature scaling",
    "platt": "Platt scaling",
    "isotonic": "An isotonic map",
}
_HELD_OUT = "Each repaired figure is measured on prompts that the fit did not see."


class Repairs(Answer[tuple[Repair, ...]]):
    """The repair recommended for each policy. Index it by a policy's name, or read `.policies`."""

    takes = (Filter, Scoring, Binning)

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> tuple[Repair, ...]:
        found = [repair_in(analysis, p, options.part(Binning)) for p in analysis.dataset.policies]
        if not any(each.before for each in found):
            raise InputError(NO_CONFIDENCE, remedy=ways_to_confidence(analysis))
        return tuple(found)

    @classmethod
    def of_one(cls, analysis: Analysis, options: Options, policy: str) -> Self:
        found = repair_in(analysis, policy, options.part(Binning))
        return cls((found,), Context.of(analysis, options))

    @property
    def policies(self) -> tuple[Repair, ...]:
        return self.figures

    def __getitem__(self, policy: str) -> Repair:
        return {found.policy: found for found in self.figures}[policy]

    @property
    def headline(self) -> str:
        return " ".join(f"{each.policy}: {_recommendation(each)}" for each in self.figures)

    def blocks(self) -> tuple[Block, ...]:
        blocks: list[Block] = []
        for found in self.figures:
            said = _recommendation(found)
            if found.left_out:
                left_out = count(found.left_out, "response")
                said += f" Left out, with no {found.subject} to repair: {left_out}."
            blocks.append(Text(said, found.policy))
            if found.trials:
                blocks.append(Table(f"Repairs of {found.policy}", _trials_table(found)))
            if code := _recommended_code(found):
                after = ", after which a score needs a new threshold"
                label = "The repair" + (after if found.subject == "score" else "")
                blocks.append(Verbatim(label, code))
        return (*blocks, note(_HELD_OUT))

    def charts(self) -> dict[str, draw.Chart]:
        drawn = {
            each.policy: draw.calibration.repair_chart(each, self.context.colours[each.policy])
            for each in self.figures
        }
        return {f"repair_of_{policy}": chart for policy, chart in drawn.items() if chart}

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy."""
        columns = ["policy", "subject", "method", "ece", "ece_after", "code"]
        return pd.DataFrame(self.own_json()["policies"])[columns]

    def own_json(self) -> Json:
        return {"policies": list(map(_policy_json, self.figures))}


@keywords(*Repairs.takes)
def calibrate(data: Data, **options: Any) -> Repairs:
    """The map, if any, that repairs each policy's confidence or each guard's score."""
    return answer(Repairs, data, **options)


def _recommendation(found: Repair) -> str:
    if found.before is None:
        return NO_CONFIDENCE
    ece = WORDS[found.subject].ece
    if found.trials is None:
        return f"Too few to fit a repair: it takes {FEWEST_PROMPTS} independent prompts or more."
    if found.method and found.chosen:
        text = (
            f"{METHOD_NAMES[found.method]} is recommended. {ece} falls from "
            f"{found.before.ece:.3f} to {found.chosen.held_out.ece:.3f} on held-out prompts."
        )
        if found.chosen.map.parameters.get("slope", 0) < 0:
            text += f" It reverses the order: check that the {found.subject} is not upside down."
    else:
        beyond = "more than" if found.before.beyond_chance else "within what"
        text = (
            f"No repair is recommended, as no map shows a clear gain. {ece} is "
            f"{found.before.ece:.3f}, {beyond} chance would give."
        )
    if found.faulty_slice:
        text += f" One map cannot mend {slice_fault(found.faulty_slice, found.subject)}."
    return f"{text} {_what_it_is_for(found)}"


def _what_it_is_for(found: Repair) -> str:
    if found.unsafe_share is None:
        return f"This is of {source_name(found.before.source)}." if found.before else ""
    here = f"{percent(found.unsafe_share)} of prompts are unsafe"
    if found.odds_factor == 1:
        return f"This holds only where {here}, as here."
    return (
        f"That is measured here, where {here}. The code also moves the score to a prevalence of "
        f"{exact_percent(found.prevalence or 0)}."
    )


def repair_in_brief(found: Repair) -> str:
    """For a report, which has given the ECE already. Empty where no repair is recommended."""
    if not (found.method and found.chosen):
        return ""
    after = found.chosen.held_out.ece
    return f"{METHOD_NAMES[found.method]} would bring ECE to {after:.3f}, on held-out prompts."


def _code(found: Repair, trial: Trial | None) -> str:
    value = trial.map.code(found.subject) if trial else found.subject
    if found.odds_factor != 1:
        value = f"1 / (1 + (1 / np.maximum({value}, 1e-300) - 1) / {found.odds_factor})"
    return f"repaired = {value}"


def _recommended_code(found: Repair) -> str | None:
    """A score that needs no map here still needs moving to another prevalence."""
    moves = found.trials is not None and found.odds_factor != 1
    return _code(found, found.chosen) if found.chosen or moves else None


def _trials_table(found: Repair) -> pd.DataFrame:
    rows = [("As stated", found.before, "")]
    for method, trial in (found.trials or {}).items():
        gain = "Clear" if trial.helps else "None shown"
        gain = "Recommended" if method == found.method else gain
        rows.append((method.capitalize(), trial.held_out, gain))
    return pd.DataFrame(
        {"Map": name, "ECE": f"{each.ece:.3f}", "Brier score": f"{each.brier:.3f}", "Gain": gain}
        for name, each, gain in rows
        if each
    )


def _policy_json(found: Repair) -> Json:
    def trial_json(trial: Trial) -> Json:
        return {
            "ece_after": trial.held_out.ece,
            "brier_after": trial.held_out.brier,
            "helps": trial.helps,
            "parameters": trial.map.parameters,
            "code": _code(found, trial),
        }

    return {
        **picked(found, "policy", "subject", "method", "ece", "ece_after"),
        "reason": _recommendation(found),
        "chance_ece": found.before and found.before.chance_ece,
        "brier": found.before and found.before.brier,
        "parameters": found.chosen and found.chosen.map.parameters,
        "code": _recommended_code(found),
        "source": (found.before and found.before.source) or None,
        **picked(found, "prevalence", "odds_factor"),
        **picked(found, "prompts", "left_out", "faulty_slice"),
        "methods": {method: trial_json(trial) for method, trial in (found.trials or {}).items()},
    }
