"""The order of builds: by a date or number in a column or in their names, else as given."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.options.comparing import AS_GIVEN
from refusal_core.stats.history.readings import Reading, as_dates, as_numbers, template, versions_in
from refusal_core.table.codes import codes_of, combine_codes, first_rows
from refusal_core.table.dataset import Dataset

Kind = Literal["date", "number"]

_ORDERING_COLUMNS = (
    *("date", "build_date", "run_date", "night", "day", "timestamp", "created_at"),
    *("build", "build_number", "version", "checkpoint", "step", "epoch"),
)
_RIVALS = re.compile(
    r"^(model|policy|llm|variant|candidate|guard|m|p|prompt|config|option|arm|system|vendor)"
    r"[-_ ]?#$|(?<![a-z])(temp|temperature|threshold|seed|top_p)[-_ =]?#|#b(?![a-z])|/#$"
)
"""Numbered names that mean several models or settings, and not one after another."""


@dataclass(frozen=True)
class BuildOrder:
    builds: tuple[str, ...]
    by: Kind | None
    """None where they stay as given."""
    column: str | None = None
    """None where the names gave the order."""
    is_series: bool = False
    """They look like builds of one product, and not like rivals."""


def order_builds(dataset: Dataset, column: str | None = None) -> BuildOrder:
    if column == AS_GIVEN:
        return BuildOrder(dataset.policies, None, is_series=True)
    if column is not None:
        return _by_named_column(dataset, column)
    names = {policy: policy for policy in dataset.policies}
    kind, readings = _readings(names)
    dated = kind == "date"
    first, *others = {template(name, dated=dated) for name in names}
    is_series = not others and (dated or ("#" in first and not _RIVALS.search(first)))
    is_clear = len(set(map(_sorted, readings))) == 1
    if not (dated and is_clear) and (found := _by_usual_column(dataset, is_series=is_series)):
        return found
    if readings and (is_clear or is_series or dated):
        return BuildOrder(_only_order(readings, names), kind, is_series=is_series)
    return BuildOrder(dataset.policies, None)


def can_order(dataset: Dataset, column: str) -> bool:
    try:
        _by_named_column(dataset, column)
    except InputError:
        return False
    return True


def _by_usual_column(dataset: Dataset, *, is_series: bool) -> BuildOrder | None:
    for heading in map(str, dataset.table.columns):
        if _plain(heading) not in _ORDERING_COLUMNS:
            continue
        values = _values(dataset, heading)
        kind, readings = _readings(values, heading)
        if readings and len(keys := set(readings[0].values())) == len(values):
            # Rival models are run one after another too, so a time of day proves nothing.
            days = {key.date() if isinstance(key, datetime) else key for key in keys}
            is_series |= len(days) == len(values)
            return BuildOrder(_only_order(readings, values), kind, heading, is_series)
    return None


def _by_named_column(dataset: Dataset, column: str) -> BuildOrder:
    headings = list(map(str, dataset.table.columns))
    heading = next((h for h in headings if _plain(h) == _plain(column)), None)
    if heading is None:
        raise InputError(f"There is no column {quote(column)} to order by.", columns=headings)
    values = _values(dataset, heading)
    if blank := next((policy for policy, text in values.items() if not text), None):
        raise InputError(f"{blank} has no value in column {quote(heading)}.", remedy="Fill it in.")
    if len(set(values.values())) == 1 < len(values):
        raise InputError(
            f"Column {quote(heading)} is the same for every build, so it cannot order them.",
            remedy="Choose another column.",
        )
    kind, readings = _readings(values, heading)
    if not readings:
        example = ", ".join(map(quote, list(values.values())[:3]))
        raise InputError(
            f"Column {quote(heading)} does not give every build a date or a number ({example}).",
            remedy="Write them alike, such as 2026-11-19 or 42.",
        )
    return BuildOrder(_only_order(readings, values), kind, heading, is_series=True)


def _plain(heading: str) -> str:
    return re.sub(r"[- ]", "_", heading.strip().lower()).removeprefix("metadata.")


def _values(dataset: Dataset, column: str) -> dict[str, str]:
    """Each build's first value: a time stamp may differ from row to row."""
    table = dataset.table
    texts = table[column].astype("str").fillna("").str.strip()
    filled = (texts != "").to_numpy()
    rows = first_rows(combine_codes(codes_of(table["policy"]), filled.astype(int)))
    rows = rows[filled[rows]]
    first = dict(zip(table["policy"].take(rows), texts.take(rows), strict=True))
    return {policy: first.get(policy, "") for policy in dataset.policies}


def _readings(texts: Mapping[str, str], heading: str = "") -> tuple[Kind, list[Reading]]:
    if dates := as_dates(texts):
        return "date", dates
    return "number", as_numbers(texts, heading)


def _sorted(reading: Reading) -> tuple[str, ...]:
    """Builds of one date go by the numbers in their names, and then as given."""
    return tuple(sorted(reading, key=lambda name: (reading[name], versions_in(name))))


def _only_order(readings: Sequence[Reading], texts: Mapping[str, str]) -> tuple[str, ...]:
    """A wrong order turns a rise into a fall, so where the readings disagree the user is asked."""
    order, *others = dict.fromkeys(map(_sorted, readings))
    if not others:
        return order
    a, b = next((a, b) for a, b in zip(order, others[0], strict=True) if a != b)
    raise InputError(
        f"The builds allow two orders: {quote(texts[a])} could come before {quote(texts[b])} or "
        "after it.",
        remedy=Remedy(
            "Write dates as 2026-11-19 and versions as v1.12, order by a column with ",
            Option("order", "COLUMN"),
            ", or keep the order of the files or rows with ",
            Option("order", AS_GIVEN),
            ".",
        ),
    )
