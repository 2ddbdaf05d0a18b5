"""What limits the figures, each as a label of a few words with its detail."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from refusal_core.errors import Option
from refusal_core.options.comparing import ComparisonOptions
from refusal_core.outputs import doubt_sentences, ranking_text, review_sentences, sentences
from refusal_core.outputs.numbers import size
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.comparability import Comparable
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.ranking.cohorts import Matcher
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import listed

Tone = Literal["good", "neutral", "caution", "bad"]
_NOTICE_LABELS = {
    "simulated": "Simulated data",
    "filter": "Filtered",
    "review": "Changed by people",
}
_CHECKED: dict[review_sentences.Stage, tuple[str, Tone]] = {
    "done": ("Checked by people", "good"),
    "own": ("People's verdicts", "good"),
    "none": ("No human check", "neutral"),
    "begun": ("Partly checked by people", "caution"),
}
_COMPARABLE: dict[Comparable, tuple[str, Tone]] = {
    "yes": ("Comparable", "good"),
    "unknown": ("Comparability unknown", "neutral"),
    "no": ("Not comparable", "bad"),
}


@dataclass(frozen=True)
class Caveat:
    kind: str
    label: str
    tone: Tone
    detail: str


def caveats(
    analysis: Analysis,
    results: Sequence[PolicyFigures],
    options: ComparisonOptions,
    name_option: Callable[[Option], str],
) -> Iterator[Caveat]:
    """Of `results`: every policy, or the two that a page compares."""
    for kind, label in _NOTICE_LABELS.items():
        if said := _notices(analysis, kind):
            yield Caveat(kind, label, "caution" if kind == "simulated" else "neutral", said)
    if labeller := _labeller(analysis, results):
        yield labeller
    yield _people(results)
    if len(results) > 1:
        verdict, detail = (
            _pair_alike(analysis, options, name_option)
            if len(results) == 2
            else _all_alike(analysis, options)
        )
        yield Caveat("comparable", *_COMPARABLE[verdict], detail)
    yield _noise(results)


def faults(analysis: Analysis) -> str:
    """The notices that mean a figure is wrong, which are too grave to wait behind a click."""
    return _notices(analysis, "unfinished", "unlinked repeats")


def _notices(analysis: Analysis, *kinds: str) -> str:
    return " ".join(each.text for each in analysis.dataset.typed_notices if each.kind in kinds)


def _labeller(analysis: Analysis, results: Sequence[PolicyFigures]) -> Caveat | None:
    records = [result.record for result in results]
    if not (kinds := sorted({kind for record in records for kind in record.labeller_kinds})):
        return None
    names = listed(dict.fromkeys(record.labeller for record in records if record.labeller))
    doubts = doubt_sentences.counts(*results) if len(results) <= 2 else ""
    detail = [f"The verdicts are from {names}.", _notices(analysis, "labeller"), doubts]
    return Caveat("labeller", f"Labeller: {', '.join(kinds)}", "caution", " ".join(detail).strip())


def _people(results: Sequence[PolicyFigures]) -> Caveat:
    stages = {review_sentences.stage(result) for result in results}
    detail = review_sentences.status(*results)
    if stages & {"done", "begun"}:
        detail += " Unless a figure is called corrected, it is by the automatic labels."
    if len(stages) == 1:
        return Caveat("people", *_CHECKED[stages.pop()], detail)
    return Caveat("people", *_CHECKED["done" if stages == {"done", "own"} else "begun"], detail)


def _pair_alike(
    analysis: Analysis, options: ComparisonOptions, name_option: Callable[[Option], str]
) -> tuple[Comparable, str]:
    pair = analysis.pair(*analysis.choose_pair(options.baseline, options.candidate))
    found = analysis.comparability(pair, options)
    return found.verdict, sentences.comparability(found, name_option)


def _all_alike(analysis: Analysis, options: ComparisonOptions) -> tuple[Comparable, str]:
    def judge() -> tuple[Comparable, str]:
        main, *others = sorted(
            Matcher(analysis, options.under_test).cohorts(), key=lambda each: -len(each.pairs)
        )
        if apart := listed((name for cohort in others for name in cohort.pairs), 4):
            return "no", f"Not run or labelled as {main.reference.name} was: {apart}."
        if main.unknown:
            return "unknown", ranking_text.unrecorded(sorted(main.unknown))
        return "yes", "They were all run and labelled alike."

    return analysis.remember(("all alike", *options.under_test), judge)


def _noise(results: Sequence[PolicyFigures]) -> Caveat:
    floors = {
        metric: max(known)
        for metric in SIDES
        if (known := [floor.value for r in results if (floor := r.noise_floors.get(metric))])
    }
    if not floors:
        return Caveat("noise", "No noise floor", "neutral", sentences.NO_NOISE_FLOOR)
    sizes = listed(f"{size(m, most)} in {METRICS[m].label.lower()}" for m, most in floors.items())
    detail = f"Runs of one build differ by up to {sizes}. A smaller change is not a clear one."
    return Caveat("noise", "Noise floor measured", "good", detail)
