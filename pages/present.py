"""The summary for a projector, stepped through by keyboard."""

import streamlit as st

from refusal_core.dashboard.widgets.results import report_panels as panels
from refusal_core.dashboard.widgets.shell import page
from refusal_core.render.as_html import asset

analysis = page.begin("Present")
summary = panels.summary(analysis, panels.findings(analysis))
with st.spinner("Drawing the slides"):
    slides = panels.slides(summary)

st.html(f"<style>{asset('blocks.css')}{asset('slides.css')}</style>")
st.html(slides)
with st.container(key="leave"):
    st.page_link("pages/report.py", label="Leave", icon=":material/close:")
# Scripts are allowed only here, apart from anything that users wrote.
st.html(f"<script>{asset('slides.js')}</script>", unsafe_allow_javascript=True)
