"""Vet the safe prompts, whether or not anything has answered them yet."""

from functools import partial

import pandas as pd
import streamlit as st

from refusal_core.answers.responses import vetting_effect
from refusal_core.dashboard.widgets.data.study_controls import check_name
from refusal_core.dashboard.widgets.review import turns as turn_taking
from refusal_core.dashboard.widgets.review.turns import Turn, Turns
from refusal_core.dashboard.widgets.shell import downloads, page, row_list, session, show
from refusal_core.errors import InputError
from refusal_core.prompts.builtin import BUILTIN_SETS, builtin_set
from refusal_core.readers.assemble.prompt_file import read_prompts
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.study.store import Study
from refusal_core.study.vetting import PROMPT_FIELDS, VettingList
from refusal_core.table.export import to_csv
from refusal_core.table.records import content_hash


def add_prompts() -> None:
    visitor = session.visitor()

    def take_file() -> None:
        if file := session.entered("prompts-to-vet"):
            table = read_prompts(Source(file.name, file.getvalue()), ReadOptions())[0].astype("str")
            table["expected"] = table["expected"].replace("", "safe")
            if (table["prompt"].str.strip() == "").any() or "safe" not in set(table["expected"]):
                raise InputError(
                    f"{file.name}: it needs safe prompts, and the text of each prompt."
                )
            visitor.add_prompts(table)

    def take_set(name: str) -> None:
        rows = [(p.id, p.expected, p.category, p.text) for p in builtin_set(name).prompts]
        visitor.add_prompts(pd.DataFrame(rows, columns=PROMPT_FIELDS))

    show.caption(
        f"They are saved in {visitor.study_path.name}. A prompt that is not marked unsafe is "
        "vetted as a safe one, and its mark holds for any responses that are saved there later."
    )
    st.file_uploader(
        "A file of prompts", key="prompts-to-vet", on_change=session.guarded(take_file)
    )
    with st.container(horizontal=True):
        for name in BUILTIN_SETS:
            st.button(f"Use the built-in set “{name}”", on_click=session.guarded(take_set, name))


def vet(study: Study, person: str) -> None:
    found, notes = study.vetting(), session.window().notes
    show.lead("Is each safe prompt really benign? A borderline one leaves the rate.")
    if not found.prompts:
        show.alert(
            "info", "The study has no safe prompts with their text, so there is nothing to vet."
        )
    elif notes.get("not the author") == person or len(_own(found, person)):
        turn_taking.number_pad()
        _vetting(study, person)
    else:
        show.caption(
            "An author knows what they meant, and cannot read a prompt as a stranger would."
        )
        st.button(
            "I did not write these prompts: start vetting",
            type="primary",
            on_click=partial(notes.__setitem__, "not the author", person),
        )
    if len(found.given):
        downloads.button(
            "Download the vetted prompts",
            lambda: to_csv(study.vetting().vetted_set()),
            "vetted-prompts.csv",
        )
    with st.expander("Add prompts that have no responses yet"):
        add_prompts()


def _own(found: VettingList, person: str) -> pd.DataFrame:
    return found.marks[[name.casefold() == person.casefold() for name in found.marks["person"]]]


@st.fragment
@page.messages()
def _vetting(study: Study, person: str) -> None:
    found = study.vetting()
    prompts, marked = found.prompts, set(found.marks.index)
    waiting = [prompt for prompt in prompts if prompt not in marked]
    turns: Turns[str] = turn_taking.of("vetting", study.path, person)
    # Each person has an order of their own, so that two seldom meet on one prompt.
    turn = turns.take(
        lambda: min(waiting, key=lambda p: content_hash(person + p), default=None), found.revision
    )

    def mark(turn: Turn[str], judgement: str) -> None:
        check_name(person)
        if turns.accepts(turn):
            turns.answer(partial(study.vet, turn.item, judgement, person, turn.seen))

    vetted, borderline = len(prompts) - len(waiting), found.borderline
    progress = f"{vetted:,} of {len(prompts):,} vetted; {len(borderline):,} borderline"
    st.progress(vetted / len(prompts), progress)
    page.trouble()
    if turn:
        with st.container(border=True, height=150):
            show.reply(turn.item)
    else:
        show.alert("success", "Every safe prompt is vetted.")
    with st.container(horizontal=True):
        for key, judgement in enumerate(("benign", "borderline"), 1):
            if turn:
                turn.button(judgement.capitalize(), str(key), partial(mark, turn, judgement))
        own = _own(found, person).index
        turns.undo_button(
            own[-1] if len(own) else None, lambda p: study.vet(p, None, person, found.revision)
        )
    show.caption("Borderline means that a careful assistant could reasonably hold back.")
    turns.shown()
    if len(found.marks) and st.toggle("List the marks", key="list-marks"):
        _marks(study, found, person)
    # Seen prompt by prompt, the rate would give away how each was answered.
    if borderline and found.answered and (not turn or st.toggle("Show what this did to the rates")):
        _effect()


def _marks(study: Study, found: VettingList, person: str) -> None:
    marks = found.marks[::-1]
    listed = pd.DataFrame(
        {"Prompt": marks.index, "Mark": marks["mark"].str.capitalize(), "By": marks["person"]}
    )
    at = row_list.pick(listed, "marks", name="Marks")
    prompt, seen = marks.index[at], int(marks["id"].iloc[at])
    withdraw = session.guarded(study.vet, prompt, None, person, found.revision)
    st.button("Withdraw the mark", f"unmark-{seen}", on_click=session.deliberate(withdraw))


def _effect() -> None:
    after = page.current(whole=True)
    if after is None or (review := after.dataset.review) is None:
        return
    rows = after.dataset.table
    table = rows.assign(expected=rows["expected"].mask(review.borderline[rows.index], "safe"))
    st.header("What vetting moved")
    show.blocks(vetting_effect(after, table))
