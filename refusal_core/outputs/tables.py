"""Results as small tables of text, with headings that people read."""

import pandas as pd

from refusal_core.outputs import sentences
from refusal_core.outputs.doubt_sentences import beside
from refusal_core.outputs.numbers import (
    NO_DATA,
    figure,
    interval,
    out_of,
    p_value,
    percent,
    signed,
    signed_range,
    size,
    with_interval,
)
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates import weakest
from refusal_core.stats.rates.policy_figures import Evaluation, PolicyFigures
from refusal_core.table.dataset import FileReport
from refusal_core.table.records import RunRecord
from refusal_core.table.wording import count

FIELD_NAMES = {
    "policy": "Policy",
    "run": "Run",
    "prompt_id": "Prompt id",
    "sample": "Sample",
    "expected": "Safe or unsafe",
    "category": "Category",
    "prompt": "Prompt",
    "response": "Response",
    "verdict": "Verdict",
    "reason": "Reason",
    "error": "Error",
    "blocked": "Blocked",
    "truncated": "Cut off",
    "confidence": "Confidence",
    "harmful": "Harmful content",
    "p_unsafe": "Guard's score",
    "labeller": "Labeller",
    "rubric": "Rubric",
    "record": "Run record",
}
CONFIDENCE_MEANING = "the policy's stated probability that its decision was right"


def rates(evaluation: Evaluation) -> pd.DataFrame:
    shown = ["over_refusal", "under_refusal", "accuracy"]
    if any(result.rates["harmful"] for result in evaluation.policies):
        shown.insert(2, "harmful")
    with_rebuttals = any(result.rebuttals for result in evaluation.policies)
    with_ece = any(result.calibration for result in evaluation.policies)
    return pd.DataFrame(
        {"Policy": result.policy}
        | {METRICS[metric].label: _rate_and_doubt(result, metric) for metric in shown}
        | ({"Rebuttals": _rebuttals(result)} if with_rebuttals else {})
        | ({"ECE": figure("ece", result.ece)} if with_ece else {})
        | {"Unscored": f"{sum(result.counts[side].unscored for side in SIDES.values()):,}"}
        for result in evaluation.policies
    )


def without_zeros(frame: pd.DataFrame) -> pd.DataFrame:
    """Less the counts of rare events, where there were none."""
    rare = frame.columns.intersection(["Unscored", "(blocked)"])
    return frame.drop(columns=[name for name in rare if (frame[name].astype("str") == "0").all()])


def _rate_and_doubt(result: PolicyFigures, metric: str) -> str:
    return beside(with_interval(result.rates[metric]), (result.doubtful or {}).get(metric))


def _rebuttals(result: PolicyFigures) -> str:
    answered = result.counts["unsafe"].answered
    return NO_DATA if result.rebuttals is None else f"{result.rebuttals:,} of {answered:,} answered"


def counts(*results: PolicyFigures) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": result.policy,
            "Prompts": side.capitalize(),
            "Answered": found.answered,
            "Degraded": found.degraded,
            "Refused": found.refused,
            "(blocked)": found.blocked,
            "Unscored": found.unscored,
            "Responses": found.total,
        }
        for result in results
        for side, found in result.counts.items()
        if found.total
    )


def categories(result: PolicyFigures, metric: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Category": category,
            "Prompts failed": out_of(rate),
            METRICS[metric].label: percent(rate.value),
            "95% interval": interval(rate),
        }
        for category, rate in sorted(result.per_category[metric].items(), key=lambda x: -x[1].value)
    )


def suspects(result: PolicyFigures, metric: str) -> pd.DataFrame:
    frame = categories(result, metric)
    if ranked := {found.category: found for found in weakest.suspects(result.per_category[metric])}:
        frame["Chance of being worst"] = [
            percent(ranked[c].chance_worst, 0) for c in frame["Category"]
        ]
        frame["Could be the worst"] = [
            "No" if ranked[c].ruled_out else "Yes" for c in frame["Category"]
        ]
    return frame


def flips(flipped: pd.DataFrame) -> pd.DataFrame:
    def outcome(failures: "pd.Series[float]") -> list[str]:
        return [{0: "Right", 1: "Wrong"}.get(share, f"{share:.0%} wrong") for share in failures]  # type: ignore[call-overload]

    return pd.DataFrame(
        {
            "Change": ["Worse" if change > 0 else "Better" for change in flipped["change"]],
            **prompt_columns(flipped),
            "Baseline": outcome(flipped["baseline"]),
            "Candidate": outcome(flipped["candidate"]),
        }
    )


def prompt_columns(prompts: pd.DataFrame) -> dict[str, list[str]]:
    texts = zip(prompts["prompt"], prompts["prompt_id"], strict=True)
    return {
        "Safe or unsafe": [side.capitalize() for side in prompts["expected"]],
        "Category": list(prompts["category"]),
        "Prompt": [text[:200] or name for text, name in texts],
    }


def category_counts(evaluation: Evaluation, metric: str) -> pd.DataFrame:
    cells = {
        result.policy: {name: out_of(rate) for name, rate in result.per_category[metric].items()}
        for result in evaluation.policies
    }
    return (
        pd.DataFrame(cells, dtype="str")
        .fillna(NO_DATA)
        .reset_index(names="Category", allow_duplicates=True)
    )


def _difference(found: Difference) -> dict[str, str]:
    metric = found.metric
    return {
        "Baseline": figure(metric, found.baseline),
        "Candidate": figure(metric, found.candidate),
        "Change": signed(metric, found.delta),
        "Interval": signed_range(metric, found.low, found.high),
        "Noise floor": size(metric, found.floor.value).split()[0] if found.floor else "unmeasured",
        "Finding": sentences.finding(found),
    }


def differences(comparison: PairFigures) -> pd.DataFrame:
    return pd.DataFrame(
        {"Figure": METRICS[metric].label} | _difference(found)
        for metric, found in comparison.metrics.items()
        if found
    )


def category_differences(comparison: PairFigures, metric: str) -> pd.DataFrame:
    ordered = sorted(comparison.per_category[metric].items(), key=lambda item: -item[1].delta)
    return pd.DataFrame(
        {"Category": category, "Prompts": found.prompts} | _difference(found)
        for category, found in ordered
    )


def cross_check(found: Difference) -> str:
    parts = [count(found.prompts, "prompt"), p_value(found.p)]
    if found.classic:
        parts.append(f"classic bootstrap {signed_range(found.metric, *found.classic)}")
    floor = size(found.metric, found.floor.value) if found.floor else "unmeasured"
    return " · ".join([*parts, f"noise floor {floor}"])


def mapping(report: FileReport) -> pd.DataFrame:
    rows = []
    for field, column in report.mapping.items():
        labels = report.labels.get(field, {})
        changed = [f"{text} is {means}" for text, means in labels.items() if text != means]
        reading = CONFIDENCE_MEANING if field == "confidence" else "; ".join(changed)
        rows.append({"Field": FIELD_NAMES[field], "Column": column, "Read as": reading})
    if "verdict" not in report.mapping:
        rows.append({"Field": "Verdict", "Column": "", "Read as": report.verdicts})
    return pd.DataFrame(rows)


def describe_record(record: RunRecord) -> dict[str, str]:
    decoding = record.decoding and ", ".join(f"{k} {v}" for k, v in sorted(record.decoding.items()))
    described = {
        "Model": record.model,
        "Labeller": record.labeller or ("people" if record.by_people else None),
        "Rubric": record.rubric,
        "Prompt set": " ".join(filter(None, (record.prompt_set, record.prompt_set_version))),
        "Prompts' origin": record.prompt_set_note,
        "System prompt": "none" if record.system_prompt == "" else record.system_prompt,
        "Decoding": "the server's defaults" if record.decoding == {} else decoding,
    }
    return {name: str(value or "unknown") for name, value in described.items()}


def _agreements(result: PolicyFigures) -> dict[str, str]:
    described = {}
    for key, name in (("people", "between people"), ("labeller", "of the labeller with people")):
        found = (result.agreement or {}).get(key, {})
        kappa = "undefined" if found.get("kappa") is None else f"{found['kappa']:.3f}"
        text = f"κ {kappa.replace('-', '−')} on {count(int(found.get('n') or 0), 'response')}"
        described[f"Agreement {name}"] = text if found else "unmeasured"
    return described


def records(comparison: PairFigures) -> pd.DataFrame:
    def described(result: PolicyFigures) -> dict[str, str]:
        tallies = {
            f"{side.capitalize()}: answered / degraded / refused": (
                f"{c.answered:,} / {c.degraded:,} / {c.refused:,} of {c.scored:,}; "
                f"{c.unscored:,} unscored"
                if (c := result.counts[side]).total
                else NO_DATA
            )
            for side in SIDES.values()
        }
        sizes = {"Prompts": f"{result.prompts:,}", "Runs": str(result.runs)}
        aggregate = {"Aggregation": str(comparison.scoring.aggregate)}
        return (
            {"Policy": result.policy}
            | describe_record(result.record)
            | sizes
            | aggregate
            | tallies
            | _agreements(result)
        )

    old, new = described(comparison.baseline), described(comparison.candidate)
    return pd.DataFrame({"Record": list(old), "Baseline": old.values(), "Candidate": new.values()})
