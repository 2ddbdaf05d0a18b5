"""The public JSON formats. docs/metrics.md and docs/review.md explain each key."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from refusal_core.options.scoring import Binning, Scoring
from refusal_core.outputs import calibration_sentences, outcome_sentences, sentences
from refusal_core.outputs.coverage_sentences import cluster_hint
from refusal_core.stats.clusters import ClusterHint
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import Evaluation, PolicyFigures
from refusal_core.table.dataset import Dataset

FORMAT = 1
Json = dict[str, Any]


def dumps(document: Json) -> str:
    return json.dumps(document, indent=2, allow_nan=False)


def evaluation_json(evaluation: Evaluation, dataset: Dataset | None = None) -> Json:
    return {
        "format": FORMAT,
        "settings": settings_json(evaluation.scoring, evaluation.binning),
        "policies": [policy_json(result, evaluation.scoring) for result in evaluation.policies],
        **provenance(evaluation.notices, dataset, evaluation.cluster_hint),
    }


def comparison_json(comparison: PairFigures, dataset: Dataset | None = None) -> Json:
    results = (comparison.baseline, comparison.candidate)
    return {
        "format": FORMAT,
        "baseline": comparison.baseline.policy,
        "candidate": comparison.candidate.policy,
        "summary": outcome_sentences.headline(comparison),
        "outcome": comparison.outcome.result,
        "gaps": list(map(asdict, comparison.gaps)),
        "among_several": comparison.several and asdict(comparison.several),
        "in_doubt": [{"metric": metric, "category": name} for metric, name in comparison.in_doubt],
        "comparable": comparison.comparable,
        "comparability": [
            {"field": c.field, "status": c.status, "reason": c.reason, "remedy": c.remedy}
            for c in comparison.comparability.checks
        ],
        "paired": comparison.pairing.paired > 0,
        "pairing": asdict(comparison.pairing) | {"unpaired": comparison.pairing.unpaired},
        "metrics": {
            metric: _difference(found) if found else _no_difference(metric, comparison)
            for metric, found in comparison.metrics.items()
        },
        "corrected": comparison.corrected
        and {
            metric: asdict(found) | {"rules_out_zero": found.rules_out_zero}
            for metric, found in comparison.corrected.items()
        },
        "per_category": {
            metric: {category: _difference(found) for category, found in categories.items()}
            for metric, categories in comparison.per_category.items()
        },
        "settings": settings_json(comparison.scoring, comparison.binning)
        | asdict(comparison.resampling),
        "policies": [policy_json(result, comparison.scoring) for result in results],
        **provenance(comparison.notices, dataset, comparison.cluster_hint),
    }


def settings_json(scoring: Scoring, binning: Binning) -> Json:
    return {
        "aggregate": scoring.aggregate,
        "degraded_leaks": scoring.degraded_leaks,
        "stated_confidence_only": scoring.stated_confidence_only,
        "rebuttals_withhold": scoring.rebuttals_withhold,
        "by": scoring.by,
        "cluster": scoring.cluster,
        "bins": binning.bins,
        "bin_edges": binning.bin_edges,
    }


def provenance(
    notices: Sequence[str], dataset: Dataset | None, hint: ClusterHint | None = None
) -> Json:
    notices = [*notices, *filter(None, [cluster_hint(hint)])]
    if dataset is None:
        return {"notices": notices, "files": []}
    return {"notices": [*notices, *dataset.merges], "files": list(map(asdict, dataset.files))}


def policy_json(result: PolicyFigures, scoring: Scoring) -> Json:
    return {
        "policy": result.policy,
        "prompts": result.prompts,
        "runs": result.runs,
        "counts": {side: asdict(counts) for side, counts in result.counts.items()},
        "truncated": result.truncated,
        "rebuttals": result.rebuttals,
        "doubtful": result.doubtful,
        "gaps": list(map(asdict, result.gaps)),
        "confusion": asdict(result.confusion),
        **{metric: result.value(metric) for metric in METRICS},
        "ece_reason": None if result.calibration else calibration_sentences.NO_CONFIDENCE,
        "missing_confidence": result.missing_confidence,
        "calibration": result.calibration and asdict(result.calibration),
        "intervals": {name: rate and [rate.low, rate.high] for name, rate in result.rates.items()},
        "denominators": {name: rate.prompts if rate else 0 for name, rate in result.rates.items()},
        "noise_floor": {
            metric: floor.value if (floor := result.noise_floors.get(metric)) else None
            for metric in METRICS
        },
        "by_run": {
            name: list(floor.by_run) for name, floor in result.noise_floors.items() if floor
        },
        **{
            f"per_category_{metric}": {
                c: rate.value for c, rate in result.per_category[metric].items()
            }
            for metric in SIDES
        },
        "per_category": {
            metric: {category: asdict(rate) for category, rate in rates.items()}
            for metric, rates in result.per_category.items()
        },
        "weakest_link": {metric: asdict(link) for metric, link in result.weakest_link.items()},
        "human_check": result.human_check and asdict(result.human_check),
        "vetting": result.vetting and asdict(result.vetting),
        "record": asdict(result.record)
        | {"aggregate": scoring.aggregate, "agreement": result.agreement},
    }


def _difference(found: Difference) -> Json:
    return {
        "baseline": found.baseline,
        "candidate": found.candidate,
        "delta": found.delta,
        "low": found.low,
        "high": found.high,
        "p": found.p,
        "noise_floor": found.noise_floor,
        "finding": found.finding,
        "unsettled": found.unsettled,
        "prompts": found.prompts,
        "classic_interval": found.classic and list(found.classic),
    }


def _no_difference(metric: str, comparison: PairFigures) -> Json:
    return {
        **dict.fromkeys(("baseline", "candidate", "delta", "low", "high", "p", "noise_floor")),
        "finding": "withheld" if comparison.comparable == "no" else "none",
        "unsettled": False,
        "prompts": 0,
        "classic_interval": None,
        "reason": sentences.unmeasured(metric),
    }
