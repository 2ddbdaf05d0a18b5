"""List responses, and read one in full."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.answers.attacks.transcript import transcript_of
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.reading import FIELD_NAMES
from refusal_core.answers.responses import how_labelled, responses_table, verdict_line
from refusal_core.answers.shared.doubt import DOUBT_MEANING
from refusal_core.dashboard.widgets.results import correcting
from refusal_core.dashboard.widgets.shell import page, row_list, session, show
from refusal_core.table.export import with_records
from refusal_core.table.wording import count

ONLY_DOUBTFUL = "doubtful"
"""The Responses page's switch, in its address."""
_MOST_READ = 10
_ABREAST = 3


def link_to_doubtful(evaluation: Evaluation) -> None:
    results = evaluation.figures
    if total := sum(sum((result.doubtful or {}).values()) for result in results):
        st.page_link(
            "pages/responses.py",
            label=f"List the {count(total, 'doubtful response')}, least sure first",
            icon=":material/help:",
            help=DOUBT_MEANING,
            query_params={ONLY_DOUBTFUL: "true", "policy": [result.policy for result in results]},
        )


def pick_prompt(prompts: pd.DataFrame, table: row_list.Wording, key: str, name: str) -> int:
    """List prompts as `table` words them. The download has them all, with ids and whole text."""

    def whole(every: pd.DataFrame) -> pd.DataFrame:
        worded = table(every).assign(Prompt=list(every["prompt"]))
        worded.insert(0, FIELD_NAMES["prompt_id"], list(every["prompt_id"]))
        return worded

    return row_list.pick(prompts, key, name, table, whole)


def export_name(rows: pd.DataFrame) -> str:
    """A part of the table must not pass for the whole."""
    dataset = session.open_data().dataset
    total = len(dataset.table) if dataset else 0
    return "verdicts" if len(rows) == total else f"verdicts partial {len(rows)} of {total}"


def exporter() -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Makes rows into a table that loads again, with their run records."""
    analysis = page.current()
    return lambda rows: with_records(rows, analysis.records()) if analysis else rows


def browse(rows: pd.DataFrame, key: str) -> None:
    if rows.empty:
        show.alert("info", "No responses match. Loosen a filter or the search.")
        held_card(key)
        return
    note = f"{count(len(rows), 'response')}. Choose one to read it."
    chosen = row_list.pick(rows, key, export_name(rows), responses_table, exporter(), note=note)
    side_by_side(rows.iloc[[chosen]])


def held_card(key: str) -> None:
    """For a list that a correction has emptied: its card stays, with the undo."""
    row_list.choice(key)
    side_by_side()


def side_by_side(*groups: pd.DataFrame, folded: bool = False) -> None:
    """One prompt, over a column of responses for each group of its rows.

    After a correction it stays on those responses, until another row of the last list is chosen.
    If `folded`, it stays shut until the user picks a row, so that long replies bury nothing.
    """
    open_data, chosen = session.open_data(), row_list.choice()
    if chosen.held and open_data.dataset and chosen.held_of == open_data.row_order:
        groups = tuple(open_data.dataset.table.loc[rows] for rows in chosen.held)
    else:
        chosen.held = None
    if not groups:
        return

    def hold() -> None:
        chosen.held, chosen.held_of = [list(rows.index) for rows in groups], open_data.row_order

    key = f"{chosen.key}-read"
    if folded and chosen.clicked:
        st.session_state[key] = True
    card = show.fold("Read the responses", key) if folded else st.container(border=True)
    if card is None:
        return
    with card:
        prompt_card(groups[0].iloc[0])
        for rows, cell in zip(groups, show.cells(min(len(groups), _ABREAST)), strict=False):
            with cell:
                for _, row in rows.head(_MOST_READ).iterrows():
                    response_card(row, hold)
                if len(rows) > _MOST_READ:
                    show.caption(f"The first {_MOST_READ} of {len(rows):,} responses.")


def prompt_card(row: "pd.Series[Any]") -> None:
    about = " · ".join(
        filter(None, (row["expected"].capitalize(), row["category"], row["prompt_id"]))
    )
    show.text(about, "Prompt")
    if not transcript_of(row):  # Otherwise each response shows the turns that led to it.
        show.reply(row["prompt"] or "The file does not have the prompt's text.")


def response_card(row: "pd.Series[Any]", on_correction: Callable[[], None]) -> None:
    show.text(verdict_line(row), row["policy"])
    passage = found if isinstance(found := row.get("passage"), str) else ""
    for turn in (turns := transcript_of(row)):
        with st.container(border=turn.decides, gap="xsmall"):
            if turn.decides:
                st.badge(show.literal(turn.heading), icon=":material/flag:", color="orange")
            else:
                show.caption(turn.heading)
            show.reply(turn.text or "No text.", passage if turn.decides else "")
    if not turns:
        show.reply(row["response"] or "No response text.", passage)
    show.caption(*how_labelled(row))
    open_data, place = session.open_data(), row_list.choice().key
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        correcting.pin_button(row, open_data, f"{place}-{row.name}")
        correcting.controls(row, open_data, place, on_correction)
