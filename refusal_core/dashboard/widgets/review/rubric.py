"""The rubric that people label under, and its versions."""

import pandas as pd
import streamlit as st

from refusal_core.dashboard.widgets.data.study_controls import check_name
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.widgets.shell.session import guarded
from refusal_core.labellers.rubric import Rubric
from refusal_core.study.state import StudyState
from refusal_core.study.store import Study


def first_rubric(state: StudyState) -> Rubric:
    """The labeller's own, which the first draw freezes unless someone has frozen another."""
    recorded = (record.rubric_text for record in state.saved.dataset.records.values())
    return Rubric(next(filter(None, recorded), session.visitor().launch.labelling.rubric.text))


def rubric(study: Study, state: StudyState, person: str) -> None:
    if state.rubric:
        show.lead(f"Version {state.rubric_hash} is frozen.")
    else:
        show.lead("The first draw freezes this rubric. To use your own, edit and freeze it first.")
    key = f"rubric-{state.token}-{len(state.rubrics)}"
    st.text_area(
        "The rubric",
        (state.rubric or first_rubric(state)).text,
        height=330,
        key=key,
        persist_state="session",
    )

    def freeze() -> None:
        check_name(person)
        study.freeze(Rubric(session.entered(key)), person, state.revision)

    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Freeze as a new version" if state.rubric else "Freeze this rubric"
        st.button(label, type="primary", on_click=guarded(freeze))
        show.caption(
            "Any edit makes a new version. Labels made under another version are kept, but set "
            "aside: they enter no figure unless that version is frozen again."
        )
    if state.rubric:
        _versions(study, state, person)


def _versions(study: Study, state: StudyState, person: str) -> None:
    versions = state.rubrics.drop_duplicates("hash", keep="last")
    columns = {
        "Version": versions["hash"],
        "Frozen by": versions["person"],
        "When (UTC)": versions["at"].str.slice(0, 16).str.replace("T", " "),
        "Labels": [int(state.labels_by_rubric.get(each, 0)) for each in versions["hash"]],
        "In use": ["Yes" if each == state.rubric_hash else "No" for each in versions["hash"]],
    }
    show.table(pd.DataFrame(columns), "Versions of the rubric")
    for version, text in zip(versions["hash"][:-1], versions["text"][:-1], strict=True):
        with st.expander(show.literal(f"Version {version}")):
            show.reply(text)
            st.button(
                "Freeze this version again",
                key=f"again-{version}",
                on_click=guarded(study.freeze, Rubric(text), person, state.revision),
            )
