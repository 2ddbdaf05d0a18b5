"""Each of several candidates against one baseline, allowing for their number."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from refusal_core.answers.answer import Answer, Context, Json
from refusal_core.answers.blocks import MARKS, Block, Mark, Said, Table, Text, note
from refusal_core.answers.caveats import Caveat, five_checks, noise_measured, pairs_alike
from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.compare.plain_words import whose_labels
from refusal_core.answers.compare.sentences import could_have_missed, from_to
from refusal_core.answers.compare.steps import steps_told
from refusal_core.answers.compare.verdict import among_several, doubts, why_open
from refusal_core.answers.shared.coverage import one_sided
from refusal_core.answers.shared.definitions import plain_label
from refusal_core.errors import Remedy
from refusal_core.formatting.names import place_of
from refusal_core.formatting.numbers import NO_DATA, percent
from refusal_core.options.asked import Options
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.next_steps import NextStep, largest
from refusal_core.stats.comparison.outcome import Status, worst_status
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.table.wording import count, joined, listed

_LONGEST_LEAD = 300
_WORDING = {
    "worse": ("{names} {are} worse than {old}.", "worse"),
    "trade-off": ("{names} {are} a trade-off against {old}.", "a trade-off"),
    "above a limit": ("{names} {are} above a limit.", "above a limit"),
    "better": ("{names} {are} better than {old}.", "better"),
    "none": ("No clear change for {names} against {old}.", "no clear change"),
    "cannot tell": ("No conclusion for {names} against {old}: {why}.", "open"),
}
"""Each result, the worst first: with the candidates named, and with them only counted."""
_MOST_TOLD = 3
"""Of several candidates, the first page has room for the troubles of this many."""


class AgainstBaseline(Answer[tuple[Comparison, ...]]):
    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> tuple[Comparison, ...]:
        others = [policy for policy in analysis.dataset.policies if policy != options.baseline]
        context = Context.of(analysis, options)
        return tuple(
            Comparison(
                analysis.compare(replace(options, candidate=name), among_all=len(others) > 1),
                context,
            )
            for name in others
        )

    @property
    def baseline(self) -> str:
        return self.figures[0].figures.baseline.policy

    @property
    def status(self) -> Status:
        return worst_status(each.status for each in self.figures)

    @property
    def headline(self) -> str:
        groups: dict[tuple[str, str], list[str]] = {}
        for each in sorted(self.figures, key=lambda c: list(_WORDING).index(c.outcome.result)):
            result = each.outcome.result
            why = why_open(each.outcome) if result == "cannot tell" else ""
            groups.setdefault((result, why), []).append(_candidate(each))
        named = " ".join(
            _WORDING[result][0].format(
                names=listed(names, 4), are="are" if names[1:] else "is", old=self.baseline, why=why
            )
            for (result, why), names in groups.items()
        )
        if len(named) <= _LONGEST_LEAD:
            return named
        results = Counter[str](each.outcome.result for each in self.figures)
        counted = listed(
            f"{word} for {results[r]}" for r, (_, word) in _WORDING.items() if results[r]
        )
        return (
            f"Of {len(self.figures)} candidates against {self.baseline}, the result is {counted}."
        )

    @property
    def warnings(self) -> Sequence[Said]:
        told = [said for each in self._worst_first() if (said := _trouble(each))]
        if (more := len(told) - _MOST_TOLD) > 0:
            told[_MOST_TOLD:] = [f"{count(more, 'more candidate')}: see the full report."]
        return [*told, steps_told(self.next_steps, self.options)]

    @property
    def next_steps(self) -> tuple[NextStep, ...]:
        return largest(step for each in self.figures for step in each.next_steps)

    @property
    def story(self) -> Sequence[str]:
        return [f"Allows for {len(self.figures)} comparisons, so that none stands out by luck."]

    def _worst_first(self) -> list[Comparison]:
        return sorted(
            self.figures,
            key=lambda c: -max((w.difference.delta for w in c.outcome.having("worse")), default=0),
        )

    def details(self) -> Iterator[Block]:
        metrics = [m for m in GATED if any(each.metrics[m] for each in self.figures)]
        frame = pd.DataFrame(
            {"Policy": _candidate(each), "Result": MARKS[each.outcome.result]}
            | {plain_label(metric, self.options): _cell(each.metrics[metric]) for metric in metrics}
            for each in self.figures
        )
        yield Table("Each policy against the baseline", frame)
        survives = (among_several(each.figures, each.outcome) for each in self.figures)
        yield note(*self.story, *one_sided(metrics), *dict.fromkeys(survives))
        for each in self._worst_first():
            yield Text(Remedy.joined(each.warnings), _candidate(each))
        for each, metric in product(self.figures, metrics):
            label = f"{_candidate(each)} on {METRICS[metric].gated_as}"
            yield Text(whose_labels(each.figures, metric), label, "note")

    def caveats(self) -> list[Caveat]:
        pairs = [each.figures for each in self.figures]
        alike = pairs_alike({pair.candidate.policy: pair.comparability for pair in pairs})
        results = [pairs[0].baseline, *(pair.candidate for pair in pairs)]
        return five_checks(alike, noise_measured(c.results for c in self.figures), results, pairs)

    def to_frame(self) -> pd.DataFrame:
        frames = {_candidate(each): each.to_frame() for each in self.figures}
        return pd.concat(frames, names=["policy"]).reset_index("policy").reset_index(drop=True)

    def own_json(self) -> Json:
        return {"summary": self.summary, "comparisons": [each.own_json() for each in self.figures]}


def _candidate(comparison: Comparison) -> str:
    return comparison.figures.candidate.policy


def _trouble(comparison: Comparison) -> str:
    """A candidate's worst changes, and its first doubt."""
    worse = sorted(comparison.outcome.having("worse"), key=lambda each: -each.difference.delta)
    rises = listed(
        (
            f"{place_of(w.difference.metric, w.category)} rose from {from_to(w.difference)}"
            for w in worse
        ),
        3,
    )
    said = joined(rises and f"{rises}.", *doubts(comparison.figures, comparison.outcome)[:1])
    return said and f"{_candidate(comparison)}: {said}"


def _cell(found: Difference | None) -> str | Mark:
    if found is None:
        return NO_DATA
    mark = MARKS[found.status]
    if found.remnant:
        return mark
    said = f"{mark.word}: {percent(found.baseline)} → {percent(found.candidate)}"
    return (
        f"{said}; {could_have_missed(found)}"
        if found.status == "none"
        else replace(mark, word=said)
    )
