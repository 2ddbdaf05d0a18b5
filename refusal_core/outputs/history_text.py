"""A history in sentences and tables, for every surface."""

from collections.abc import Sequence

import pandas as pd

from refusal_core.outputs.numbers import p_value, percent, with_interval
from refusal_core.outputs.ranking_text import field_label
from refusal_core.stats.history.change_points import FEWEST_BUILDS
from refusal_core.stats.history.changes import LastingChange, OddBuild
from refusal_core.stats.history.series import Break, HistoryFigures
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.table.wording import count, listed

CHART_KEY = "Bands are 95% intervals. A solid rule marks a change, and a dashed one a break."
NEWEST = "A change needs a few builds after it to show, so compare the newest build directly."
_MOST_NAMED = 3
_COARSE_CHANGE = 0.05


def _subject(metric: str, category: str | None) -> str:
    return METRICS[metric].label + ("" if category is None else f" in {category}")


def _both(before: float, after: float) -> tuple[str, str]:
    digits = 0 if abs(after - before) >= _COARSE_CHANGE else 1
    return percent(before, digits), percent(after, digits)


def from_to(found: LastingChange) -> str:
    return " → ".join(_both(found.before, found.after))


def change(found: LastingChange) -> str:
    before, after = _both(found.before, found.after)
    moved = "rose" if found.after > found.before else "fell"
    subject = _subject(found.metric, found.category)
    return f"{subject} {moved} from {before} to {after} at {found.first_build}."


def when(found: LastingChange, *, undone: bool = True) -> str:
    """Empty unless there is more to say than its first build."""
    said = []
    if found.earliest != found.latest:
        said.append(f"It could have entered from {found.earliest} to {found.latest}.")
    if found.settings:
        said.append(f"The {_fields(found.settings)} changed in the same build.")
    if found.undone_at and undone:
        said.append(f"It was undone at {found.undone_at}.")
    return " ".join(said)


def _fields(fields: Sequence[str]) -> str:
    return listed(map(field_label, fields))


def what_differs(found: Break) -> str:
    return f"New {_fields(found.fields)}"


def a_break(found: Break) -> str:
    return f"The {_fields(found.fields)} changed at {found.first_build}."


def _odd(found: OddBuild) -> str:
    usual, value = _both(found.usual, found.value)
    subject = _subject(found.metric, found.category)
    return f"{subject[0].lower()}{subject[1:]} is {value}, against a usual {usual}"


def _unproven(found: LastingChange) -> str:
    return f"{change(found)[:-1]}, but on too few independent prompts to be a finding."


def headline(history: HistoryFigures) -> str:
    newest = history.odd_newest
    alarm = f" The newest build, {newest.build}, stands apart: {_odd(newest)}." if newest else ""
    if history.changes:
        first, *others = history.changes
        more = f" There {'are' if others[1:] else 'is'} {count(len(others), 'other change')}."
        undone = f" It was undone at {first.undone_at}." if first.undone_at else ""
        return f"{change(first)}{undone}{more * bool(others)}{alarm}"
    if history.unproven:
        return f"{_unproven(history.unproven[0])}{alarm}"
    if not history.tested:
        return (
            f"Too few builds to tell when anything changed: it takes {FEWEST_BUILDS} that were "
            "measured alike and in full. Compare two of them instead."
        )
    total, tested = len(history.builds), min(map(len, history.tested.values()))
    builds = count(total, "build") if tested == total else f"{tested} of {total} builds"
    on = ""
    if set(SIDES) - set(history.tested):
        on = f" in {listed(METRICS[m].label.lower() for m in history.tested)}"
    within = ", on either side of a break" if history.breaks else ""
    return f"{alarm} No lasting change{on} was found across {builds}{within}.".strip()


def warnings(history: HistoryFigures) -> list[str]:
    """What the search for changes could not see, or could not call a change."""
    said = [_unproven(each) for each in history.unproven[not history.changes :][:_MOST_NAMED]]
    if history.order.by is None:
        said.append("No date or number orders these, so they are taken in the order given.")
    longest = max(map(len, history.tested.values()), default=0)
    if 0 < longest < 2 * FEWEST_BUILDS and not history.changes:
        said.append("With so few builds, a change near either end would be missed.")
    if breaks := history.breaks:
        fields = _fields(list(dict.fromkeys(field for each in breaks for field in each.fields)))
        builds = listed((each.first_build for each in breaks), _MOST_NAMED)
        said.append(
            f"The {fields} changed at {builds}. Builds that differ so are not compared, and a "
            "real change there would be missed."
        )
    for metric, names in history.incomplete.items():
        said.append(
            f"{METRICS[metric].label} is left out for {listed(names, _MOST_NAMED)}: too many "
            "prompts are missing or unscored."
        )
    odd = [each for each in history.odd_builds if each != history.odd_newest]
    said += [f"{each.build} stands apart: {_odd(each)}." for each in odd[:_MOST_NAMED]]
    if rest := [each.build for each in odd[_MOST_NAMED:]]:
        said.append(f"Others that stand apart: {listed(rest, _MOST_NAMED)}.")
    return said


def ordering(history: HistoryFigures) -> str:
    order = history.order
    span = f"{count(len(order.builds), 'build')}, from {order.builds[0]} to {order.builds[-1]}"
    if order.by is None:
        return f"{span}, in the order given."
    where = "their names" if order.column is None else f"the column {order.column}"
    return f"{span}, ordered by the {order.by} in {where}."


def changes_table(changes: Sequence[LastingChange]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "What": _subject(each.metric, each.category),
            "Finding": each.finding.capitalize(),
            "Change": from_to(each),
            "First build": each.first_build,
            "Could have entered": "That build only"
            if each.earliest == each.latest
            else f"{each.earliest} to {each.latest}",
            "Chance": p_value(each.p),
        }
        for each in changes
    )


def builds_table(history: HistoryFigures, slices: Sequence[str] = ()) -> pd.DataFrame:
    columns = {
        _subject(metric, name): [
            "incomplete" if build in history.incomplete.get(metric, ()) else with_interval(rate)
            for build, rate in zip(history.builds, rates, strict=True)
        ]
        for metric in history.metrics
        for name in (None, *slices)
        if any(rates := history.rates(metric, name))
    }
    return pd.DataFrame({"Build": history.builds} | columns)
