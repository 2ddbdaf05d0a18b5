"""How far people agree, with each other and with the labeller, and the disputes to settle."""

import pandas as pd
import streamlit as st

from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import page, show
from refusal_core.outputs import review_sentences, review_tables
from refusal_core.readers.columns.label_columns import label_columns
from refusal_core.stats.rates.policy_figures import Evaluation
from refusal_core.stats.review import policy_labels
from refusal_core.stats.review.agreement import Panel, panel
from refusal_core.study.state import StudyState
from refusal_core.table.codes import codes_of
from refusal_core.table.dataset import Dataset
from refusal_core.table.terms import UNSCORED, VERDICTS
from refusal_core.table.wording import count

_IN_USE = "(the verdict in use)"


def _panel(found: Panel, *, between_people: bool) -> None:
    named = {f"{a} and {b}": each for (a, b), each in found.pairs.items()}
    pair = next(iter(found.pairs))
    if len(named) > 1:
        if found.alpha is not None:
            show.text(
                f"Krippendorff's α, which is κ's counterpart for more than two, is "
                f"{found.alpha:.3f}."
            )
        pair = st.selectbox(
            "Look closer at", list(found.pairs), format_func=" and ".join, width=420
        )
    show.text(review_sentences.agreement(found.pairs[pair], between_people=between_people))
    show.table(review_tables.agreements(named, "Between"), "Agreement")
    with st.container(width=620):
        show.table(review_tables.confusion(found.pairs[pair], *pair), "Confusion table")


def of_sample(dataset: Dataset, evaluation: Evaluation, state: StudyState) -> None:
    review = dataset.review
    if not review or not (
        labeller := policy_labels.labeller_against_people(review, review.outcomes)
    ):
        st.info("Nobody has labelled the sample under this rubric yet.", icon=":material/info:")
        return
    show.caption(review_sentences.KAPPA_MEANING, "Brackets hold the 95% interval.")
    st.header("Person against person")
    if (people := policy_labels.people_panel(review.labels)).pairs:
        _panel(people, between_people=True)
    else:
        show.caption("No response has been labelled by two people yet.")
    st.header("The labeller against people")
    show.text(review_sentences.agreement(labeller, between_people=False))
    by_policy = {
        result.policy: found
        for result in evaluation.policies
        if result.human_check and (found := result.human_check.labeller_agreement)
    }
    show.table(review_tables.agreements(by_policy, "Policy"), "Agreement by policy")
    with st.container(width=620):
        show.table(review_tables.confusion(labeller, "Labeller", "people"), "Confusion table")
    # What a second person has yet to label stays blind.
    theirs = policy_labels.peoples_verdicts(review.outcomes).drop(
        state.wanted.index[state.wanted > 0], errors="ignore"
    )
    both = pd.DataFrame({"The labeller": review.automatic[theirs.index], "People": theirs})
    _read_differences(dataset.table, both)


def of_columns(dataset: Dataset) -> None:
    space, table = page.workspace(), dataset.table
    values = tuple(pair for upload in space.uploads for pair in upload.options.values)
    columns = label_columns(table, values)
    if not columns:
        return
    st.header("Labels that the files already have")
    columns[_IN_USE] = codes_of(table["verdict"])
    left, right = st.columns([3, 2], gap="medium")
    names = left.multiselect("Columns", list(columns), list(columns)[:2])
    policies = right.multiselect("Policies", dataset.policies, placeholder="All")
    if len(names) < 2:
        show.caption("Choose two columns or more.")
        return
    rows = table["policy"].isin(policies or dataset.policies).to_numpy()
    _panel(panel({name: columns[name][rows] for name in names}), between_people=True)
    show.caption(review_sentences.KAPPA_MEANING, "These columns correct no rate.")
    _read_differences(table, pd.DataFrame({name: columns[name] for name in names})[rows])


def _read_differences(table: pd.DataFrame, labels: pd.DataFrame) -> None:
    """`labels` has a column of verdict codes for each labeller, and some of the table's rows."""
    given = labels.where(labels != UNSCORED)
    differ = labels[given.max(axis=1) > given.min(axis=1)]
    key = f"differ-{list(labels)}"
    label = f"Read the {count(len(differ), 'response')} on which they differ"
    if len(differ) and st.toggle(label, key=key):
        said = differ.head(responses.MOST_LISTED).map(lambda code: VERDICTS[code].capitalize())
        prompts = table["prompt"][said.index].str.slice(0, 200).rename("Prompt")
        chosen = responses.pick_row(pd.concat([prompts, said], axis=1), f"{key}-{len(differ)}")
        responses.side_by_side(table.loc[[said.index[chosen]]])
