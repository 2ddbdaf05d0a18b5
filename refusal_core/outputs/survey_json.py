"""The JSON of `rank` and `history`. docs/ranking.md and docs/history.md explain each key."""

from dataclasses import asdict

from refusal_core.options.scoring import Binning
from refusal_core.outputs import history_text, ranking_text
from refusal_core.outputs.as_json import FORMAT, Json, provenance, settings_json
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.history.changes import LastingChange
from refusal_core.stats.history.series import HistoryFigures
from refusal_core.stats.ranking.standings import RankingFigures, Standing


def ranking_json(ranking: RankingFigures, analysis: Analysis) -> Json:
    return {
        "format": FORMAT,
        "summary": ranking_text.headline(ranking),
        "choice": ranking.choice,
        "tied": list(ranking.tied),
        "decided_by": list(ranking.by),
        "limits": asdict(ranking.limits),
        "frontier": list(ranking.frontier),
        "policies": list(map(standing_json, ranking.standings)),
        **_setting(analysis),
    }


def standing_json(standing: Standing) -> Json:
    rates = standing.rates
    return {
        "policy": standing.policy,
        "within_limits": standing.within_limits,
        "beaten_by": list(standing.beaten_by),
        **{metric: rate and rate.value for metric, rate in rates.items()},
        "intervals": {metric: rate and [rate.low, rate.high] for metric, rate in rates.items()},
        "incomplete": list(standing.incomplete),
        "set_apart": [check.reason for check in standing.set_apart],
    }


def history_json(history: HistoryFigures, analysis: Analysis) -> Json:
    return {
        "format": FORMAT,
        "summary": history_text.headline(history),
        "builds": list(history.builds),
        "ordered_by": {"kind": history.order.by, "column": history.order.column},
        "changes": list(map(_change, history.changes)),
        "unproven": list(map(_change, history.unproven)),
        "breaks": [asdict(each) | {"fields": list(each.fields)} for each in history.breaks],
        "odd_builds": list(map(asdict, history.odd_builds)),
        "tested": {metric: list(builds) for metric, builds in history.tested.items()},
        "incomplete": {metric: list(builds) for metric, builds in history.incomplete.items()},
        "rates": {m: [rate and rate.value for rate in history.rates(m)] for m in history.metrics},
        **_setting(analysis),
    }


def _change(change: LastingChange) -> Json:
    return asdict(change) | {"settings": list(change.settings)}


def _setting(analysis: Analysis) -> Json:
    dataset = analysis.dataset
    settings = {"settings": settings_json(analysis.scoring, Binning())}
    return settings | provenance(dataset.notices, dataset, analysis.cluster_hint)
