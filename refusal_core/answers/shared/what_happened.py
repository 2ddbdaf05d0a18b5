"""What happened in a series of builds, in words."""

from refusal_core.formatting.names import (
    before_and_after,
    capitalised,
    column_label,
    fields_named,
    lasting_change,
    name_of,
    place_of,
)
from refusal_core.stats.history.change_points import FEWEST_BUILDS
from refusal_core.stats.history.changes import LastingChange, OddBuild
from refusal_core.stats.history.series import HistoryFigures
from refusal_core.stats.metrics import SIDES
from refusal_core.table.wording import count, listed

_MOST_NAMED = 3


def what_happened(history: HistoryFigures, by: str) -> list[str]:
    said = [
        f"{capitalised(place_of(each.metric, each.category))} is erratic, and jumps between "
        f"{listed(before_and_after(each.low, each.high))} from build to build."
        for each in history.erratic[:_MOST_NAMED]
    ]
    if history.changes:
        first, *others = history.changes
        more = f"There {'are' if others[1:] else 'is'} {count(len(others), 'other change')}."
        return [
            *said,
            *filter(None, [lasting_change(first), when_told(first), more if others else ""]),
        ]
    # Neither an erratic series nor one that has ended worse can be called unchanged.
    if said or history.unproven or history.newest.status == "fail":
        return said
    return [_no_change(history, by)]


def _no_change(history: HistoryFigures, by: str) -> str:
    if not history.tested:
        return (
            f"It takes {FEWEST_BUILDS} builds, measured alike and in full, to say when "
            "anything changed."
        )
    total, tested = len(history.builds), min(map(len, history.tested.values()))
    builds = count(total, "build") if tested == total else f"{tested} of {total} builds"
    on = ""
    if set(SIDES) - set(history.tested):
        on = f" in {listed(name_of(m) for m in history.tested)}"
    within = ", on either side of a break" if history.breaks else ""
    missed = f"{max(history.could_have_missed.values()) * 100:.0f} points in a total"
    if in_a_slice := max(history.could_have_missed_in_a_slice.values(), default=0):
        missed += f", or {in_a_slice * 100:.0f} in one {column_label(by)},"
    return (
        f"No lasting change{on} was found across {builds}{within}, though a rise of up to "
        f"{missed} could have been missed."
    )


def when_told(found: LastingChange) -> str:
    """Empty unless there is more to say than its first build."""
    said = []
    if found.earliest != found.latest:
        said.append(f"It could have entered from {found.earliest} to {found.latest}.")
    if found.settings:
        said.append(f"The {fields_named(found.settings)} changed in the same build.")
    if found.undone_at:
        said.append(f"It was undone at {found.undone_at}.")
    return " ".join(said)


def odd_told(found: OddBuild) -> str:
    usual, value = before_and_after(found.usual, found.value)
    return f"{place_of(found.metric, found.category)} is {value}, against a usual {usual}"


def unproven_told(found: LastingChange) -> str:
    return f"{lasting_change(found)[:-1]}, but on too few independent prompts to be a finding."
