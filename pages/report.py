"""Prepare the summary for those who decide, and download it."""

from refusal_core.dashboard.widgets.results import report_panels as panels
from refusal_core.dashboard.widgets.shell import page

analysis = page.begin("Report")
panels.framing_controls(analysis)
findings = panels.findings(analysis)
summary = panels.summary(analysis, findings)
panels.outputs(analysis, findings, summary)
panels.preview(summary)
panels.pinned(analysis, findings)
