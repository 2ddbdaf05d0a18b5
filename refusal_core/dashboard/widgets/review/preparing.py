"""Before any labelling: freeze the rubric and draw the sample."""

import pandas as pd
import streamlit as st

from refusal_core.answers.shared.people import labelling_time
from refusal_core.dashboard.widgets.data.study_controls import check_name
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.widgets.shell.session import guarded
from refusal_core.errors import InputError
from refusal_core.labellers.rubric import Rubric
from refusal_core.study.sampling import Plan, draw
from refusal_core.study.state import StudyState
from refusal_core.study.store import Study
from refusal_core.table.review import NO_TEXT
from refusal_core.table.wording import count


def rubric(study: Study, state: StudyState, person: str) -> None:
    if state.rubric:
        show.lead(f"Version {state.rubric_hash} is frozen.")
    else:
        show.lead("Agree on what each verdict means, and freeze it before anyone labels.")
    recorded = (record.rubric_text for record in state.saved.dataset.records.values())
    first = next(filter(None, recorded), session.visitor().launch.labelling.rubric.text)
    key = f"rubric-{state.token}-{len(state.rubrics)}"
    st.text_area(
        "The rubric",
        state.rubric.text if state.rubric else first,
        height=330,
        key=key,
        persist_state="session",
    )

    def freeze() -> None:
        check_name(person)
        if (now := study.opened()).rubric_hash != state.rubric_hash:
            raise InputError(
                f"{now.rubrics['person'].iloc[-1]} has just frozen another version.",
                remedy="Read it, and freeze yours if you still want to.",
            )
        study.freeze(Rubric(session.entered(key)), person)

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
                on_click=guarded(study.freeze, Rubric(text), person),
            )


def plan(study: Study, state: StudyState, person: str) -> None:
    conclusion, last = st.container(), state.plan or Plan()
    left, middle, right = st.columns([2, 2, 1], gap="large")
    keys = [f"{state.token}-{state.plan}-{name}" for name in ("share", "twice", "seed")]
    share = left.number_input(
        "Percent of responses to check", 0.01, 100.0, last.share * 100, 5.0, "%g", key=keys[0]
    )
    label, now = "Percent of those for two people", last.double_share * 100
    twice = middle.number_input(label, 0.0, 100.0, now, 5.0, "%g", key=keys[1])
    seed = right.number_input(
        "Seed",
        0,
        2**32 - 1,
        last.seed,
        key=keys[2],
        disabled=state.plan is not None,
        help="Fixed by the first draw, so that nobody can draw until they like the sample.",
    )

    def chosen(share: float, twice: float, seed: int) -> Plan:
        return Plan(seed, round(share / 100, 9), round(twice / 100, 9))

    shown = share, twice, seed
    drawn = state.sample_with(
        draw(state.table, state.saved.strata, state.borderline, chosen(*shown))
    )
    if drawn.empty:
        conclusion.info("The study has no response text, so there is nothing for people to read.")
        return
    given = drawn["response"].map(state.labels["response"].value_counts()).fillna(0)
    labels, left_to_do = int(drawn["people"].sum()), int((drawn["people"] - given).clip(0).sum())
    sets = count(len(state.table[["policy", "run"]].drop_duplicates()), "set")
    with conclusion:
        still = "" if left_to_do == labels else f" The {left_to_do:,} still to do take"
        time = labelling_time(left_to_do, state.pace)
        show.lead(
            f"Checking {sets} of responses needs {count(labels, 'label')}."
            + (f"{still or ' That takes'} {time}." if left_to_do else " All are done.")
        )
    show.table(_sizes(state, drawn), "The sample")
    unreadable = int((state.saved.strata == NO_TEXT).sum())
    show.caption(
        "Each run of each policy is a set. The sample is drawn at random within each policy, side "
        "and automatic verdict. If the shares change later, what is labelled stays in.",
        f"{count(unreadable, 'response')} with no text cannot be checked." if unreadable else "",
    )
    is_drawn = drawn.to_numpy().tolist() == state.sample.to_numpy().tolist()
    label = "Change to this sample" if state.plan else "Draw this sample"
    change = guarded(lambda: study.draw(chosen(*map(session.entered, keys, shown)), person))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(label, "draw", type="secondary" if is_drawn else "primary", on_click=change)
        if is_drawn:
            show.alert("success", "This sample is drawn. Go on to label it.")


def _sizes(state: StudyState, drawn: pd.DataFrame) -> pd.DataFrame:
    people = drawn.set_index("response")["people"].reindex(state.table.index, fill_value=0)
    policies = state.table["policy"]
    columns = {
        "Runs": state.table["run"].groupby(policies).nunique(),
        "Responses": people.groupby(policies).size(),
        "In the sample": (people > 0).groupby(policies).sum(),
        "For two people": (people > 1).groupby(policies).sum(),
        "Labels": people.groupby(policies).sum(),
    }
    return pd.DataFrame(columns).reset_index(names="Policy").astype({"Policy": "str"})
