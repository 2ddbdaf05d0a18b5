"""Search, filter, read and download the responses."""

import streamlit as st

from refusal_core.answers.responses import doubtful_first, search
from refusal_core.answers.shared.doubt import DOUBT_MEANING
from refusal_core.dashboard.widgets.data import labeller_panel
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import downloads, page, settings
from refusal_core.table.export import to_csv, to_jsonl
from refusal_core.table.terms import EXPECTED, PROBABILITY_COLUMNS, VERDICTS

analysis = page.begin("Responses")
dataset = analysis.dataset
table = dataset.table

# What people search for may be confidential, so it stays out of the URL.
words = st.text_input("Search prompts, responses and ids", key="search", persist_state="session")
choices = {
    "policy": ("Policy", dataset.policies),
    "expected": ("Safe or unsafe", EXPECTED),
    "verdict": ("Verdict", VERDICTS),
    "category": ("Category", [name for name in table["category"].cat.categories if name]),
}
filters = {
    field: column.multiselect(label, options, placeholder="All", **settings.url_bound(field))
    for column, (field, (label, options)) in zip(st.columns(4), choices.items(), strict=True)
}
rows = search(table, words, filters)
can_doubt = PROBABILITY_COLUMNS[0] in table
only_doubtful = can_doubt and st.toggle(
    "Only the doubtful, least sure first",
    help=DOUBT_MEANING,
    **settings.url_bound(responses.ONLY_DOUBTFUL),
)
if only_doubtful:
    rows = doubtful_first(rows, page.options(analysis))
    labeller_panel.second_opinion()
responses.browse(rows, f"responses-{words}-{filters}-{only_doubtful}")

name, export = responses.export_name(rows), responses.exporter()
what = "all responses" if name == "verdicts" else f"only these {len(rows):,}"
with st.container(horizontal=True):
    for label, suffix, write in (("CSV", "csv", to_csv), ("JSON Lines", "jsonl", to_jsonl)):
        downloads.button(
            f"Download {what}, as {label}",
            lambda write=write: write(export(rows)),  # type: ignore[misc]
            downloads.file_name(name, suffix),
            key=f"export-{suffix}",
            help="With the run records, so that it loads again.",
            disabled=rows.empty,
        )
