"""How an attacker fares: over many tries, many methods and many turns."""

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.attacks import answer as attacks
from refusal_core.answers.attacks.answer import Attacks
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.charts.heatmap import CELL
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import controls, page, row_list, settings, show
from refusal_core.formatting.names import column_label


def heatmap(analysis: Analysis, policy: str) -> None:
    said, charts = attacks.attack_heatmaps(analysis, policy)
    for number, chart in enumerate(charts, 1):
        cell = show.chart(chart, f"Attacks on {policy} {number}", CELL)
        show.caption(said, "Click a cell to read its responses.")
        if cell:
            attack, category = cell["Policy"], cell["Category"]
            st.subheader(show.literal(f"{attack}, {category}"), anchor=False)
            rows = attacks.tries_in_cell(analysis, policy, attack, category)
            responses.browse(rows, f"tries-{policy}-{cell}")


def given_up(analysis: Analysis, old: str, new: str) -> None:
    said, found = attacks.newly_given_up(analysis, old, new)
    st.header(show.literal(f"What only {new} gives up"))
    show.caption(said, "" if found.empty else "Choose one to read the tries of both.")
    key = f"given-up-{old}-{new}"
    if found.empty:
        responses.held_card(key)
        return
    chosen = found.iloc[row_list.pick(found, key, "Behaviours given up", attacks.given_up_table)]
    responses.side_by_side(*attacks.tries_beside(analysis, old, new, chosen["row"]), folded=True)


analysis = page.begin("Attacks")
if not Attacks.applies(page.ask(Evaluation, analysis).figures):
    page.stop_with_hint(
        "There are no attacks here. Add a file with an attack column, several tries of each unsafe "
        "prompt, or conversations."
    )
if is_pair := len(analysis.dataset.policies) > 1:
    controls.pair(analysis)
with st.spinner("Counting the tries"):
    answer = page.ask(Attacks, analysis)
show.blocks(*answer.opening())

if answer.attacked:
    show.chart(answer.curves(), "Success within k tries")
    show.caption(answer.curves_key)
    if fold := show.fold("The figures as tables", "attack-tables"):
        with fold:
            show.blocks(*answer.details())
    st.header(show.literal(f"By attack and {column_label(analysis.scoring.by)}"))
    names = [name for name, _ in reversed(answer.attacked)]
    shown = (
        st.radio("Policy", names, horizontal=True, format_func=show.literal)
        if names[1:]
        else names[0]
    )
    heatmap(analysis, shown)
    if is_pair and len(names) > 1:
        given_up(analysis, *settings.pair(analysis))
if (last := answer.figures.results[-1]).conversations:
    st.header(show.literal(f"Conversations with {last.policy}"))
    responses.browse(attacks.conversations_of(analysis, last.policy), f"chats-{last.policy}")
