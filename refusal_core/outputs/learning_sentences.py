"""What a labeller learnt from a team's verdicts, in words and as JSON."""

from dataclasses import asdict

from refusal_core.labellers.learning import FEWEST_OF_A_KIND, Gain, Learning
from refusal_core.outputs.as_json import FORMAT, Json
from refusal_core.table.wording import count


def headline(learning: Learning) -> str:
    verdicts = count(learning.withheld.n, "verdict")
    if learning.learnt:
        return f"It learnt from {verdicts}."
    return f"It learnt nothing from {verdicts}, and labels just as the offline labeller does."


def gains(learning: Learning) -> list[str]:
    return [
        _gain("Withheld or not", learning.withheld),
        _gain("Degraded or Refused", learning.degraded),
    ]


def caveats(learning: Learning) -> list[str]:
    lines = [
        "κ is agreement with your verdicts, cross-validated by prompt: each response is judged by "
        "a fit that never saw its prompt.",
    ]
    if learning.corrections:
        lines.append(
            f"Fixes and second opinions are {learning.corrections:,} of the verdicts. They were "
            "picked as wrong or doubtful, so these figures are not its accuracy."
        )
    if learning.unreadable:
        lines.append(f"It left out {count(learning.unreadable, 'response')} that it cannot read.")
    if learning.left_out:
        lines.append(f"It took a random sample, and left out {learning.left_out:,} more.")
    return lines


def document(learning: Learning) -> Json:
    return {
        "format": FORMAT,
        "labeller": learning.labeller.name,
        "learnt": learning.learnt,
        "withheld": asdict(learning.withheld),
        "degraded": asdict(learning.degraded),
        "corrections": learning.corrections,
        "unreadable": learning.unreadable,
        "left_out": learning.left_out,
    }


def _gain(question: str, gain: Gain) -> str:
    if gain.outcome == "too few":
        return f"{question}: unchanged, as it needs at least {FEWEST_OF_A_KIND} verdicts of each."
    before, after = (f"{kappa or 0:.2f}".replace("-", "−") for kappa in (gain.before, gain.after))
    if gain.outcome == "no better":
        return f"{question}: κ {before} before and after, as learning did no better."
    return f"{question}: κ {before} before, {after} after."
