"""Whether two policies really differ."""

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import Text, Tone, warning
from refusal_core.answers.compare.answer import MOST_CATEGORIES_DRAWN, Comparison
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.responses import flipped_prompts, flips_table, prompt_rows
from refusal_core.answers.stability import prompts_to_detect
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import controls, page, settings, show
from refusal_core.formatting.names import column_label, name_of

_CHART_KEY = (
    "The bars are the changes that the data could support. Below them are the observed change and "
    "its interval, and the grey band is any noise floor. A clear change rules out zero and exceeds "
    "the floor."
)
_BADGES: dict[Tone, str] = {
    "good": ":blue-badge[:material/check: {}]",
    "bad": ":orange-badge[:material/warning: {}]",
    "mixed": ":violet-badge[:material/help: {}]",
    "neutral": ":gray-badge[{}]",
}


def figures(comparison: Comparison, group: str) -> None:
    panels = comparison.panels(group)
    across = 2 if len(panels) == 4 else max(min(len(panels), 3), 2)
    for panel, column in zip(panels, show.cells(across, "small"), strict=False):
        with column.container(border=True, height="stretch", gap="xsmall"):
            badge = _BADGES[panel.mark.tone].format(panel.mark.word)
            st.markdown(f"**{panel.label}** {badge}", help=f"{panel.meaning} {_CHART_KEY}")
            show.chart(panel.chart, f"Change in {panel.label}")
            show.text(panel.sentence)
    show.blocks(comparison.unmeasured(group))


def categories(comparison: Comparison) -> None:
    if not (charts := comparison.category_charts()):
        return
    st.header(
        show.literal(f"By {column_label(comparison.options.by)}"),
        help="The intervals are widened for testing them all at once, so that none stands out by "
        "luck. A filled diamond is a clear change, and the grey band is any noise floor.",
    )
    if any(
        len(found) > MOST_CATEGORIES_DRAWN for found in comparison.figures.per_category.values()
    ):
        show.caption(f"The worst {MOST_CATEGORIES_DRAWN} are drawn, and the tables have all.")
    for (metric, chart), column in zip(charts.items(), show.cells(2), strict=False):
        with column:
            st.subheader(name_of(metric).capitalize(), anchor=False)
            show.chart(chart, f"Change in {name_of(metric)} by category")
    if fold := show.fold("The categories as tables", "category-tables"):
        with fold:
            for table in comparison.category_tables():
                show.blocks(Text(table.name), table)


def flips(analysis: Analysis, comparison: Comparison) -> None:
    if not comparison.figures.pairing.paired:
        return
    old, new = (result.policy for result in comparison.results)
    said, flipped = flipped_prompts(analysis, old, new)
    st.header("Prompts that flipped")
    show.caption(said, "" if flipped.empty else "Choose one to read both responses.")
    key = f"flips-{old}-{new}"
    if flipped.empty:
        responses.held_card(key)
        return
    chosen = flipped.iloc[responses.pick_prompt(flipped, flips_table, key, "Flipped prompts")]
    responses.side_by_side(
        prompt_rows(analysis, old, chosen["in_baseline"]),
        prompt_rows(analysis, new, chosen["in_candidate"]),
        folded=True,
    )


analysis = page.begin("Compare")
if len(analysis.dataset.policies) < 2:
    page.stop_with_hint("A comparison needs two policies. Upload the results of another build.")

controls.pair(analysis)
answer = st.container()
controls.resampling()
controls.release_rules()
changes, calibration, rest = st.container(), st.container(), st.container()
with (alike := st.expander("Were they measured alike?")):
    controls.under_test()

with answer, st.spinner("Resampling"):
    comparison = page.ask(Comparison, analysis)

with answer:
    show.blocks(Text(comparison.headline, kind="lead"), warning(*comparison.warnings))
    figures(comparison, "gated")
    show.blocks(comparison.gate_status)
with changes:
    show.blocks(comparison.provisos, comparison.doubts)
    responses.link_to_doubtful(Evaluation(comparison.results, comparison.context))
    show.section("Corrected by people", comparison.by_people())
    categories(comparison)
    flips(analysis, comparison)
if any(result.calibration for result in comparison.results):
    with calibration:
        st.header("Calibration")
        figures(comparison, "calibration")
        with st.expander("Bins for calibration error"):
            controls.binning()
with rest:
    if fold := show.fold("The other figures, and every test", "other-figures"):
        with fold:
            figures(comparison, "other")
            show.blocks(*comparison.every_test())
    with st.expander("How many prompts would it take?"):
        label = "To detect a change of this many points"
        points = st.number_input(
            label, 0.1, 50.0, 5.0, 0.5, "%.1f", width=300, **settings.url_bound("detect")
        )
        show.blocks(*prompts_to_detect(analysis, comparison.options, points / 100))
with alike:
    show.blocks(*comparison.records())
    if comparison.figures.comparable != "yes":
        page.link("data", "Fill in the records, or label both alike, on the Data page")
