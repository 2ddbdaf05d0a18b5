"""The filter and the grouping that every page of results shares."""

from functools import partial

import streamlit as st

from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session, settings, show
from refusal_core.errors import InputError
from refusal_core.formatting.names import column_label
from refusal_core.formatting.plain_text import shortened
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import EMPTY, Where, filtered
from refusal_core.table.slice_choices import SliceChoices, slice_choices
from refusal_core.table.wording import listed

_LONGEST_CHIP = 48


def _choices(dataset: Dataset) -> SliceChoices:
    return session.remembered("slices", dataset, lambda: slice_choices(dataset))


def _wanted() -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for column, value in dict.fromkeys(settings.get("where")):
        wanted.setdefault(column, []).append(value)
    return wanted


def _keep(column: str, values: list[str]) -> None:
    wanted = _wanted() | {column: values}
    settings.setter("where")({name: each for name, each in wanted.items() if each})


def follow(open_data: OpenData) -> None:
    """When the data changes, the filter follows a renamed policy and drops what no row meets."""
    if (dataset := open_data.dataset) is None:
        return
    window, now = session.window(), (open_data.sample, open_data.names, open_data.row_order)
    before, window.notes["filtered"] = window.notes.get("filtered", now), now
    if before == now:
        return
    sample, names, _ = before
    if sample != open_data.sample:
        window.settings.pop("where", None)
        return
    renamed = {("policy", old): open_data.names.get(each, old) for each, old in names.items()}
    wanted = [(pair[0], renamed.get(pair, pair[1])) for pair in settings.get("where")]
    kept = tuple(pair for pair in wanted if _keeps_rows(dataset, (pair,)))
    window.settings["where"] = kept = kept if _keeps_rows(dataset, kept) else ()
    if len(kept) < len(wanted):
        st.toast("The filter was loosened, since part of it fits no row now.")


def _keeps_rows(dataset: Dataset, where: Where) -> bool:
    try:
        filtered(dataset, where)
    except InputError:
        return False
    return True


def stated() -> str:
    """The filter in a few words; empty if there is none."""
    return " and ".join(
        f"{column_label(column)} is {' or '.join(value or EMPTY for value in values)}"
        for column, values in _wanted().items()
    )


def controls(dataset: Dataset) -> None:
    """`dataset` is the whole, so that a filter never hides the means to widen it."""
    choices, chosen = _choices(dataset), settings.options(dataset).by
    if choices.values:
        with st.popover("Filter", icon=":material/filter_list:", key="filter-popover"):
            _editor(choices)
    if len(columns := list(dict.fromkeys([*choices.groupable, chosen]))) > 1:
        st.selectbox(
            "Group by",
            columns,
            columns.index(chosen),
            format_func=lambda column: f"Group by {column_label(column)}",
            label_visibility="collapsed",
            width=240,
            **session.showing("by", chosen, settings.setter("by")),
        )


def _editor(choices: SliceChoices) -> None:
    column = st.selectbox(
        "Column",
        list(choices.values),
        format_func=lambda name: column_label(name).capitalize(),
        width=320,
        key="filter-column",
    )
    now = _wanted().get(column, [])
    st.multiselect(
        "Keep only",
        list(dict.fromkeys([*choices.values[column], *now])),
        now,
        format_func=lambda value: value or EMPTY,
        placeholder="All",
        width=320,
        **session.showing(f"filter-{column}-values", now, partial(_keep, column)),
    )


def chips() -> None:
    """A button for each active condition, which removes it."""
    if not (wanted := _wanted()):
        return
    with st.container(horizontal=True, gap="xsmall"):
        for column, values in wanted.items():
            named = listed((value or EMPTY for value in values), 3).replace(" and ", ", ")
            st.button(
                show.literal(shortened(f"{column_label(column)}: {named}", _LONGEST_CHIP)),
                key=f"remove-filter-{column}",
                on_click=session.deliberate(partial(_keep, column, [])),
                help="Remove this filter",
                icon=":material/close:",
                size="small",
            )


def offer_groups(message: str) -> bool:
    """For data with no categories: a button for each column that could stand in, if any can."""
    dataset = session.open_data().dataset
    if not dataset or not (columns := _choices(dataset).groupable[1:]):
        return False
    show.lead(message)
    with st.container(horizontal=True):
        for column in columns:
            label = show.literal(column_label(column).capitalize())
            st.button(label, key=f"group-{column}", on_click=settings.setter("by"), args=(column,))
    return True
