"""One policy's entry in the JSON. docs/metrics.md explains each key."""

from dataclasses import asdict

from refusal_core.answers.answer import Json
from refusal_core.answers.reliability.sentences import NO_CONFIDENCE
from refusal_core.options.scoring import Scoring
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures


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
        "ece_reason": None if result.calibration else NO_CONFIDENCE,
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
