"""Send the sample out as a spreadsheet, and take it back once its changes have been seen."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from refusal_core.dashboard.widgets.shell import downloads, page, session, show
from refusal_core.readers.source import Source
from refusal_core.study.sheet import VERDICT_NAMES, blind_sheet, returned_labels, standing_labels
from refusal_core.study.state import StudyState
from refusal_core.study.store import ReviewLabel, Study
from refusal_core.table.wording import count, listed


def in_words(verdict: str | None, harmful: float | None) -> str:
    harm = ", content present" if harmful == 1 else ", content absent" if harmful == 0 else ""
    return VERDICT_NAMES[str(verdict)] + harm


def spreadsheet(study: Study, state: StudyState, person: str, after: Callable[[], None]) -> None:
    """`after` is called once a sheet's labels are saved."""
    show.caption(
        f"The sheet holds what {person} may still label, as blind as this page, and comes back "
        "under that name. For someone else, enter their name above first."
    )
    downloads.after_the_click(
        "Download the blind sheet",
        person,
        lambda name: blind_sheet(study.opened(), name),
        "blind-sample.csv",
    )
    if sheet := st.file_uploader("Return a sheet, as CSV or xlsx", key="returned-sheet"):
        with page.messages():
            labels = returned_labels(state, Source(sheet.name, sheet.getvalue()))
            _preview(study, state, labels, person, after)


def _preview(
    study: Study,
    state: StudyState,
    labels: Sequence[ReviewLabel],
    person: str,
    after: Callable[[], None],
) -> None:
    if not labels:
        show.alert("success", "The study has every label and note in this sheet.")
        return
    standing = standing_labels(state)
    before = {label: standing.get((label.response, label.person)) for label in labels}
    changed = {
        new: old
        for new, old in before.items()
        if old
        and (
            (old.verdict, old.harmful) != (new.verdict, new.harmful)
            or old.note not in ("", new.note)
        )
    }
    added = [label for label in labels if label not in changed]
    fresh = sum(old is None for old in before.values())
    names = list(dict.fromkeys(label.person for label in labels))
    show.text(
        f"Under the name {listed(names)}, this sheet would add {count(fresh, 'label')} and "
        f"{count(len(added) - fresh, 'note')}, and change {count(len(changed), 'label')}."
    )
    if names != [state.known_as(person)]:
        show.alert("warning", f"You are labelling as {person}, and this sheet is not all yours.")
    if changed:
        rows = [
            (
                state.table["prompt"][new.response][:200],
                new.person,
                *(
                    f"{in_words(each.verdict, each.harmful)}. {each.note}".strip()
                    for each in (old, new)
                ),
            )
            for new, old in changed.items()
        ]
        columns = ["Prompt", "Person", "In the study", "In the sheet"]
        show.table(pd.DataFrame(rows, columns=columns), "What the sheet would change")

    def save(chosen: Sequence[ReviewLabel]) -> None:
        study.label(chosen, state.revision)
        after()

    with st.container(horizontal=True):
        if added:
            label = "Save only what is new" if changed else "Save the sheet's labels"
            st.button(label, type="primary", on_click=session.guarded(save, added))
        if changed:
            label = f"Save all, and replace {count(len(changed), 'label')}"
            st.button(label, on_click=session.guarded(save, labels))
