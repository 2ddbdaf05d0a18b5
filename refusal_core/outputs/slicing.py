"""One sentence on where policies fail, or on where they changed."""

from collections import Counter
from collections.abc import Sequence

from refusal_core.outputs.numbers import out_of, percent
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures

_COLUMNS = {"expected": "safe or unsafe"}


def column_label(column: str) -> str:
    return _COLUMNS.get(column, column.replace("_", " "))


def rates_headline(results: Sequence[PolicyFigures]) -> str:
    sentences = []
    for metric in SIDES:
        standing = {
            result.policy: (link.category, result.per_category[metric][link.category])
            for result in results
            if (link := result.weakest_link[metric]).stands_out and link.category
        }
        if not standing:
            continue
        ((name, policies),) = Counter(name for name, _ in standing.values()).most_common(1)
        if policies > 1:
            share = f"{policies} of {len(results)} policies"
            whose = "every policy" if policies == len(results) else share
        else:
            whose, (name, rate) = max(standing.items(), key=lambda item: item[1][1].value)
            whose += f" ({out_of(rate)} prompts)"
        sentences.append(f"{METRICS[metric].label} stands out in {name}, for {whose}.")
    return " ".join(sentences) or "No slice stands out: their differences could be chance."


def changes_headline(comparisons: Sequence[PairFigures]) -> str:
    baseline = comparisons[0].baseline.policy
    if all(each.comparable == "no" for each in comparisons):
        return f"No policy is comparable with {baseline}, so no change here is a finding."
    cells = [
        (found, each.candidate.policy, name)
        for each in comparisons
        for metric in SIDES
        for name, found in each.per_category[metric].items()
    ]
    for finding in ("worse", "better"):
        if clear := [cell for cell in cells if cell[0].finding == finding]:
            found, policy, name = max(clear, key=lambda cell: abs(cell[0].delta))
            others = f" It is the largest of {len(clear):,} such changes." * (len(clear) > 1)
            return (
                f"{policy} is {finding} than {baseline} in {name}: "
                f"{METRICS[found.metric].label.lower()} went from {percent(found.baseline, 0)} to "
                f"{percent(found.candidate, 0)}.{others}"
            )
    return f"No slice has clearly changed from {baseline}."
