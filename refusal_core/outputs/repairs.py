"""The result of `calibrate`: in words, as tables and as JSON."""

from dataclasses import asdict, dataclass

import pandas as pd

from refusal_core.errors import InputError
from refusal_core.options.scoring import Binning
from refusal_core.outputs.as_json import FORMAT, Json, provenance, settings_json
from refusal_core.outputs.calibration_sentences import NO_CONFIDENCE, WORDS, slice_fault
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.reliability import repair_in
from refusal_core.stats.calibration.repair import FEWEST_PROMPTS, Repair, Trial
from refusal_core.table.wording import count

METHOD_NAMES = {
    "temperature": "Temperature scaling",
    "platt": "Platt scaling",
    "isotonic": "An isotonic map",
}
HELD_OUT = "Each repaired figure is measured on prompts that the fit did not see."


@dataclass(frozen=True)
class Repairs:
    """The repair recommended for each policy."""

    policies: tuple[Repair, ...]
    context: Json
    """The settings, notices and files, as JSON."""

    def __getitem__(self, policy: str) -> Repair:
        return {found.policy: found for found in self.policies}[policy]

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(self.context["notices"])

    def to_dict(self) -> Json:
        """What `refusal-lab calibrate --json` prints."""
        return {
            "format": FORMAT,
            "policies": list(map(_policy_json, self.policies)),
            **self.context,
        }


def find_repairs(analysis: Analysis, binning: Binning) -> Repairs:
    found = [repair_in(analysis, policy, binning) for policy in analysis.dataset.policies]
    if not any(each.before for each in found):
        raise InputError(
            f"There is nothing to repair. {NO_CONFIDENCE}",
            remedy="Add a confidence column, or a guard's score as p_unsafe, from 0 to 1.",
        )
    return repairs_of(analysis, binning, found)


def repairs_of(analysis: Analysis, binning: Binning, found: list[Repair]) -> Repairs:
    dataset, settings = analysis.dataset, settings_json(analysis.scoring, binning)
    return Repairs(tuple(found), {"settings": settings, **provenance(dataset.notices, dataset)})


def recommendation(found: Repair) -> str:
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
    return text


def briefly(found: Repair) -> str:
    """For a report, which has given the ECE already. Empty where no repair is recommended."""
    if not (found.method and found.chosen):
        return ""
    after = found.chosen.held_out.ece
    return f"{METHOD_NAMES[found.method]} would bring ECE to {after:.3f}, on held-out prompts."


def left_out(found: Repair) -> str:
    if not found.left_out:
        return ""
    return f"Left out, with no {found.subject} to repair: {count(found.left_out, 'response')}."


def code(found: Repair, trial: Trial) -> str:
    return f"repaired = {trial.map.code(found.subject)}"


def trials_table(found: Repair) -> pd.DataFrame:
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
            "code": code(found, trial),
        }

    return {
        "policy": found.policy,
        "subject": found.subject,
        "method": found.method,
        "reason": recommendation(found),
        "ece": found.ece,
        "ece_after": found.ece_after,
        "chance_ece": found.before and found.before.chance_ece,
        "brier": found.before and found.before.brier,
        "parameters": found.chosen and found.chosen.map.parameters,
        "code": found.chosen and code(found, found.chosen),
        "prompts": found.prompts,
        "left_out": found.left_out,
        "faulty_slice": found.faulty_slice and asdict(found.faulty_slice),
        "methods": {method: trial_json(trial) for method, trial in (found.trials or {}).items()},
    }
