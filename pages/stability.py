"""How much a policy's results move when nothing has changed."""

import streamlit as st

from refusal_core.charts.stability import by_run
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.outputs import stability_tables
from refusal_core.stats.rates.noise import RECOMMENDED_RUNS
from refusal_core.stats.rates.stability import stability
from refusal_core.stats.row_search import prompt_rows
from refusal_core.table.wording import count

analysis = page.begin("Stability")
policy = st.selectbox(
    "Policy",
    analysis.dataset.policies,
    format_func=show.short(analysis.dataset.policies),
    width=420,
    **settings.url_bound("stability_of"),
)
data, result = analysis.data(policy), analysis.result(policy, settings.binning())
found = analysis.remember(("stability", policy), lambda: stability(data))
if not found.repeated:
    page.stop_with_hint(
        f"{policy} answered each prompt once, so its noise floor is unmeasured. Run it again on "
        f"the same prompts ({RECOMMENDED_RUNS} runs are best) and upload the files. Then give them "
        "one policy name on the Data page, and say that they are runs of one build."
    )

show.lead(
    f"{policy} changed its verdict on {len(found.flips):,} of the "
    f"{count(found.repeated, 'prompt')} that it was asked more than once."
)
if chart := by_run(result, page.colours(analysis)[policy]):
    show.chart(chart, f"Rates of {policy} by run")
    show.caption(
        "The grey band, from the lowest run to the highest, is the noise floor. A smaller change "
        "between builds is not a clear one."
    )
    with st.expander("Every figure's noise floor"):
        show.table(stability_tables.floors(result), f"Noise floors of {policy}")
else:
    show.text(
        "Unmeasured: it needs two or more whole runs, and these are samples within one.",
        "Noise floor",
    )

with st.expander("What each aggregation rule would give", expanded=chart is None):
    show.table(stability_tables.rules(found), f"Aggregation rules for {policy}")
    show.caption(
        "This table takes the runs as samples of each prompt. Everywhere else, runs are averaged."
        if found.runs_as_samples
        else "Choose the rule under Scoring, in the sidebar."
    )

if len(found.flips):
    st.header("Prompts whose verdict flips")
    chosen = responses.pick_prompt(
        found.flips, stability_tables.unstable_prompts, f"unstable-{policy}", "Unstable prompts"
    )
    responses.side_by_side(prompt_rows(data, found.flips.index[chosen]), folded=True)
else:
    responses.held_card(f"unstable-{policy}")
