"""Every chart of a result, by name, for the library."""

from refusal_core.charts import overview
from refusal_core.charts.calibration import reliability
from refusal_core.charts.differences import distribution, forest
from refusal_core.charts.heatmap import heatmaps
from refusal_core.charts.theme import Chart, policy_colours
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.rates.policy_figures import Evaluation


def of_evaluation(evaluation: Evaluation) -> dict[str, Chart]:
    colours = policy_colours(result.policy for result in evaluation.policies)
    charts = {"trade_off": overview.trade_off(evaluation, colours)}
    for metric, side in SIDES.items():
        charts[f"{side}_responses"] = overview.buckets(evaluation, side)
        for at, chart in enumerate(heatmaps(evaluation.policies, metric)):
            charts[f"{metric}_by_category" + (f"_{at + 1}" if at else "")] = chart
    for result in evaluation.policies:
        if result.calibration:
            chart = reliability(result.calibration, colours[result.policy])
            charts[f"reliability_of_{result.policy}"] = chart
    return {name: chart for name, chart in charts.items() if chart}


def of_comparison(comparison: PairFigures) -> dict[str, Chart]:
    totals = {name: distribution(d) for name, d in comparison.metrics.items() if d}
    return totals | {
        f"{metric}_by_category": forest(found)
        for metric, found in comparison.per_category.items()
        if found
    }
