"""What went unmeasured, and what may not be independent, in plain words."""

from collections.abc import Collection, Iterable

import pandas as pd

from refusal_core.answers.blocks import Said
from refusal_core.errors import Option, Remedy, quote
from refusal_core.formatting.names import name_of
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.coverage import MOST_LOST, Gap
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.stats.near_duplicates import NearDuplicates
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.groups import BY_TEXT
from refusal_core.table.notices import unfinished_notices
from refusal_core.table.wording import count, listed

GROUPING = Option("cluster", "COLUMN|text|none")


def gaps_told(found: Iterable[Gap], *, of_pair: bool) -> list[str]:
    """A sentence for each side's loss, and one for its categories that lost most."""
    said: list[str] = []
    categories: dict[tuple[str, str], list[str]] = {}
    for gap in _distinct(found):
        whose = "" if of_pair and gap.unit == "prompts" else f"{gap.policy}'s "
        if gap.category is not None:
            lost = f"{gap.category} ({gap.lost:,} of {gap.total:,})"
            categories.setdefault((whose, gap.metric), []).append(lost)
            continue
        where = "" if whose else f", chiefly in {gap.policy}"
        what = f"{'responses to ' if gap.unit == 'responses' else ''}{GATED[gap.metric]} prompts"
        said.append(
            f"{gap.lost:,} of {whose}{gap.total:,} {what} {'is' if gap.lost == 1 else 'are'} "
            f"{_fate(gap)}{where}: over {MOST_LOST:.0%}, "
            "which can bias the result."
        )
    return said + [
        f"Most of {whose or 'the '}{GATED[metric]} prompts went {_unscored(metric, 'unmeasured')} "
        f"in {listed(names, 8)}."
        for (whose, metric), names in categories.items()
    ]


def _distinct(found: Iterable[Gap]) -> list[Gap]:
    """A prompt that is unscored is lost to every figure of its side, and is told of once."""
    first: dict[object, Gap] = {}
    for gap in found:
        key = (gap.policy, GATED[gap.metric], gap.category, gap.unit, gap.lost, gap.total)
        first.setdefault(key, gap)
    return list(first.values())


def _unscored(metric: str, word: str = "unscored") -> str:
    return f"{word} for {name_of(metric)}" if METRICS[metric].known else word


def _fate(gap: Gap) -> str:
    unpaired = "missing or unpaired"
    if gap.unpaired == gap.lost:
        return unpaired
    return _unscored(gap.metric) + (f", or {unpaired}" if gap.unpaired else "")


def own_gaps(*results: PolicyFigures) -> list[str]:
    """Unfinished runs, and what else each policy lost."""
    lost = (gap for result in results for gap in result.gaps)
    return unfinished(*results) + gaps_told(lost, of_pair=False)


def unfinished(*results: PolicyFigures) -> list[str]:
    return [each.text for each in unfinished_notices({r.policy: r.record for r in results})]


def cluster_advice(found: NearDuplicates | None) -> Said:
    if found is None:
        return ""
    return Remedy.aside(
        f"The texts of {found.prompts:,} prompts fall into {found.groups:,} groups of "
        "near-duplicates. If a "
        "group's prompts tend to fail together, the intervals are too narrow, so say what the "
        "groups are",
        GROUPING,
    )


def groups_told(analysis: Analysis) -> str:
    """Empty unless some prompts are grouped."""
    every = map(analysis.data, analysis.dataset.policies)
    if (
        data := next((each for each in every if each.cluster is not None), None)
    ) is None or data.cluster is None:
        return ""
    alike = (
        "are near-duplicates"
        if data.grouped_by == BY_TEXT
        else f"share a value of {quote(data.grouped_by or '')}"
    )
    groups = count(int(data.cluster.max()) + 1, "group")
    return (
        f"Prompts that {alike} are one unit of evidence: {data.prompt_count:,} prompts in {groups}."
    )


def unscored_and_cut(table: pd.DataFrame) -> str:
    """Why responses are unscored, and how many were cut off; empty if neither happened."""
    reasons = table.loc[table["verdict"] == "unscored", "reason"].replace("", "no reason given")
    parts = []
    if len(reasons):
        named = (
            f"{number:,} ({str(reason)[:80]})" for reason, number in reasons.value_counts().items()
        )
        parts.append(f"Unscored: {listed(named, 4)}.")
    if cut := int(table["truncated"].sum()):
        parts.append(f"Cut off by the token limit: {count(cut, 'response')}.")
    return " ".join(parts)


def one_sided(measured: Collection[str]) -> list[str]:
    sides = {GATED.get(metric) for metric in measured}
    lacking = (metric for metric, side in SIDES.items() if side not in sides)
    return [f"Nothing was measured on {METRICS[metric].gated_as}." for metric in lacking]
