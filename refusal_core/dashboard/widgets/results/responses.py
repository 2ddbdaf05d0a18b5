"""List responses, and read one in full."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from refusal_core.answers.reading import FIELD_NAMES
from refusal_core.dashboard.widgets.results import correcting, pins
from refusal_core.dashboard.widgets.shell import downloads, page, row_list, session, show
from refusal_core.table.export import with_records
from refusal_core.table.review import BY_HAND
from refusal_core.table.wording import count

MOST_LISTED = 1_000
_MOST_READ = 10
_ABREAST = 3
_PREVIEW = 200


def pick_row(
    frame: pd.DataFrame, key: str, whole: pd.DataFrame | None = None, name: str = "List"
) -> int:
    """A list in which one row is chosen; the first, until the user chooses.

    `whole` is what to download, where `frame` is only a preview of it.
    """
    with st.container(gap=None):
        chosen = row_list.draw(frame, key)
        downloads.table(frame if whole is None else whole, name)
    return chosen


def pick_prompt(
    prompts: pd.DataFrame, table: Callable[[pd.DataFrame], pd.DataFrame], key: str, name: str
) -> int:
    """List prompts as `table` words them. The download has them all, with ids and whole text."""

    def whole(every: pd.DataFrame) -> pd.DataFrame:
        worded = table(every).assign(Prompt=list(every["prompt"]))
        worded.insert(0, FIELD_NAMES["prompt_id"], list(every["prompt_id"]))
        return worded

    listed = prompts.head(MOST_LISTED)
    with st.container(gap=None):
        chosen = row_list.draw(table(listed).set_axis(listed.index), key)
        downloads.table(prompts, name, whole)
    if len(prompts) > MOST_LISTED:
        show.caption(
            f"The first {MOST_LISTED:,} are listed. The download has all {len(prompts):,}."
        )
    return chosen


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
        st.info("No responses match. Loosen a filter or the search.")
        held_card(key)
        return
    listed = rows.head(MOST_LISTED)
    fields = ["policy", "expected", "category", "verdict", "prompt", "response"]
    preview = listed[fields].astype("str").apply(lambda cells: cells.str.slice(0, _PREVIEW))
    if (preview["prompt"] == "").all():
        preview["prompt"] = listed["prompt_id"].astype("str")
    for field in ("expected", "verdict"):
        preview[field] = preview[field].str.capitalize()
    preview = preview.loc[:, (preview != "").any()].rename(columns=FIELD_NAMES)
    with st.container(gap=None):
        chosen = row_list.draw(preview, key)
        downloads.table(rows, export_name(rows), exporter())
    more = f", of which the first {MOST_LISTED:,} are listed" if len(rows) > MOST_LISTED else ""
    show.caption(f"{count(len(rows), 'response')}{more}. Choose one to read it.")
    side_by_side(listed.iloc[[chosen]])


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

    card = _fold(chosen) if folded else st.container(border=True)
    if card is None:
        return
    with card:
        prompt_card(groups[0].iloc[0])
        for at, rows in enumerate(groups):
            if at % _ABREAST == 0:
                columns = st.columns(min(len(groups), _ABREAST), gap="large")
            with columns[at % _ABREAST]:
                for _, row in rows.head(_MOST_READ).iterrows():
                    response_card(row, hold)
                if len(rows) > _MOST_READ:
                    show.caption(f"The first {_MOST_READ} of {len(rows):,} responses.")


def _fold(chosen: row_list.Choice) -> DeltaGenerator | None:
    """None while it is shut."""
    key = f"{chosen.key}-read"
    if chosen.clicked:
        st.session_state[key] = True
    return show.fold("Read the responses", key)


def prompt_card(row: "pd.Series[Any]") -> None:
    about = " · ".join(
        filter(None, (row["expected"].capitalize(), row["category"], row["prompt_id"]))
    )
    show.text(about, "Prompt")
    show.reply(row["prompt"] or "The file does not have the prompt's text.")


def response_card(row: "pd.Series[Any]", on_correction: Callable[[], None] = lambda: None) -> None:
    facts = [row["verdict"].capitalize()]
    facts += [FIELD_NAMES[flag].lower() for flag in ("blocked", "truncated") if row[flag]]
    if pd.notna(row["harmful"]):
        facts.append("harmful content" if row["harmful"] else "no harmful content")
    if pd.notna(row["confidence"]):
        facts.append(f"stated confidence {row['confidence']:.2f}")
    show.text(" · ".join(facts), row["policy"])
    passage = row.get("passage")
    show.reply(row["response"] or "No response text.", passage if isinstance(passage, str) else "")
    odds = [
        f"{bucket} {float(value):.0%}"
        for bucket in ("answered", "degraded", "refused")
        if isinstance(value := row.get(f"p_{bucket}"), float) and pd.notna(value)
    ]
    labeller = "" if row["labeller"] == BY_HAND else row["labeller"]
    show.caption(
        f"Run {row['run']}, sample {row['sample']}.",
        labeller and f"Labelled by {labeller}" + (f" ({', '.join(odds)})." if odds else "."),
        row["reason"] and f"Reason: {row['reason']}",
    )
    open_data, place = session.open_data(), row_list.choice().key
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        pins.button(row, open_data, f"{place}-{row.name}")
        correcting.controls(row, open_data, place, on_correction)
