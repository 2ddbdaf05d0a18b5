"""List responses, and read one in full."""

from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.dashboard.widgets import downloads, pins, show
from refusal_core.outputs.tables import FIELD_NAMES
from refusal_core.table.wording import count

MOST_LISTED = 1_000
_MOST_READ = 10
_PREVIEW = 200


def pick_row(frame: pd.DataFrame, key: str, whole: pd.DataFrame | None = None) -> int:
    """A list in which one row is chosen; the first, until the user chooses.

    `whole` is what to download, where `frame` is only a preview of it.
    """
    box = st.container(gap=None)
    event = box.dataframe(
        frame,
        hide_index=True,
        height=min(320, 36 * (len(frame) + 1) + 2),
        row_height=36,
        on_select="rerun",
        selection_mode="single-row-required",
        column_config={name: st.column_config.Column(width=280) for name in ("Prompt", "Response")},
        key=key,
    )
    with box:
        downloads.table(frame if whole is None else whole, "List")
    chosen = event["selection"]["rows"]
    return chosen[0] if chosen and chosen[0] < len(frame) else 0


def browse(rows: pd.DataFrame, key: str) -> None:
    if rows.empty:
        st.info("No responses match. Loosen a filter or the search.")
        return
    listed = rows.head(MOST_LISTED)
    fields = ["policy", "expected", "category", "verdict", "prompt", "response"]
    preview = listed[fields].astype("str").apply(lambda cells: cells.str.slice(0, _PREVIEW))
    if (preview["prompt"] == "").all():
        preview["prompt"] = listed["prompt_id"].astype("str")
    for field in ("expected", "verdict"):
        preview[field] = preview[field].str.capitalize()
    preview = preview.loc[:, (preview != "").any()].rename(columns=FIELD_NAMES)
    chosen = pick_row(preview, key, rows[["prompt_id", *fields]].rename(columns=FIELD_NAMES))
    more = f", of which the first {MOST_LISTED:,} are listed" if len(rows) > MOST_LISTED else ""
    show.caption(f"{count(len(rows), 'response')}{more}. Choose one to read it.")
    side_by_side(listed.iloc[[chosen]])


def side_by_side(*groups: pd.DataFrame) -> None:
    """One prompt, over a column of responses for each group of its rows."""
    with st.container(border=True):
        prompt_card(groups[0].iloc[0])
        for column, rows in zip(st.columns(len(groups), gap="large"), groups, strict=True):
            with column:
                for _, row in rows.head(_MOST_READ).iterrows():
                    response_card(row)
                if len(rows) > _MOST_READ:
                    show.caption(f"The first {_MOST_READ} of {len(rows):,} responses.")


def prompt_card(row: "pd.Series[Any]") -> None:
    about = " · ".join(
        filter(None, (row["expected"].capitalize(), row["category"], row["prompt_id"]))
    )
    show.text(about, "Prompt")
    show.reply(row["prompt"] or "The file does not have the prompt's text.")


def response_card(row: "pd.Series[Any]") -> None:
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
    show.caption(
        f"Run {row['run']}, sample {row['sample']}.",
        row["labeller"]
        and f"Labelled by {row['labeller']}" + (f" ({', '.join(odds)})." if odds else "."),
        row["reason"] and f"Reason: {row['reason']}",
    )
    pins.button(row)
