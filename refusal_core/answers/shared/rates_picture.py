"""The first page's chart, of one policy or two."""

from collections.abc import Sequence

from refusal_core.answers import draw
from refusal_core.answers.answer import Context
from refusal_core.answers.blocks import Block, Picture, Pictures, note
from refusal_core.answers.shared.definitions import plain_label
from refusal_core.answers.shared.doubt import doubtful_told
from refusal_core.formatting.numbers import figure
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import GATED, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures


def rates_picture(
    results: Sequence[PolicyFigures], pairs: Sequence[PairFigures], context: Context
) -> list[Block]:
    """A remnant's rate is left off it."""
    remnants = {gap.metric for result in results for gap in result.gaps}
    remnants |= {gap.metric for pair in pairs for gap in pair.gaps}
    titles = {m: plain_label(m, context.options) for m in SIDES if m not in remnants}
    wide, narrow = (
        draw.rates.both_rates(results, pairs, titles, context.colours, stacked=stacked)
        for stacked in (False, True)
    )
    if wide is None:
        return []
    corrected = sum(bool(result.automatic) for result in results)
    height = 80 + draw.rates.ROW_HEIGHT * (len(results) + corrected)
    band = "The noise floor (how much one build varies between runs) is unmeasured."
    if any(result.noise_floors.get(m) for result in results for m in SIDES):
        spans = (
            "how far a mere rerun could move the baseline"
            if pairs
            else "from the lowest run to the highest"
        )
        band = f"A chart's grey band is the noise floor: {spans}."
    return [
        Pictures((Picture("Both rates", wide, str(wide.description), height, narrow),)),
        note(
            "Each line is the range in which the true rate is likely to lie (95%).",
            doubtful_told(*results),
            band,
            "Ranges can overlap and the change still be real." if pairs else "",
            *map(_fewer_prompts, pairs),
        ),
    ]


def _fewer_prompts(pair: PairFigures) -> str:
    differs = any(
        figure(metric, value) != figure(metric, result.value(metric))
        for metric in GATED
        if (found := pair.metrics[metric])
        for value, result in ((found.baseline, pair.baseline), (found.candidate, pair.candidate))
    )
    if not differs:
        return ""
    return (
        "The chart has all of each build's prompts, and the figures above only those that both "
        "have scored, so they differ a little."
    )
