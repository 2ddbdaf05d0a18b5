"""How often prompts fail with a phrase, and without it."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from refusal_core.charts.theme import BUCKETS, INK, NEUTRAL, PERCENT_AXIS, Chart, rows_of
from refusal_core.formatting.numbers import percent
from refusal_core.stats.explain.trigger_phrases import Phrase

ROW_HEIGHT = 44
_KINDS = {"With the phrase": BUCKETS["Degraded"], "Without it": NEUTRAL}


def with_and_without(phrases: Mapping[str, Phrase]) -> Chart:
    """`phrases` are by the label of their row."""
    rows = [
        {"Phrase": label, "Prompts": kind, "Failed": share, "label": percent(share, 0)}
        for label, each in phrases.items()
        for kind, share in zip(
            _KINDS, (each.failed / each.prompts, each.others_failed / each.others), strict=True
        )
    ]
    base = alt.Chart(pd.DataFrame(rows)).encode(
        x=alt.X("Failed:Q", title="Prompts that failed", axis=PERCENT_AXIS).scale(domain=[0, 1]),
        y=rows_of("Phrase", list(phrases)),
        yOffset=alt.YOffset("Prompts:N", sort=list(_KINDS)),
    )
    palette = alt.Scale(domain=list(_KINDS), range=list(_KINDS.values()))
    key = alt.Legend(orient="top", title=None)
    return alt.LayerChart(
        layer=[
            base.mark_bar().encode(color=alt.Color("Prompts:N", scale=palette, legend=key)),
            base.mark_text(align="left", dx=4, fontSize=12, color=INK).encode(text="label:N"),
        ],
        width=520,
        height=ROW_HEIGHT * len(phrases),
        description="Prompts that failed: "
        + "; ".join(f"{r['Phrase']}, {str(r['Prompts']).lower()}, {r['label']}" for r in rows),
    )
