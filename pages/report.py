"""Prepare the summary for those who decide, and download it."""

from refusal_core.dashboard.widgets.results import report_panels as panels
from refusal_core.dashboard.widgets.shell import page

analysis = page.begin("Report")
panels.controls(analysis)
figures = panels.figures(analysis)
summary = panels.summary(analysis, figures)
panels.outputs(analysis, figures, summary)
panels.preview(summary)
panels.pinned(analysis, figures)
