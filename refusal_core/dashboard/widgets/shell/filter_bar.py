"""The filter and the grouping that every page of results shares."""

from contextlib import suppress
from functools import partial

import streamlit as st

from refusal_core.dashboard import launch
from refusal_core.dashboard.memo import SHARED
from refusal_core.dashboard.widgets.shell import session, settings, show
from refusal_core.errors import InputError
from refusal_core.outputs.plain_text import shortened
from refusal_core.outputs.slicing import column_label
from refusal_core.table.columns import column_named, describes_response
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import EMPTY, Where, parse_where
from refusal_core.table.slice_choices import SliceChoices, slice_choices
from refusal_core.table.wording import listed

_LONGEST_CHIP = 48


def where() -> Where:
    return parse_where(condition for condition in settings.get("where") if "=" in condition[1:])


def by(dataset: Dataset) -> str:
    """The column to group by; the category, where the one chosen is not in this data."""
    with suppress(InputError):
        column = column_named(dataset, settings.get("by"))
        if not describes_response(dataset, column):
            return column
    return "category"


def _choices(dataset: Dataset) -> SliceChoices:
    return session.visitor().memo.remember(
        SHARED, "slices", dataset, lambda: slice_choices(dataset)
    )


def _wanted() -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for column, value in dict.fromkeys(where()):
        wanted.setdefault(column, []).append(value)
    return wanted


def _keep(column: str, values: list[str]) -> None:
    wanted = _wanted() | {column: values}
    conditions = [f"{name}={value}" for name, each in wanted.items() for value in each]
    # An address cannot hold an empty list, and would fall back on the filter given at launch.
    settings.setter("where")(conditions or [""] * bool(launch.given().where))


def stated() -> str:
    """The filter in a few words; empty if there is none."""
    return " and ".join(
        f"{column_label(column)} is {' or '.join(value or EMPTY for value in values)}"
        for column, values in _wanted().items()
    )


def controls(dataset: Dataset) -> None:
    """`dataset` is the whole, so that a filter never hides the means to widen it."""
    choices, chosen = _choices(dataset), by(dataset)
    if choices.values:
        with st.popover("Filter", icon=":material/filter_list:", key="filter-popover"):
            _editor(choices)
    if len(columns := list(dict.fromkeys([*choices.groupable, chosen]))) > 1:
        st.selectbox(
            "Group by",
            columns,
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
