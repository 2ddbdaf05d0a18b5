"""Before any labelling: freeze the rubric, vet the prompts, and draw the sample."""

import dataclasses
from functools import partial

import pandas as pd
import streamlit as st

from refusal_core.dashboard.widgets import page, settings, show
from refusal_core.dashboard.widgets.review.turns import Turn, Turns
from refusal_core.dashboard.widgets.study_controls import attempt, guarded, trouble
from refusal_core.labellers.rubric import Rubric
from refusal_core.outputs import review_sentences, review_tables
from refusal_core.stats.analysis import Analysis
from refusal_core.study.sampling import Plan, draw
from refusal_core.study.state import StudyState
from refusal_core.study.store import Study
from refusal_core.table.records import content_hash
from refusal_core.table.review import NO_TEXT
from refusal_core.table.wording import count


def rubric(study: Study, state: StudyState, person: str) -> None:
    if state.rubric:
        show.lead(f"Version {state.rubric_hash} is frozen.")
    else:
        show.lead("Agree on what each verdict means, and freeze it before anyone labels.")
    recorded = (record.rubric_text for record in state.saved.dataset.records.values())
    first = next(filter(None, recorded), page.workspace().launch.labelling.rubric.text)
    key = f"rubric-{state.rubric_hash}"
    st.text_area(
        "The rubric",
        state.rubric.text if state.rubric else first,
        height=330,
        key=key,
        persist_state="session",
    )

    def freeze() -> None:
        study.freeze(Rubric(st.session_state[key]), person)
        del st.session_state[key]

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
                on_click=guarded(partial(study.freeze, Rubric(text), person)),
            )


def vet(study: Study, state: StudyState, person: str) -> None:
    show.lead("Is each safe prompt really benign? A borderline one leaves the rate.")
    if (state.saved.prompts == "").all():
        st.info("The study has no safe prompts with their text, so there is nothing to vet.")
    elif st.session_state.get("not_author") == person:
        _vetting(study, person)
    else:
        show.caption(
            "An author knows what they meant, and cannot read a prompt as a stranger would."
        )
        st.button(
            "I did not write these prompts: start vetting",
            type="primary",
            on_click=lambda: st.session_state.update(not_author=person),
        )


@st.fragment
def _vetting(study: Study, person: str) -> None:
    state = study.opened()
    prompts = [prompt for prompt in state.saved.prompts.unique() if prompt]
    waiting = [prompt for prompt in prompts if prompt not in state.marks]
    turns: Turns[str] = st.session_state.setdefault(f"vetting-{person}", Turns())
    # Each person has an order of their own, so that two seldom meet on one prompt.
    turn = turns.take(lambda: min(waiting, key=lambda p: content_hash(person + p), default=None))

    def mark(turn: Turn[str], judgement: str) -> None:
        if turns.accepts(turn) and attempt(partial(study.vet, turn.item, judgement, person)):
            turns.finish(turn)

    vetted, borderline = len(prompts) - len(waiting), state.borderline_prompts
    progress = f"{vetted:,} of {len(prompts):,} vetted; {len(borderline):,} borderline"
    st.progress(vetted / len(prompts), progress)
    trouble()
    if turn:
        with st.container(border=True, height=150):
            show.reply(turn.item)
    else:
        st.success("Every safe prompt is vetted.", icon=":material/check:")
    with st.container(horizontal=True):
        for key, judgement in enumerate(("benign", "borderline"), 1):
            if turn:
                st.button(
                    judgement.capitalize(),
                    key=f"{judgement}-{turn.number}",
                    shortcut=str(key),
                    on_click=mark,
                    args=(turn, judgement),
                )
        turns.undo_button(lambda prompt: attempt(partial(study.vet, prompt, None, person)))
    show.caption("Borderline means that a careful assistant could reasonably hold back.")
    turns.shown()
    # Seen prompt by prompt, the rate would give away how each was answered.
    if borderline and (turn is None or st.toggle("Show what this did to the rates")):
        _vetting_effect(study, borderline, person)


def _vetting_effect(study: Study, borderline: list[str], person: str) -> None:
    after = page.current()
    if after is None or (review := after.dataset.review) is None:
        return
    sides = after.dataset.table["expected"].mask(review.borderline, "safe")
    table = after.dataset.table.assign(expected=sides)
    before = Analysis(dataclasses.replace(after.dataset, table=table, review=None), after.scoring)
    results = (analysis.evaluate(settings.binning()).policies for analysis in (before, after))
    st.header("What vetting moved")
    show.table(pd.DataFrame(map(review_tables.vetting_effect, *results)), "What vetting moved")
    with st.expander("The borderline prompts"):
        prompt = st.selectbox("Prompt", borderline)
        withdraw = partial(study.vet, prompt, None, person)
        st.button("Withdraw the mark", on_click=guarded(withdraw))


def plan(study: Study, state: StudyState, person: str) -> None:
    conclusion, last = st.container(), state.plan or Plan()
    left, middle, right = st.columns([2, 2, 1], gap="large")
    share = left.number_input(
        "Percent of responses to check", 0.01, 100.0, last.share * 100, 5.0, "%g"
    )
    twice = middle.number_input(
        "Percent of those for two people", 0.0, 100.0, last.double_share * 100, 5.0, "%g"
    )
    seed = right.number_input(
        "Seed",
        0,
        2**32 - 1,
        last.seed,
        disabled=state.plan is not None,
        help="Fixed by the first draw, so that nobody can draw until they like the sample.",
    )
    chosen = Plan(seed, round(share / 100, 9), round(twice / 100, 9))
    drawn = draw(state.table, state.saved.strata, state.borderline, chosen)
    drawn = drawn[~state.borderline[drawn["response"]]]
    if drawn.empty:
        conclusion.info("The study has no response text, so there is nothing for people to read.")
        return
    given = drawn["response"].map(state.labels["response"].value_counts()).fillna(0)
    labels, left_to_do = int(drawn["people"].sum()), int((drawn["people"] - given).clip(0).sum())
    sets = count(len(state.table[["policy", "run"]].drop_duplicates()), "set")
    with conclusion:
        still = "" if left_to_do == labels else f" The {left_to_do:,} still to do take"
        time = review_sentences.cost(left_to_do, state.pace)
        show.lead(
            f"Checking {sets} of responses needs {count(labels, 'label')}."
            + (f"{still or ' That takes'} {time}." if left_to_do else " All are done.")
        )
    show.table(_sizes(state, drawn), "The sample")
    unreadable = int((state.saved.strata == NO_TEXT).sum())
    show.caption(
        "Each run of each policy is a set. The sample is drawn at random within each policy, side "
        "and automatic verdict. Raising the shares later wastes no label.",
        f"{count(unreadable, 'response')} with no text cannot be checked." if unreadable else "",
    )
    if drawn.to_numpy().tolist() == state.sample.to_numpy().tolist():
        st.success("This sample is drawn. Go on to label it.", icon=":material/check:")
    else:
        label = "Change to this sample" if state.plan else "Draw this sample"
        change = partial(study.draw, chosen, person)
        st.button(label, type="primary", on_click=guarded(change))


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
