"""A comparison's figures in the JSON. docs/metrics.md and docs/review.md explain each key."""

from dataclasses import asdict

from refusal_core.answers.answer import Json, picked
from refusal_core.answers.compare.sentences import unmeasured
from refusal_core.answers.evaluate.as_json import policy_json
from refusal_core.options.scoring import Scoring
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.pair_figures import PairFigures

_CHANGE = ("baseline", "candidate", "delta", "low", "high")
MEASURES = (*_CHANGE, "p", "noise_floor")


def comparison_json(comparison: PairFigures, scoring: Scoring) -> Json:
    results = (comparison.baseline, comparison.candidate)
    return {
        "baseline": comparison.baseline.policy,
        "candidate": comparison.candidate.policy,
        "gaps": list(map(asdict, comparison.gaps)),
        "among_several": comparison.several and asdict(comparison.several),
        "in_doubt": [{"metric": metric, "category": name} for metric, name in comparison.in_doubt],
        "comparable": comparison.comparable,
        "comparability": [
            picked(check, "field", "status", "reason", "remedy")
            for check in comparison.comparability.checks
        ],
        "paired": comparison.pairing.paired > 0,
        "pairing": asdict(comparison.pairing) | {"unpaired": comparison.pairing.unpaired},
        "metrics": {
            metric: _difference(found) if found else _no_difference(metric, comparison)
            for metric, found in comparison.metrics.items()
        },
        "corrected": {
            metric: picked(found, *_CHANGE, "rules_out_zero")
            for metric, found in comparison.corrected.items()
        }
        or None,
        "per_category": {
            metric: {category: _difference(found) for category, found in categories.items()}
            for metric, categories in comparison.per_category.items()
        },
        "per_attack": [
            picked(each.difference, "metric")
            | each.attempt._asdict()
            | _difference(each.difference)
            for each in comparison.attacks
        ],
        "policies": [policy_json(result, scoring) for result in results],
    }


def _difference(found: Difference) -> Json:
    figures = picked(found, *MEASURES, "finding", "status", "unsettled", "prompts", "by_people")
    return figures | {
        "classic_interval": found.classic and list(found.classic),
        "automatic": found.automatic and picked(found.automatic, *_CHANGE, "finding"),
    }


def _no_difference(metric: str, comparison: PairFigures) -> Json:
    return {
        **dict.fromkeys(MEASURES),
        "finding": "withheld" if comparison.comparable == "no" else "none",
        "status": "cannot tell",
        "unsettled": False,
        "prompts": 0,
        "by_people": False,
        "classic_interval": None,
        "automatic": None,
        "reason": unmeasured(metric),
    }
