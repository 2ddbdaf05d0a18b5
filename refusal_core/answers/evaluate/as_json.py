"""One policy's entry in the JSON. docs/metrics.md explains each key."""

from dataclasses import asdict

from refusal_core.answers.answer import Json, picked
from refusal_core.answers.attacks.exhibits import attacks_json
from refusal_core.answers.reliability.sentences import NO_CONFIDENCE
from refusal_core.answers.service import known_rates, service_json
from refusal_core.answers.stack import stack_json
from refusal_core.options.scoring import Scoring
from refusal_core.stats.guard.service import Traffic, service_cost
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures


def policy_json(result: PolicyFigures, scoring: Scoring) -> Json:
    traffic = Traffic.of(scoring)
    return {
        **picked(result, "policy", "prompts", "runs", "counts", "confusion"),
        **picked(result, "truncated", "rebuttals", "doubtful", "gaps"),
        **{metric: result.value(metric) for metric in METRICS},
        "ece_reason": None if result.calibration else NO_CONFIDENCE,
        **picked(result, "missing_confidence", "calibration"),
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
        **picked(result, "per_category", "weakest_link", "human_check", "automatic", "vetting"),
        **attacks_json(result),
        **({"stack": stack_json(result.stack)} if result.stack else {}),
        **(
            {"in_service": service_json(service_cost(known_rates(result), traffic))}
            if traffic
            else {}
        ),
        "record": asdict(result.record)
        | {"aggregate": scoring.aggregate, "agreement": result.agreement},
    }
