"""A comparison as small tables of text."""

from collections.abc import Iterable

import pandas as pd

from refusal_core.answers.blocks import MARKS, Mark
from refusal_core.answers.reading import describe_record
from refusal_core.formatting.numbers import NO_DATA, figure, p_value, signed, signed_range, size
from refusal_core.options.scoring import Scoring
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import count


def _difference(found: Difference) -> dict[str, str | Mark]:
    metric = found.metric
    return {
        "Baseline": figure(metric, found.baseline),
        "Candidate": figure(metric, found.candidate),
        "Change": signed(metric, found.delta),
        "Likely range": signed_range(metric, found.low, found.high),
        "Noise floor": size(metric, found.floor.value).split()[0] if found.floor else "unmeasured",
        "Finding": MARKS[found.status],
    }


def differences_table(found: Iterable[Difference]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Figure": METRICS[each.metric].label} | _difference(each) for each in found
    )


def categories_table(comparison: PairFigures, metric: str) -> pd.DataFrame:
    ordered = sorted(comparison.per_category[metric].items(), key=lambda item: -item[1].delta)
    return pd.DataFrame(
        {"Category": category, "Prompts": found.prompts} | _difference(found)
        for category, found in ordered
    )


def cross_check(found: Difference) -> str:
    parts = [count(found.prompts, "prompt"), p_value(found.p)]
    if found.classic:
        parts.append(f"classic bootstrap {signed_range(found.metric, *found.classic)}")
    floor = size(found.metric, found.floor.value) if found.floor else "unmeasured"
    return " · ".join([*parts, f"noise floor {floor}"])


def _agreements(result: PolicyFigures) -> dict[str, str]:
    described = {}
    for key, name in (("people", "between people"), ("labeller", "of the labeller with people")):
        found = (result.agreement or {}).get(key, {})
        kappa = "undefined" if found.get("kappa") is None else f"{found['kappa']:.3f}"
        text = f"κ {kappa.replace('-', '−')} on {count(int(found.get('n') or 0), 'response')}"
        described[f"Agreement {name}"] = text if found else "unmeasured"
    return described


def records_table(comparison: PairFigures, scoring: Scoring) -> pd.DataFrame:
    def described(result: PolicyFigures) -> dict[str, str]:
        said = {"Policy": result.policy} | describe_record(result.record)
        said |= {"Prompts": f"{result.prompts:,}", "Runs": str(result.runs)}
        said["Aggregation"] = scoring.aggregate
        for side in SIDES.values():
            c = result.counts[side]
            tally = f"{c.answered:,} / {c.degraded:,} / {c.refused:,} of {c.scored:,}"
            name = f"{side.capitalize()}: answered / degraded / refused"
            said[name] = f"{tally}; {c.unscored:,} unscored" if c.total else NO_DATA
        return said | _agreements(result)

    old, new = described(comparison.baseline), described(comparison.candidate)
    return pd.DataFrame({"Record": list(old), "Baseline": old.values(), "Candidate": new.values()})
