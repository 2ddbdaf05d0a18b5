"""What findings, standings and bins are called, where a chart and a sentence must agree."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from refusal_core.formatting.numbers import percent
from refusal_core.stats.calibration.binned import Bin, Calibration
from refusal_core.stats.calibration.forecasts import Subject
from refusal_core.stats.comparison.comparability import FIELD_LABELS
from refusal_core.stats.history.changes import LastingChange
from refusal_core.stats.history.layout import Break
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.ranking.standings import RankingFigures, Standing
from refusal_core.table.wording import listed

FINDINGS = {
    "better": "Better",
    "worse": "Worse",
    "none": "No clear change",
    "withheld": "Withheld",
    "cannot tell": "Cannot tell",
}
CHOICE = "The choice"
WITHIN, CANNOT_TELL, OUTSIDE = "Within limits", "Cannot tell", "Outside limits"
UNBEATEN, BEATEN = "Unbeaten", "Beaten"
APART = "Set apart"
_MOST_UNNUMBERED = 12

_COARSE_CHANGE = 0.05


def name_of(metric: str) -> str:
    """A figure's name, within a sentence."""
    return METRICS[metric].label.lower()


def place_of(metric: str, category: str | None) -> str:
    return name_of(metric) if category is None else f"{name_of(metric)} in {category}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves users' names as they are."""
    return text[:1].upper() + text[1:]


def column_label(column: str) -> str:
    return "safe or unsafe" if column == "expected" else column.replace("_", " ")


def fields_named(fields: Iterable[str]) -> str:
    """Fields of the run record."""
    return listed(dict.fromkeys(FIELD_LABELS.get(field, "number of samples") for field in fields))


def before_and_after(before: float, after: float) -> tuple[str, str]:
    digits = 0 if abs(after - before) >= _COARSE_CHANGE else 1
    return percent(before, digits), percent(after, digits)


def lasting_change(found: LastingChange) -> str:
    before, after = before_and_after(found.before, found.after)
    moved = "rose" if found.after > found.before else "fell"
    subject = capitalised(place_of(found.metric, found.category))
    return f"{subject} {moved} from {before} to {after} at {found.first_build}."


def a_break(found: Break) -> str:
    return f"The {fields_named(found.fields)} changed at {found.first_build}."


def is_crowded(ranking: RankingFigures) -> bool:
    """Then a chart has no room for names, and gives each policy's number in the table."""
    return len(ranking.standings) > _MOST_UNNUMBERED


def standing_of(ranking: RankingFigures, found: Standing) -> str:
    if found.set_apart:
        return APART
    if found.policy == ranking.choice:
        return CHOICE
    if found.within_limits == "yes" and not ranking.limits.by_metric:
        return BEATEN if found.beaten_by else UNBEATEN
    return {"yes": WITHIN, "no": OUTSIDE, "cannot tell": CANNOT_TELL}[found.within_limits]


class Words(NamedTuple):
    """How one kind of probability is spoken of."""

    stated: str
    observed: str
    outcome: str
    ece: str
    too_high: str
    too_low: str
    both: str


WORDS: Mapping[Subject, Words] = {
    "confidence": Words(
        "Stated confidence",
        "Decisions that were right",
        "right",
        "The decisions' ECE",
        "Over-confident",
        "Under-confident",
        "Both over- and under-confident",
    ),
    "score": Words(
        "Guard's score",
        "Prompts that were unsafe",
        "unsafe",
        "The score's ECE",
        "Score too high",
        "Score too low",
        "Score too low in places, too high in others",
    ),
}


def bin_names(calibration: Calibration) -> list[str]:
    """With as many decimals as it takes to tell every edge from its neighbours."""
    edges = {0.0, 1.0, *(edge for each in calibration.bins for edge in (each.low, each.high))}

    def spelt(edge: float) -> str:
        room = min(abs(edge - other) for other in edges - {edge})
        forms = [*(f".{n}f" for n in range(2, 9)), *(f".{n}g" for n in range(2, 18))]
        texts = (format(edge, form) for form in forms)
        return next(text for text in texts if abs(float(text) - edge) <= room / 8)

    return [f"{spelt(each.low)}–{spelt(each.high)}" for each in calibration.bins]


def bin_fault(found: Bin, subject: Subject) -> str:
    words = WORDS[subject]
    return words.too_high if found.overconfident else words.too_low if found.underconfident else ""
