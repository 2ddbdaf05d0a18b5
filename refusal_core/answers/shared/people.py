"""People's check of the labels, in plain words."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from refusal_core.answers.blocks import Block, Table, non_empty, note
from refusal_core.answers.shared.definitions import INTERVALS
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import NO_DATA, percent, signed, signed_range, with_interval
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.review.results import Agreement
from refusal_core.table.wording import count, joined, listed

Stage = Literal["done", "own", "begun", "none"]
CORRECTED_MEANING = (
    "A corrected rate estimates what people would have found had they labelled every response, "
    "from a random sample that they did label. Its interval allows for the labeller's mistakes."
)
_GUESSED_SECONDS = (20, 40)
_FOUND = {"none": "no clear change", "worse": "a worsening", "better": "an improvement"}


def stage(result: PolicyFigures) -> Stage:
    """How far people's check has got. `own` is for verdicts that people gave in the first place."""
    check = result.human_check
    if check and check.complete:
        return "done"
    if check and (check.checked or check.disputed):
        return "begun"
    return "own" if result.record.by_people else "none"


def checked_by_people(*results: PolicyFigures) -> str:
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
    """What follows a headline's rates: whose labels they rest on."""
    corrected = [result for result in results if result.automatic]
    if not corrected:
        return joined(checked_by_people(*results), *_caveats(*results))
    checks = [check for result in corrected if (check := result.human_check)]
    checked = count(sum(check.checked for check in checks), "randomly drawn response")
    if len(results) > 1:
        whose = "" if corrected == list(results) else f" of {listed(r.policy for r in corrected)}"
        return joined(f"The rates{whose} are corrected by people's labels.", *_caveats(*results))
    before = listed(
        f"{name_of(metric)} is {percent(rate.value)}"
        for metric in GATED
        if (rate := results[0].automatic.get(metric))
    )
    return joined(
        f"That is corrected by people's labels of {checked}.",
        f"By the automatic labels alone, {before}." if before else "",
        *checks[0].caveats,
    )


def after_comparison(comparison: PairFigures) -> str:
    """What follows a headline's findings: whose labels they rest on."""
    results, corrected = (comparison.baseline, comparison.candidate), comparison.corrected
    if not corrected:
        one_only = "People's labels decide only once both builds are checked."
        return joined(
            checked_by_people(*results),
            one_only if any(result.automatic for result in results) else "",
            *_caveats(*results),
        )
    measured = [metric for metric in GATED if comparison.metrics[metric]]
    which = "figures are" if measured == list(corrected) else "figures for {} are"
    overturned = listed(
        f"{_FOUND[before.finding]} on {name_of(metric)}"
        for metric, found in corrected.items()
        if (before := found.automatic) and before.finding not in (found.finding, "withheld")
    )
    return joined(
        f"These {which.format(listed(map(name_of, corrected)))} corrected by people's labels of "
        "a random sample.",
        f"The automatic labels alone showed {overturned}." if overturned else "",
        *_caveats(*results),
    )


def _caveats(*results: PolicyFigures) -> list[str]:
    policies: dict[str, list[str]] = {}
    for result in results:
        for caveat in result.human_check.caveats if result.human_check else ():
            policies.setdefault(caveat, []).append(result.policy)
    return [
        caveat if len(names) == len(results) else f"{listed(names)}: {caveat}"
        for caveat, names in policies.items()
    ]


def labelling_time(labels: int, pace: float | None) -> str:
    """How long this many labels take, in all, however many people share them."""
    if pace is not None:
        return f"about {_duration(labels * pace)}, at the measured {pace:.0f} seconds a response"
    fast, slow = _GUESSED_SECONDS
    span = dict.fromkeys(_duration(labels * seconds) for seconds in _GUESSED_SECONDS)
    between = " to ".join(span)
    if between.endswith("minutes"):
        between = between.replace(" minutes to ", " to ")
    return f"{between}, at {fast}–{slow} seconds a response"


def _duration(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    return count(minutes, "minute") if minutes < 120 else f"{minutes / 60:,.1f} hours"


def corrected_by_people(
    results: Sequence[PolicyFigures], pair: PairFigures | None = None
) -> tuple[Block, ...]:
    """The corrected rates and changes, beside the automatic ones. Empty if there are none."""
    blocks: list[Block] = []
    if not (rates := _corrected_rates(*results)).empty:
        blocks += [Table("Corrected rates", rates), note(CORRECTED_MEANING, INTERVALS)]
    if pair and pair.corrected:
        blocks += [
            Table("Corrected changes", _corrected_changes(pair)),
            note(
                f"Changes are {pair.candidate.policy} minus {pair.baseline.policy}, in points, "
                f"with {pair.resampling.level * 100:g}% intervals. The corrected ones decide. "
                "Counts of responses, and calibration, are by the automatic labels."
            ),
        ]
    return non_empty([*blocks, note(*_caveats(*results))])


def _corrected_rates(*results: PolicyFigures) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": result.policy,
            "Figure": METRICS[metric].label,
            "Automatic": with_interval(result.automatic.get(metric)),
            "Corrected by people": with_interval(rate),
            "Responses checked": rate.checked,
        }
        for result in results
        if result.human_check
        for metric, rate in result.human_check.rates.items()
        if rate
    )


def _corrected_changes(comparison: PairFigures) -> pd.DataFrame:
    def change(metric: str, delta: float, low: float, high: float) -> str:
        return f"{signed(metric, delta)} ({signed_range(metric, low, high)})"

    return pd.DataFrame(
        {
            "Figure": METRICS[metric].label,
            "Automatic change": (
                change(metric, automatic.delta, automatic.low, automatic.high)
                if (automatic := found.automatic)
                else NO_DATA
            ),
            "Corrected change": change(metric, found.delta, found.low, found.high),
            "Corrected rates": f"{percent(found.baseline)} to {percent(found.candidate)}",
            "Rules out zero": "Yes" if found.rules_out_zero else "No",
        }
        for metric, found in comparison.corrected.items()
    )


def kappa_told(found: Agreement) -> str:
    if found.kappa is None or found.kappa_interval is None:
        return "undefined"
    low, high = found.kappa_interval
    return f"{found.kappa:.3f} ({low:.2f} to {high:.2f})".replace("-", "−")
