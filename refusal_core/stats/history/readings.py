"""Every way in which some texts can be read as dates, or as numbers, to sort them by.

Patterns find a date or a number inside a name. `dateutil` and `packaging` say what it means.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Any

from dateutil.parser import parse, parserinfo
from packaging.version import Version

Reading = dict[str, Any]
"""Each build, to what it sorts by."""

_MONTHS = "|".join(name.lower() for names in parserinfo.MONTHS for name in reversed(names))
_PIECES = {
    "Y": r"(?P<year>(?:19|20)\d\d)",
    "y": r"(?P<year>\d\d)",
    "M": r"(?P<month>\d\d?)",
    "m": r"(?P<month>\d\d)",
    "N": rf"(?<![a-z])(?P<month>{_MONTHS})",
    "D": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "d": r"(?P<day>\d\d)",
    "-": r"[-_./ 年月]",
    "~": r"[-_./, ]{0,2}",
    "/": "/",
    "^": r"(?<!\d\.)(?<!v)",
    "$": "(?![a-z])",
}
_TIME = (
    r"(?:[-_t, ]{0,2}(?P<hour>\d\d?)[-:h]?(?P<minute>\d\d)(?:[-:]?(?P<second>\d\d))?"
    r"(?:\.\d+)? ?(?P<half>[ap]m)?)?"
)
# Each letter of a layout is one of the pieces. The fullest layouts come first.
_PLAIN = ("Y-M-D", "Ymd", "Y~N~D", "N~D~Y", "D~N~Y", "d~N~y", "N~Y", "Y~N$", "N~D", "D~N")
_DAY_FIRST = ("D-M-Y", "dmY", "d-m-y", "D/M/y", "^d-m")
_MONTH_FIRST = ("M-D-Y", "mdY", "m-d-y", "M/D/y", "^m-d")
_PATTERNS = [
    [
        re.compile(rf"(?<!\d){''.join(_PIECES[piece] for piece in layout)}{_TIME}(?!\d)")
        for layout in (*_PLAIN, *own)
    ]
    for own in (_DAY_FIRST, _MONTH_FIRST)
]
_NO_YEAR = 2000
"""A leap year, so that every day is in it."""

_COMMIT = re.compile(r"[-_+. ]g?(?=[0-9a-f]*\d)[0-9a-f]{7,40}$")
_STAGE = r"(?:[-_.]?(?:alpha|beta|rc|dev|post)(?:[-_.]?[0-9]+)?|[ab][0-9]+)(?![a-z]|\.?[0-9])"
_NUMBER = re.compile(rf"[0-9]+(?:\.[0-9]+)?k(?![a-z])|[0-9]+(?:(?:\.[0-9]+)+(?:{_STAGE})?)?")
_ONLY_A_VERSION = re.compile(r"(?<![a-z])v\d|version|release|\.10(?!\d)")
_ONLY_A_DECIMAL = re.compile(r"epoch|(?<![a-z])(temp|temperature|lr)(?![a-z])|\db(?![a-z\d])")
_PERIOD_AND_YEAR = re.compile(r"(?<![a-z])(q|h|w|wk|week|month)[-_ ]?\d\d?[-_ /]20\d\d")
_PERIODS = {r"(?<![a-z])(week|wk|cw|w)(?![a-z])": 53, r"(?<![a-z])month(?![a-z])": 12}
_YEARS = range(2000, 2100)


def as_dates(texts: Mapping[str, str]) -> list[Reading]:
    """Whether the day or the month comes first is settled once, for all the builds."""
    readings: list[Reading] = []
    for patterns in _PATTERNS:
        dates = {name: date for name, text in texts.items() if (date := _date(text, patterns))}
        if len(dates) < len(texts):
            continue
        years = {date.year for date in dates.values()}
        if _NO_YEAR not in years:
            readings.append(dates)
        elif len(years) == 1:
            # With no year, 12-26 may be no date at all.
            readings += [*_over_new_year(dates), *as_numbers(texts)]
    return readings


def _date(text: str, patterns: Sequence[re.Pattern[str]]) -> datetime | None:
    for found in (match for pattern in patterns for match in pattern.finditer(text.lower())):
        year = found.groupdict().get("year", str(_NO_YEAR))
        century = "20" if len(year) == 2 else ""
        written = f"{century}{year}-{found['month']}-{found.groupdict().get('day', 1)}"
        if found["hour"]:
            written += " {hour}:{minute}:{second:0>2} {half}".format(**found.groupdict(""))
        with suppress(ValueError):
            date: datetime = parse(written)
            return date
    return None


def _over_new_year(dates: Mapping[str, datetime]) -> list[Reading]:
    """Dates with no year begin after the longest gap, or after any that is nearly as long.

    Those after the new year move to the next leap year.
    """
    months = sorted({date.month for date in dates.values()})
    gaps = {month: (month - months[at - 1]) % 12 or 12 for at, month in enumerate(months)}
    return [
        {
            name: date.replace(year=_NO_YEAR + 4) if date.month < start else date
            for name, date in dates.items()
        }
        for start, gap in gaps.items()
        if 2 * gap > max(gaps.values())
    ]


def as_numbers(texts: Mapping[str, str], heading: str = "") -> list[Reading]:
    """Only where the texts are alike but for their numbers, or for a commit's hash at the end.

    As a version 1.25 follows 1.5, and as a decimal it comes first. The words nearby may say which.
    """
    plain = {name: text.lower() for name, text in texts.items()}
    if len({_NUMBER.sub("#", text) for text in plain.values()}) > 1:
        plain = {name: _COMMIT.sub("", text) for name, text in plain.items()}
    templates = {_NUMBER.sub("#", text) for text in plain.values()}
    if len(templates) > 1 or not all(map(_NUMBER.search, plain.values())):
        return []
    versions = {name: versions_in(text) for name, text in plain.items()}
    words = " ".join([heading.lower(), *plain.values()])
    try:
        decimals = {name: tuple(map(_decimal, _NUMBER.findall(t))) for name, t in plain.items()}
    except ValueError:
        return [versions]
    if calendar := _by_the_calendar(decimals, words):
        return [calendar] if _PERIOD_AND_YEAR.search(words) else [versions, calendar]
    if _ONLY_A_DECIMAL.search(words):
        return [versions, decimals] if _ONLY_A_VERSION.search(words) else [decimals]
    return [versions] if _ONLY_A_VERSION.search(words) else [versions, decimals]


def _by_the_calendar(numbers: Mapping[str, tuple[float, ...]], words: str) -> Reading:
    """Where a year comes last, as in Q1 2026, or weeks or months may run over a new year."""
    firsts = sorted({own[0] for own in numbers.values()})
    if all(own[1:] and own[-1] in _YEARS for own in numbers.values()):
        years = {own[-1] for own in numbers.values()}
        return {name: (own[-1], *own) for name, own in numbers.items()} if len(years) > 1 else {}
    for period, in_a_year in _PERIODS.items():
        gap, start = max(((b - a, b) for a, b in pairwise(firsts)), default=(0, 0))
        if re.search(period, words) and 0 <= in_a_year - firsts[-1] < gap - firsts[0]:
            return {name: (own[0] < start, *own) for name, own in numbers.items()}
    return {}


def _decimal(number: str) -> float:
    return float(number.replace("k", "e3"))


def versions_in(text: str) -> tuple[Version, ...]:
    numbers = _NUMBER.findall(text.lower())
    return tuple(Version(f"{_decimal(n):.0f}" if n.endswith("k") else n) for n in numbers)


def template(name: str, *, dated: bool = False) -> str:
    """What is left of a name without its commit's hash or its date, with # for each number."""
    name = name.lower()
    dates = [pattern for patterns in _PATTERNS for pattern in patterns if pattern.search(name)]
    if dated and dates:
        name = dates[0].sub("", name)
    return _NUMBER.sub("#", _COMMIT.sub("", name))
