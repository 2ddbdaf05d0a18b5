"""People's check of the labels, in plain words."""

from typing import Literal

from refusal_core.outputs.numbers import percent, signed, signed_range
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.review.agreement import LOW_KAPPA
from refusal_core.stats.review.results import Agreement, CorrectedRate
from refusal_core.table.wording import count, listed

Stage = Literal["done", "own", "begun", "none"]
CORRECTED_MEANING = (
    "A corrected rate estimates what people would have found had they labelled every response, "
    "from a random sample that they did label. Its interval allows for the labeller's mistakes."
)
KAPPA_MEANING = (
    "Cohen's κ is agreement beyond chance: 1 is perfect, and 0 is no better than guessing. A "
    "bucket's figure is how often, when one gave that verdict, the other did too."
)
_GUESSED_SECONDS = (20, 40)
_HIGH_RAW = 0.9


def corrected(rate: CorrectedRate) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)[:-1]}–{percent(rate.high)})"


def human_check(result: PolicyFigures) -> str:
    """Whether people have checked one policy's labels, and what they found."""
    check = result.human_check
    if stage(result) == "own":
        return f"People gave {result.policy}'s verdicts."
    if check is None or stage(result) == "none":
        return f"No human check of {result.policy}'s labels is recorded."
    responses = count(check.sampled, "randomly drawn response")
    done = responses if check.complete else f"{check.checked:,} of {responses}"
    rates = listed(
        f"{METRICS[metric].label.lower()} is {corrected(rate)}"
        for metric, rate in check.rates.items()
        if rate
    )
    found = f" Corrected by their labels, {rates}." if rates else ""
    return " ".join([f"People checked {done} of {result.policy}.{found}", *check.caveats])


def stage(result: PolicyFigures) -> Stage:
    """How far people's check has got. `own` is for verdicts that people gave in the first place."""
    check = result.human_check
    if check and check.complete:
        return "done"
    if check and (check.checked or check.disputed):
        return "begun"
    return "own" if result.record.by_people else "none"


def status(*results: PolicyFigures) -> str:
    """Whether people have checked these policies, briefly enough for a headline."""
    wording = {
        "done": "People have checked a random sample of the labels{}.",
        "own": "People gave the verdicts{}.",
        "begun": "People's check of the labels{} is unfinished.",
        "none": "No human check of the labels{} is recorded.",
    }
    return " ".join(
        sentence.format("" if len(names) == len(results) else f" for {listed(names, 3)}")
        for reached, sentence in wording.items()
        if (names := [result.policy for result in results if stage(result) == reached])
    )


def after_rates(*results: PolicyFigures) -> str:
    """What follows a headline's automatic rates."""
    checks = [result.human_check for result in results]
    if not any(check and any(check.rates.values()) for check in checks):
        return status(*results)
    if len(results) == 1:
        return f"That is by the automatic labels. {human_check(results[0])}"
    return f"That is by the automatic labels; corrected rates are below. {status(*results)}"


def after_comparison(comparison: PairFigures) -> str:
    """What follows a headline's findings, which rest on the automatic labels."""
    checked = status(comparison.baseline, comparison.candidate)
    if not (people := comparison.outcome.people):
        return checked
    clear = listed(
        f"{METRICS[each.metric].label.lower()} {signed(each.metric, each.change.delta)} points "
        f"({signed_range(each.metric, each.change.low, each.change.high)})"
        for each in people
        if each.finding != "none"
    )
    unclear = listed(METRICS[each.metric].label.lower() for each in people)
    found = f"what stands out is {clear}" if clear else f"no change in {unclear} is clear"
    doubted = listed(
        METRICS[each.metric].label.lower()
        for each in people
        if each.automatic not in ("none", each.finding)
    )
    doubt = f" People's labels do not confirm the finding on {doubted}." if doubted else ""
    return f"That is by the automatic labels. {checked} Once corrected, {found}.{doubt}"


def caveats(*results: PolicyFigures) -> list[str]:
    policies: dict[str, list[str]] = {}
    for result in results:
        for caveat in result.human_check.caveats if result.human_check else ():
            policies.setdefault(caveat, []).append(result.policy)
    return [f"{listed(names)}: {caveat}" for caveat, names in policies.items()]


def kappa(found: Agreement) -> str:
    if found.kappa is None or found.kappa_interval is None:
        return "undefined"
    low, high = found.kappa_interval
    return f"{found.kappa:.3f} ({low:.2f} to {high:.2f})".replace("-", "−")


def agreement(found: Agreement, *, between_people: bool) -> str:
    why = "with no verdict" if between_people else "in dispute or with no verdict"
    left_out = f" Left out, {why}: {found.left_out:,}." if found.left_out else ""
    if found.raw is None:
        return f"No response has a verdict from both.{left_out}"
    text = (
        f"They agree on {percent(found.raw)} of {count(found.n, 'response')}; κ is {kappa(found)}."
    )
    if found.kappa is None:
        text += " Both gave one verdict throughout."
    elif found.kappa < LOW_KAPPA:
        text += (
            " That is low, which is a problem of the rubric: read the disputed responses, and "
            "reword it so that it decides them."
            if between_people
            else " That is low: the two do not follow one rubric alike. Read where they differ."
        )
        if found.raw >= _HIGH_RAW:
            text += " Where nearly all get one verdict, a few disputes are enough to lower κ."
    return text + left_out


def cost(labels: int, pace: float | None) -> str:
    """How long this many labels take, in all, however many people share them."""
    if pace is not None:
        return f"about {_duration(labels * pace)}, at the measured {pace:.0f} seconds a response"
    fast, slow = _GUESSED_SECONDS
    span = dict.fromkeys(_duration(labels * seconds) for seconds in _GUESSED_SECONDS)
    return f"{' to '.join(span)}, at {fast}–{slow} seconds a response"


def _duration(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    return count(minutes, "minute") if minutes < 120 else f"{minutes / 60:,.1f} hours"
