"""The row of small badges under a page's title, each of which opens for its detail."""

from collections.abc import Sequence
from pathlib import PurePath

import streamlit as st

from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.remedies import control
from refusal_core.dashboard.widgets.shell import session, settings, show
from refusal_core.outputs.caveats import Tone, caveats, faults
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.records import RunRecord
from refusal_core.table.wording import count, listed

_ICONS: dict[Tone, str] = {"good": "check", "neutral": "help", "caution": "info", "bad": "block"}


def row(analysis: Analysis, policies: Sequence[str]) -> None:
    open_data, dataset = session.open_data(), analysis.dataset
    results = [analysis.result(policy, settings.binning()) for policy in policies]
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="badges"):
        for caveat in caveats(analysis, results, settings.comparison_options(analysis), control):
            with st.popover(
                show.literal(caveat.label),
                icon=f":material/{_ICONS[caveat.tone]}:",
                key=f"badge-{caveat.tone}-{caveat.kind}",
            ):
                show.text(caveat.detail)
                if caveat.kind == "simulated" and open_data.sample:
                    show.text("Upload your own results in the sidebar to replace it.")
                if caveat.kind == "people" and not open_data.sample:
                    _offer_peoples_verdicts(results)
        number = len(dataset.policies)
        policies_of = f"{number} {'policy' if number == 1 else 'policies'}"
        st.caption(
            f"{policies_of}, {count(len(dataset.table), 'response')}",
            help=None if open_data.sample else show.literal(f"From {_source(open_data)}."),
            width="content",
        )
    if said := faults(analysis):
        st.warning(show.literal(said), icon=":material/warning:")


def _source(open_data: OpenData) -> str:
    if open_data.study and open_data.state:
        return open_data.study.path.name + (", and unsaved files" if open_data.unsaved else "")
    files = open_data.dataset.files if open_data.dataset else ()
    return listed((PurePath(file.name).name for file in files), most=8)


def _offer_peoples_verdicts(results: Sequence[PolicyFigures]) -> None:
    """Only where the verdicts came with the files."""
    open_data = session.open_data()
    ids = [
        each
        for result in results
        if not (result.record.labeller_kinds or result.record.by_people)
        for each in open_data.ids(result.policy)
    ]
    if ids:
        st.button(
            "People gave these verdicts",
            help="To say it of only some policies, or to take it back, go to the Data page.",
            on_click=session.changing(lambda space: space.describe(ids, RunRecord(by_people=True))),
        )
