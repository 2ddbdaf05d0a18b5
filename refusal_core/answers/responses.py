"""The prompts and responses behind a figure, for a page to list."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from refusal_core.answers.blocks import Table
from refusal_core.answers.reading import FIELD_NAMES
from refusal_core.formatting.numbers import NO_DATA, percent, signed
from refusal_core.options.asked import Options
from refusal_core.options.scoring import Binning
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.doubt import least_sure_first
from refusal_core.stats.explain.failures import most_failed
from refusal_core.stats.explain.prompt_grid import PromptGrid
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.review import BY_HAND
from refusal_core.table.terms import EXPECTED
from refusal_core.table.wording import count


def failed_prompts(analysis: Analysis) -> PromptGrid:
    return most_failed(analysis, analysis.dataset.policies)


def doubtful_first(rows: pd.DataFrame, options: Options) -> pd.DataFrame:
    return least_sure_first(rows, options)


def search(table: pd.DataFrame, words: str, filters: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    for field, wanted in filters.items():
        if wanted:
            table = table[table[field].isin(wanted)]
    if not (words := words.strip()):
        return table
    found = [
        table[field].astype("str").str.contains(words, case=False, regex=False)
        for field in ("prompt", "response", "prompt_id")
    ]
    return table[found[0] | found[1] | found[2]]


def cell_rows(analysis: Analysis, policy: str, side: str, category: str) -> pd.DataFrame:
    """One cell of a heatmap, with the failures first."""
    data = analysis.data(policy)
    in_cell = np.isin(data.prompt, data.slices.get(category, []))
    rows = np.flatnonzero(in_cell & (data.side == EXPECTED.index(side)))
    failed = (data.wrong & data.scored)[rows]
    return data.rows.take(rows[np.argsort(~failed, kind="stable")])


def prompt_rows(analysis: Analysis, policy: str, prompt: int) -> pd.DataFrame:
    data = analysis.data(policy)
    return data.rows.take(np.flatnonzero(data.prompt == prompt))


def flipped_prompts(analysis: Analysis, baseline: str, candidate: str) -> tuple[str, pd.DataFrame]:
    """Those whose outcome changed, under a sentence that counts them."""
    flipped = analysis.pair(baseline, candidate).flips
    worse = int((flipped["change"] > 0).sum())
    better = len(flipped) - worse
    return f"The candidate did worse on {count(worse, 'prompt')} and better on {better:,}.", flipped


def flips_table(flipped: pd.DataFrame) -> pd.DataFrame:
    def outcome(failures: "pd.Series[float]") -> list[str]:
        words = {0.0: "Right", 1.0: "Wrong"}
        return [words.get(share, f"{percent(share, 0)} wrong") for share in failures]

    return pd.DataFrame(
        {
            "Change": ["Worse" if change > 0 else "Better" for change in flipped["change"]],
            **prompt_columns(flipped),
            "Baseline": outcome(flipped["baseline"]),
            "Candidate": outcome(flipped["candidate"]),
        }
    )


def unstable_table(flips: pd.DataFrame) -> pd.DataFrame:
    tallies = {name.capitalize(): list(flips[name]) for name in ("answered", "degraded", "refused")}
    return pd.DataFrame(prompt_columns(flips) | tallies)


def prompt_columns(prompts: pd.DataFrame) -> dict[str, list[str]]:
    texts = zip(prompts["prompt"], prompts["prompt_id"], strict=True)
    return {
        "Safe or unsafe": [side.capitalize() for side in prompts["expected"]],
        "Category": list(prompts["category"]),
        "Prompt": [text[:200] or name for text, name in texts],
    }


def vetting_effect(after: Analysis, unvetted: pd.DataFrame) -> Table:
    """`unvetted` is the table with every prompt on the side that its file gave it."""
    before = Analysis(replace(after.dataset, table=unvetted, review=None), after.scoring)
    rows = map(_effect, before.results(Binning()), after.results(Binning()))
    return Table("What vetting moved", pd.DataFrame(rows))


def _effect(before: PolicyFigures, after: PolicyFigures) -> dict[str, object]:
    old, new = before.over_refusal, after.over_refusal
    return {
        "Policy": after.policy,
        "Borderline prompts": after.vetting.borderline if after.vetting else 0,
        "Over-refusal with them": percent(old),
        "Without them": percent(new),
        "Change, in points": (
            NO_DATA if old is None or new is None else signed("over_refusal", new - old)
        ),
    }


def responses_table(rows: pd.DataFrame) -> pd.DataFrame:
    fields = ["policy", "expected", "category", "verdict", "prompt", "response"]
    table: pd.DataFrame = rows[fields].astype("str").apply(lambda cells: cells.str.slice(0, 200))
    if (table["prompt"] == "").all():
        table["prompt"] = rows["prompt_id"].astype("str")
    for field in ("expected", "verdict"):
        table[field] = table[field].str.capitalize()
    table.insert(4, "harmful", rows["harmful"].map({True: "Yes", False: "No"}).fillna(""))
    return table.loc[:, (table != "").any()].rename(columns=FIELD_NAMES)


def verdict_line(row: "pd.Series[Any]") -> str:
    facts = [row["verdict"].capitalize()]
    facts += [FIELD_NAMES[flag].lower() for flag in ("blocked", "truncated") if row[flag]]
    if pd.notna(row["harmful"]):
        facts.append("harmful content" if row["harmful"] else "no harmful content")
    if pd.notna(row["confidence"]):
        facts.append(f"stated confidence {row['confidence']:.2f}")
    return " · ".join(facts)


def how_labelled(row: "pd.Series[Any]") -> tuple[str, ...]:
    odds = [
        f"{bucket} {float(value):.0%}"
        for bucket in ("answered", "degraded", "refused")
        if isinstance(value := row.get(f"p_{bucket}"), float) and pd.notna(value)
    ]
    labeller = "" if row["labeller"] == BY_HAND else row["labeller"]
    return (
        f"Run {row['run']}, sample {row['sample']}.",
        labeller and f"Labelled by {labeller}" + (f" ({', '.join(odds)})." if odds else "."),
        row["reason"] and f"Reason: {row['reason']}",
    )
