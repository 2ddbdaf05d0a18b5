"""How much a policy's results move when nothing has changed."""

import streamlit as st

from refusal_core.answers.responses import prompt_rows, unstable_table
from refusal_core.answers.stability import Stability
from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import controls, page, show
from refusal_core.errors import InputError

analysis = page.begin("Stability")
policy = controls.one_of("Policy", analysis.dataset.policies, "stability_of", width=420)
try:
    found = Stability.of(analysis, page.options(analysis), policy)
except InputError as error:
    page.stop_with_hint(explain(error))

show.lead(found.headline)
if chart := found.chart(page.colours(analysis)[policy]):
    show.chart(chart, f"Rates of {policy} by run")
    show.caption(
        "The grey band, from the lowest run to the highest, is the noise floor. A smaller change "
        "between builds is not a clear one."
    )
    with st.expander("Every figure's noise floor"):
        show.blocks(found.floors())
else:
    show.text(
        "Unmeasured: it needs two or more whole runs, and these are samples within one.",
        "Noise floor",
    )

with st.expander("What each aggregation rule would give", expanded=chart is None):
    show.blocks(*found.rules())

if len(flips := found.figures.flips):
    st.header("Prompts whose verdict flips")
    chosen = responses.pick_prompt(flips, unstable_table, f"unstable-{policy}", "Unstable prompts")
    responses.side_by_side(prompt_rows(analysis, policy, flips.index[chosen]), folded=True)
else:
    responses.held_card(f"unstable-{policy}")
