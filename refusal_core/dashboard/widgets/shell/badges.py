"""The row of small badges under a page's title, each of which opens for its detail."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import Text, Tone
from refusal_core.answers.caveats import badges, grave_notices
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.options.asked import Options
from refusal_core.table.records import RunRecord
from refusal_core.table.wording import count, listed

_ICONS: dict[Tone, str] = {"good": "check", "neutral": "help", "mixed": "info", "bad": "block"}


def row(analysis: Analysis, options: Options, policies: Sequence[str]) -> None:
    open_data, dataset = session.open_data(), analysis.dataset
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="badges"):
        for caveat in badges(analysis, policies, options):
            with st.popover(
                show.literal(caveat.label),
                icon=f":material/{_ICONS[caveat.tone]}:",
                key=f"badge-{caveat.tone}-{caveat.kind}",
            ):
                show.blocks(Text(caveat.detail))
                if caveat.kind == "simulated" and open_data.sample:
                    show.text("Upload your own results in the sidebar to replace it.")
                if caveat.kind == "people" and not open_data.sample:
                    _offer_peoples_verdicts({p: dataset.records[p] for p in policies})
        number = len(dataset.policies)
        policies_of = f"{number} {'policy' if number == 1 else 'policies'}"
        st.caption(
            f"{policies_of}, {count(len(dataset.table), 'response')}",
            help=None if open_data.sample else show.literal(f"From {_source(open_data)}."),
            width="content",
        )
    show.alert("warning", grave_notices(analysis))


def _source(open_data: OpenData) -> str:
    if open_data.study and open_data.state:
        return open_data.study.path.name + (", and unsaved files" if open_data.unsaved else "")
    files = open_data.dataset.files if open_data.dataset else ()
    return listed((PurePath(file.name).name for file in files), most=8)


def _offer_peoples_verdicts(records: Mapping[str, RunRecord]) -> None:
    """Only where the verdicts came with the files."""
    unknown = (name for name, r in records.items() if not (r.labeller_kinds or r.by_people))
    if ids := session.open_data().ids(*unknown):
        st.button(
            "People gave these verdicts",
            help="To say it of only some policies, or to take it back, go to the Data page.",
            on_click=session.changing(Workspace.describe, ids, RunRecord(by_people=True)),
        )
