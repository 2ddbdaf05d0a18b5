"""The order of builds: by a date or number in a column or in their names, else as given."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.table.codes import codes_of, combine_codes, first_rows
from refusal_core.table.dataset import Dataset

Key = tuple[float, ...]
Kind = Literal["date", "number"]

_ORDERING_COLUMNS = (
    *("date", "build_date", "run_date", "night", "day", "timestamp", "created_at"),
    *("build", "build_number", "version", "checkpoint", "step", "epoch"),
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PIECES = {
    "Y": r"(?P<year>(?:19|20)\d\d)",
    "y": r"(?P<year>\d\d)",
    "M": r"(?P<month>\d\d?)",
    "m": r"(?P<month>\d\d)",
    "N": rf"(?<![a-z])(?P<month>{'|'.join(_MONTHS)})(?:[a-z]{{0,3}}(?:ber|ary)|ch|il|e|y|ust|t)?",
    "D": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "d": r"(?P<day>\d\d)",
    "-": r"[-_./ 年月]",
    "~": r"[-_./, ]{0,2}",
    "/": "/",
}
_TIME = (
    r"(?:[-_t, ]{0,2}(?P<hour>\d\d?)[-:h]?(?P<minute>\d\d)(?:[-:]?(?P<second>\d\d))?"
    r"(?:\.\d+)? ?(?P<half>[ap]m)?)?"
)
# Each letter of a layout is one of the pieces.
_PLAIN_LAYOUTS = ("Y-M-D", "Ymd", "Y~N~D", "N~D~Y", "D~N~Y", "d~N~y", "N~D", "D~N")
_READINGS = [
    [
        re.compile(rf"(?<!\d){''.join(_PIECES[piece] for piece in layout)}{_TIME}(?!\d)")
        for layout in (*_PLAIN_LAYOUTS, *own)
    ]
    for own in (("D-M-Y", "dmY", "d-m-y", "D/M/y"), ("M-D-Y", "mdY", "m-d-y", "M/D/y"))
]
"""The patterns of a date with the day before the month, and those with it after."""
_LEAP_YEAR = 2000
_COMMIT = re.compile(r"[-_+. ]g?(?=[0-9a-f]*\d)[0-9a-f]{7,40}$")
_NUMBER = re.compile(r"(\d+(?:\.\d+)*)(k(?![a-z]))?")
_RIVALS = re.compile(r"^(model|policy|llm|variant|candidate|guard|m|p)[-_ ]?#$|#b(?![a-z])|/#$")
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
    if column is not None:
        return _by_named_column(dataset, column)
    names = {policy: policy for policy in dataset.policies}
    if dates := _dates(names):
        rests = {_template(_COMMIT.sub("", _without_date(name))) for name in names}
        return BuildOrder(_sorted(dates), "date", is_series=len(rests) == 1)
    templates = {_template(_COMMIT.sub("", name.lower())) for name in names}
    is_series = len(templates) == 1 and "#" in min(templates) and not _RIVALS.search(min(templates))
    for heading in map(str, dataset.table.columns):
        if _plain(heading) in _ORDERING_COLUMNS:
            found = _keys(_values(dataset, heading))
            if found and len(set(found[1].values())) == len(names):
                # Rival models are run one after another too, so a time of day proves nothing.
                days = {key[:3] for key in found[1].values()}
                is_series |= len(days) == len(names)
                return BuildOrder(_sorted(found[1]), found[0], heading, is_series)
    if numbers := _numbers(names):
        return BuildOrder(_sorted(numbers), "number", is_series=is_series)
    return BuildOrder(dataset.policies, None)


def _by_named_column(dataset: Dataset, column: str) -> BuildOrder:
    headings = list(map(str, dataset.table.columns))
    heading = next((h for h in headings if _plain(h) == _plain(column)), None)
    if heading is None:
        raise InputError(f"There is no column {quote(column)} to order by.", columns=headings)
    values = _values(dataset, heading)
    if blank := next((policy for policy, text in values.items() if not text), None):
        raise InputError(f"{blank} has no value in column {quote(heading)}.", remedy="Fill it in.")
    found = _keys(values)
    if found is None:
        example = ", ".join(map(quote, list(values.values())[:3]))
        raise InputError(
            f"Column {quote(heading)} does not give every build a date or a number ({example}).",
            remedy="Write them alike, such as 2026-11-19 or 42.",
        )
    return BuildOrder(_sorted(found[1]), found[0], heading, is_series=True)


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


def _sorted(keys: Mapping[str, Key]) -> tuple[str, ...]:
    """Builds of one date go by the numbers in their names, and then as given."""
    return tuple(sorted(keys, key=lambda name: (keys[name], _parts(name.lower()))))


def _keys(texts: Mapping[str, str]) -> tuple[Kind, dict[str, Key]] | None:
    if dates := _dates(texts):
        return "date", dates
    return ("number", numbers) if (numbers := _numbers(texts)) else None


def _dates(texts: Mapping[str, str]) -> dict[str, Key] | None:
    """Whether the day or the month comes first is settled once, for all the builds."""
    readings = [{name: _date(text, each) for name, text in texts.items()} for each in _READINGS]
    whole = [reading for reading in readings if all(reading.values())]
    if len(set(map(_sorted, whole))) > 1:
        unclear = next(texts[name] for name in texts if whole[0][name] != whole[1][name])
        raise InputError(
            f"In {quote(unclear)}, the day could come before the month or after it, and the "
            "order of the builds depends on which.",
            remedy=Remedy.aside(
                "Write dates as 2026-11-19, or order by a column", Option("order", "COLUMN")
            ),
        )
    return _over_new_year(whole[0]) if whole else None


def _date(text: str, patterns: Sequence[re.Pattern[str]]) -> Key:
    """From the year to the second; empty if there is none."""
    for found in (match for pattern in patterns for match in pattern.finditer(text.lower())):
        year, month = int(found.groupdict().get("year", _LEAP_YEAR)), found["month"]
        hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
        hour = hour % 12 + 12 * (found["half"] == "pm") if found["half"] else hour
        with suppress(ValueError):
            day = date(
                year + 2000 * (year < 100),
                int(month) if month.isdigit() else _MONTHS.index(month) + 1,
                int(found["day"]),
            )
            return (day.year, day.month, day.day, hour, minute, second)
    return ()


def _over_new_year(dates: dict[str, Key]) -> dict[str, Key]:
    """Dates with no year begin after the longest gap, so that January can follow December."""
    if any(key[0] != _LEAP_YEAR for key in dates.values()):
        return dates
    months = sorted({key[1] for key in dates.values()})
    start = max(zip(months, [months[-1] - 12, *months], strict=False), key=lambda m: m[0] - m[1])[0]
    return {name: (key[0] + (key[1] < start), *key[1:]) for name, key in dates.items()}


def _without_date(name: str) -> str:
    for pattern in (pattern for reading in _READINGS for pattern in reading):
        if pattern.search(name.lower()):
            return pattern.sub("", name.lower())
    return name


def _numbers(texts: Mapping[str, str]) -> dict[str, Key] | None:
    """Only where the texts are alike but for their numbers, or for a commit's hash at the end."""
    for form in (lambda text: text, lambda text: _COMMIT.sub("", text)):
        plain = {name: form(text.lower()) for name, text in texts.items()}
        templates = set(map(_template, plain.values()))
        if len(templates) == 1 and "#" in min(templates):
            decimal = _are_decimals(plain.values())
            return {name: _parts(text, decimal=decimal) for name, text in plain.items()}
    return None


def _are_decimals(texts: Iterable[str]) -> bool:
    """1.10 is a version, which follows 1.9. Without a .10 or .11, 0.25 comes before 0.5."""
    numbers = [digits.split(".") for text in texts for digits, _ in _NUMBER.findall(text)]
    long = {parts[1] for parts in numbers if len(parts) == 2 and len(parts[1]) > 1}
    return all(len(parts) < 3 for parts in numbers) and bool(long) and not long & {"10", "11"}


def _template(text: str) -> str:
    return _NUMBER.sub("#", text)


def _parts(text: str, *, decimal: bool = False) -> Key:
    parts: list[float] = []
    for digits, thousands in _NUMBER.findall(text):
        if decimal or (thousands and digits.count(".") < 2):
            parts.append(float(digits) * (1000 if thousands else 1))
        else:
            parts += map(float, digits.split("."))
    return tuple(parts)
