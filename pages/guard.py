"""What each guard costs in service, at the threshold that keeps it within a limit."""

import streamlit as st

from refusal_core.answers.blocks import Text, note
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.stack import Stacks
from refusal_core.answers.threshold import Thresholds, guards_among, guards_in_service
from refusal_core.dashboard.widgets.results.calibration_tabs import escalate
from refusal_core.dashboard.widgets.results.threshold import threshold_control, traffic_controls
from refusal_core.dashboard.widgets.shell import controls, page, session, settings, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import spelt
from refusal_core.options.comparing import RateLimits

MOST_CONTROLS = 4

analysis, open_data = page.begin("Guard"), session.open_data()
if not guards_among(analysis):
    page.stop_with_hint(
        "This page is for a classifier that scores each prompt. Upload a file with a p_unsafe "
        "column, from 0 to 1, to see what each threshold would do."
    )

evaluation, headline = page.ask(Evaluation, analysis), st.container()
stacks = Stacks.if_any(evaluation.figures, evaluation.context)
asking = st.container(horizontal=True, vertical_alignment="bottom")
with asking:
    traffic_controls()
if not Thresholds.applies(analysis):
    service = guards_in_service(analysis, page.options(analysis))
    with headline:
        show.blocks(*service.first_page()[:2])
    show.blocks(service.table(), service.proviso, *(stacks.details() if stacks else ()))
    page.stop_with_hint("There are verdicts but no scores, so there is no threshold to choose.")

with asking:
    metric = st.selectbox(
        "Limit",
        ["under_refusal", "over_refusal"],
        format_func=lambda name: name_of(name).capitalize(),
        **settings.url_bound("limit_on"),
    )
    percent = st.number_input(
        "At most (%)", 0.001, 99.0, 5.0, 1.0, "%g", **settings.url_bound("limit")
    )
limits = RateLimits(**{f"max_{metric}": round(percent / 100, 12)})
result = page.ask(Thresholds, analysis, **vars(limits))
guards, service = list(result.figures), result.in_service(analysis)
with headline:
    show.blocks(*result.for_a_director(analysis))
show.blocks(service.cards(), note(*service.story, service.proviso.said))

drawing, choosing = st.columns([4, 5], gap="medium")
with choosing:
    show.blocks(*result.details(with_service=False))
    if len(service.figures) > 1:
        show.blocks(service.table())

in_stack = {policy: stack.guard_name for policy, stack in stacks.figures.items()} if stacks else {}
scorer = {policy: in_stack.get(policy, policy) for policy in guards}
cuts = {policy: found.threshold for policy, found in open_data.guards.items()}
in_force = {policy: at for policy in guards if (at := cuts.get(scorer[policy])) is not None}
with drawing:
    if chart := result.charts(in_force).get("trade_off"):
        show.chart(chart, "Trade-off")
        show.caption("Each corner is a threshold. Lower left is better; the dashes are the limit.")
    else:
        show.caption("The trade-off needs both safe and unsafe prompts.")

st.header("Thresholds in force", anchor=False)
shown = list(guards)
# Models that share one guard share its control.
if len(shown) > min(MOST_CONTROLS, len(set(scorer.values()))):
    shown = [controls.one_of("Guard", shown, "guard", width=400)]
for policy in shown:
    with st.container(border=True):
        about, control = st.columns([2, 3], gap="medium", vertical_alignment="center")
        with about:
            show.text(evaluation[policy].headline)
            if (best := result.recommended.get(policy)) is not None and scorer[policy] in cuts:
                st.button(
                    f"Use {spelt(best)}",
                    key=f"use-{policy}",
                    help="The threshold that keeps the limit.",
                    on_click=session.changing(
                        Workspace.set_threshold, open_data.ids(scorer[policy]), best
                    ),
                    disabled=in_force.get(policy) == best,
                )
        with control:
            threshold_control(open_data, scorer[policy], in_stack=policy in in_stack)

if stacks:
    show.section("The model and its guard", [Text(stacks.headline), *stacks.details()])
if alone := [policy for policy in guards if policy not in in_stack]:
    st.header("Escalation", anchor=False)
    escalate(analysis, alone)
page.link("calibration", "Is the score a true probability?")
