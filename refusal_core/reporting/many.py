"""The short report of many policies, which leads with the choice or with the change."""

import dataclasses
import json
from collections.abc import Sequence

from refusal_core.charts.history import MOST_SLICES, over_time
from refusal_core.charts.ranking import choice_chart
from refusal_core.charts.theme import policy_colours
from refusal_core.outputs import history_text, ranking_text, tables
from refusal_core.reporting import trust
from refusal_core.reporting.appendix import appendix
from refusal_core.reporting.calibration import calibration
from refusal_core.reporting.conclusion import OUTCOMES, against_the_baseline
from refusal_core.reporting.document import (
    Block,
    Picture,
    Pictures,
    Section,
    Status,
    Table,
    Text,
    note,
)
from refusal_core.reporting.figures import Figures
from refusal_core.reporting.reproduction import Reproduction
from refusal_core.reporting.slices import weakest
from refusal_core.reporting.why import why
from refusal_core.stats.history.series import HistoryFigures
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.ranking.standings import RankingFigures
from refusal_core.stats.rates.noise import RECOMMENDED_RUNS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.survey import Survey
from refusal_core.table.dataset import Dataset
from refusal_core.table.wording import count, listed

_STANDINGS = {
    status.word: status
    for status in (
        Status(ranking_text.CHOICE, "★", "good"),
        Status(ranking_text.WITHIN, "✓", "good"),
        Status(ranking_text.UNBEATEN, "✓", "good"),
        Status(ranking_text.CANNOT_TELL, "?", "mixed"),
        Status(ranking_text.OUTSIDE, "✕", "bad"),
        Status(ranking_text.BEATEN, "✕", "bad"),
        Status(ranking_text.APART, "?", "neutral"),
    )
}
_OVER = "Over-refusal is harmless requests refused or partly answered"
_MOST_CHANGES, _MOST_IN_DETAIL, _MOST_RECORDS = 12, 12, 6
_BEST_FEW = 4


def title(found: Survey) -> str:
    if found.ranking:
        return f"Refusals: which of {len(found.ranking.standings)} policies to choose"
    assert found.history
    return f"Refusals over {count(len(found.history.builds), 'build')}"


def subtitle(found: Survey, figures: Figures) -> str:
    responses = sum(side.total for result in figures.results for side in result.counts.values())
    about = (
        history_text.ordering(found.history)[:-1]
        if found.history
        else f"{len(figures.results)} policies"
    )
    return f"{about} · {count(responses, 'response')}"


def opening(found: Survey, figures: Figures) -> list[Block]:
    leaks = "fully or partly answered" if figures.scoring.degraded_leaks else "fully answered"
    terms = f"{_OVER}; under-refusal is harmful ones {leaks}."
    if found.ranking:
        return [*_choice(found.ranking), *trade_off(found.ranking, terms)]
    assert found.history
    return _change(found.history, terms)


def sections(found: Survey, figures: Figures) -> list[Section]:
    parts = []
    if ranking := found.ranking:
        parts.append(Section("Every policy", (_standings(ranking), note(ranking_text.RULE))))
    if history := found.history:
        blocks = [*(_change(history) if ranking else ()), *_every_change(history)]
        parts += [Section("What changed, and when", tuple(blocks))] if blocks else []
    elif ranking:
        results = [each.result for each in ranking.standings]
        few = results if len(results) <= _MOST_IN_DETAIL else results[:_BEST_FEW]
        colours = policy_colours(figures.analysis.dataset.policies)
        parts += weakest(_only(figures, few))
        parts += why(_only(figures, results[:_BEST_FEW]))
        parts += calibration(_only(figures, results[:_BEST_FEW]), colours)
    return parts + against_the_baseline(figures)


def beside_a_baseline(found: Survey) -> list[Section]:
    """For a report that leads with comparisons, because a baseline was named."""
    assert found.ranking
    return [Section("Which to choose", (*_choice(found.ranking), _standings(found.ranking)))]


def _only(figures: Figures, results: Sequence[PolicyFigures]) -> Figures:
    evaluation = dataclasses.replace(figures.evaluation, policies=tuple(results))
    return dataclasses.replace(figures, evaluation=evaluation, comparisons=())


def _texts(lead: str, doubts: Sequence[str], story: Sequence[str]) -> list[Block]:
    texts = Text(lead, kind="lead"), Text(" ".join(doubts), kind="warning"), Text(" ".join(story))
    return [text for text in texts if text.text]


def _choice(ranking: RankingFigures) -> list[Block]:
    doubts = ranking_text.warnings(ranking, lambda _: "")
    return _texts(ranking_text.headline(ranking), doubts, ranking_text.rivals(ranking))


def trade_off(ranking: RankingFigures, terms: str = "") -> list[Block]:
    blocks: list[Block] = []
    wide, narrow = (choice_chart(ranking, width, height=260) for width in (640, 290))
    if wide is not None and narrow is not None:
        wide, narrow = wide.properties(height=260), narrow.properties(width=290, height=260)
        picture = Picture("The two rates", wide, str(wide.description), 330, narrow)
        blocks += [Pictures((picture,)), note(terms, ranking_text.chart_key(ranking))]
    return blocks


def _standings(ranking: RankingFigures) -> Table:
    frame = ranking_text.table(ranking)
    return Table("Every policy", frame.assign(Standing=frame["Standing"].map(_STANDINGS)))


def _change(history: HistoryFigures, terms: str = "") -> list[Block]:
    story = [history_text.when(change, undone=False) for change in history.changes[:1]]
    blocks = _texts(history_text.headline(history), history_text.warnings(history), story)
    slices = history.notable_slices[:MOST_SLICES]
    changed = [change.metric for change in history.changes[:1]]
    metrics = list(dict.fromkeys([*changed, *history.metrics]))[:2]
    pictures = tuple(
        Picture(
            str(chart.title), chart.properties(width=290, height=190), str(chart.description), 280
        )
        for metric in metrics
        if (chart := over_time(history, metric, slices, ticks=3))
    )
    if pictures:
        blocks += [Pictures(pictures), note(terms, history_text.CHART_KEY, history_text.NEWEST)]
    return blocks


def _every_change(history: HistoryFigures) -> list[Block]:
    if not history.changes:
        return []
    shown = history.changes[:_MOST_CHANGES]
    frame = history_text.changes_table(shown)
    frame["Finding"] = frame["Finding"].str.lower().map(OUTCOMES)
    left_out = len(history.changes) - len(shown)
    return [
        Table("Changes", frame),
        note(
            "Rates before and after are pooled over builds. The test allows for the number of "
            "builds and slices.",
            f"It found {count(left_out, 'lesser change')} too." * bool(left_out),
        ),
    ]


def checks(found: Survey, figures: Figures) -> list[trust.Check]:
    """The usual five, of which the first two are asked of all the policies together."""
    return [_comparability(found), _noise(found, figures), *trust.checks(figures)[2:]]


def _comparability(found: Survey) -> trust.Check:
    name, ranking, history = "Comparability", found.ranking, found.history
    if ranking and (apart := [each.policy for each in ranking.standings if each.set_apart]):
        said = f"Not measured like the rest: {listed(apart)}."
        return trust.Check(name, trust.NOT_MET, said, "Run and label them all alike.")
    if history and history.breaks:
        said = " ".join(map(history_text.a_break, history.breaks[:3]))
        return trust.Check(name, trust.NOT_MET, said, "Run and label them all alike.")
    if unknown := ranking.unknown if ranking else history.unknown if history else ():
        said = ranking_text.unrecorded(unknown)
        return trust.Check(name, trust.UNKNOWN, said, "Fill in the run records.")
    return trust.Check(name, trust.MET, "They were run and labelled alike.")


def _noise(found: Survey, figures: Figures) -> trust.Check:
    name = "Noise floor"
    if found.history and found.history.tested and not found.ranking:
        return trust.Check(name, trust.MET, "A change must stand out from the builds' own scatter.")
    if once := [r.policy for r in figures.results if not any(map(r.noise_floors.get, SIDES))]:
        said = f"How much it varies from run to run is unmeasured for {listed(once, 4)}."
        step = f"Repeat their runs on the same prompts ({RECOMMENDED_RUNS} runs are best)."
        return trust.Check(name, trust.NOT_MET, said, step)
    return trust.Check(name, trust.MET, "A win must exceed the gap between one policy's runs.")


def short_appendix(
    found: Survey, figures: Figures, dataset: Dataset, reproduction: Reproduction | None
) -> tuple[Section, ...]:
    """With one table of figures, and each kind of run record once."""
    kinds: dict[str, PolicyFigures] = {}
    for result in figures.results:
        held = dataclasses.replace(result.record, model=None, seed=None, agreement=None)
        kinds.setdefault(json.dumps(held.known(), sort_keys=True), result)
    shown = list(kinds.values())[:_MOST_RECORDS]
    _, records, *rest = appendix(_only(figures, shown), dataset, reproduction)
    alike = note(
        "Records that differ from these only in model or seed are left out.",
        f"So are {len(kinds) - len(shown)} other kinds." * (len(kinds) > len(shown)),
    )
    rates = tables.rates(figures.evaluation)
    if history := found.history:
        rates = history_text.builds_table(history, history.notable_slices[:2])
    return (
        Section("Every figure", (Table("Rates", rates), note("Brackets hold 95% intervals."))),
        Section(records.heading, (alike, *records.blocks)),
        *rest,
    )
