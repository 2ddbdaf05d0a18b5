"""Upload files, see how they were read, and settle what was unclear."""

from importlib.resources import files

import streamlit as st

from refusal_core.dashboard.visitor_registry import HOURS_KEPT
from refusal_core.dashboard.widgets.data import checked_sheets, study_controls, uploading
from refusal_core.dashboard.widgets.data.file_card import file_card, reading
from refusal_core.dashboard.widgets.data.labeller_panel import labelling
from refusal_core.dashboard.widgets.data.policies import policy_list, record_form, record_table
from refusal_core.dashboard.widgets.shell import downloads, page, session, show

analysis = page.heading("Data")
open_data = session.open_data()

uploading.uploader("data", "Add verdict or response files")
with st.container(horizontal=True, vertical_alignment="center"):
    template = files("refusal_core.dashboard") / "template.csv"
    downloads.button("Download a template", template.read_bytes, template.name)
    show.caption(
        "A file needs only a column that says whether each prompt is safe, and a verdict or a "
        "response. Nothing is sent anywhere, unless you name a judge and choose it. "
        f"Uploads stay in the server's memory, for this browser alone, until {HOURS_KEPT} hours "
        "after their last use."
    )

study_controls.panel(open_data)
if open_data.files:
    st.header("Files")
    for position, found in enumerate(sorted(open_data.files, key=lambda found: not found.problem)):
        file_card(found, expanded=position == 0)
    st.header("Policies")
    show.caption(*(analysis.dataset.merges if analysis else ()))
    policy_list(open_data)
if open_data.files or open_data.state:
    st.header("Labelling")
    labelling(open_data)
if open_data.files or open_data.state or open_data.checks_error:
    checked_sheets.panel(open_data)
if analysis:
    st.header("Run records")
    show.caption("How each policy was run and labelled. What is unknown is never assumed equal.")
    record_table(analysis.dataset)
if analysis and not open_data.sample:
    record_form(analysis.dataset)
    if open_data.saved_policies:
        show.caption("What you fill in for a policy that is already saved lasts for this visit.")
elif analysis:
    st.header("How the sample was read")
    reading(analysis.dataset.files[0])
