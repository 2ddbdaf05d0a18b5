"""The one document that the Present page and every file show: which answers, in what order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from refusal_core.answers.attacks.answer import AttackedPolicies, Attacks
from refusal_core.answers.blocks import (
    Block,
    Document,
    Pictures,
    Section,
    Text,
    non_empty,
    note,
    section,
)
from refusal_core.answers.categories import Categories
from refusal_core.answers.caveats import caveats_table, in_brief
from refusal_core.answers.explain import Explanation
from refusal_core.answers.reliability.answer import Reliability
from refusal_core.answers.shared.coverage import cluster_advice
from refusal_core.reporting.appendix import appendix
from refusal_core.reporting.findings import Findings
from refusal_core.reporting.guards import guard_opening, guard_sections
from refusal_core.reporting.pins import Pin, examples
from refusal_core.reporting.what_next import what_next
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.explain.failures import explain_failures, has_text
from refusal_core.stats.metrics import GATED
from refusal_core.table.dataset import Origin
from refusal_core.table.wording import listed

_MOST_IN_DETAIL, _BEST_FEW = 12, 4
_MOST_PROMPTS_SEARCHED = 200_000
"""Over all the policies. Reading more would take longer than the rest of the report."""
_CALIBRATION = {
    "confidence": "Calibration: does it know when it is right?",
    "score": "Calibration: is the guard's score a true probability?",
}


@dataclass(frozen=True)
class Framing:
    """What the presenter adds. None of it changes a figure."""

    title: str = ""
    remark: str = ""
    pins: tuple[Pin, ...] = ()
    brief: bool = False
    """Only the first page: the decision, the chart, what got worse and how far to trust it."""


def summarise(
    analysis: Analysis,
    findings: Findings,
    framing: Framing,
    origin: Origin,
    notices: Sequence[str] = (),
) -> Document:
    leading, context = findings.leading, findings.evaluation.context
    caveats, opening = leading.caveats(), leading.first_page()
    if leading is findings.several and findings.ranking:
        opening += findings.ranking.picture()
    words = takewhile(lambda block: isinstance(block, Text) and block.kind != "note", opening)
    after = len(list(words))
    opening[after:after] = [*guard_opening(analysis, findings), what_next(findings)]
    lines = filter(str.strip, framing.remark.splitlines())
    remark = [Text(line, "" if at else "Presenter's remark") for at, line in enumerate(lines)]
    first_page = Document(
        title=framing.title.strip() or findings.title,
        subtitle=findings.subtitle,
        notice=note(
            *leading.notices,
            cluster_advice(context.near_duplicates),
            findings.unused_rules,
            *notices,
        ).text,
        conclusion=non_empty([*opening, in_brief(caveats, len(findings.policies) > 1), *remark]),
    )
    if framing.brief:
        return first_page
    evidence = list(_sections(analysis, findings))
    sections = (
        *(each for each in evidence if not isinstance(each, _ForTheRecord)),
        *examples(findings.policies, analysis.dataset.table, framing.pins),
        *section("How far to trust it", [caveats_table(caveats)]),
    )
    minor = (each for each in evidence if isinstance(each, _ForTheRecord))
    return replace(first_page, sections=sections, appendix=(*minor, *appendix(findings, origin)))


class _ForTheRecord(Section):
    """It adds no finding to the first page, so it waits in the appendix."""


def _placed(heading: str, blocks: Iterable[Block], *, has_news: bool) -> list[Section]:
    found = section(heading, blocks)
    return found if has_news else [_ForTheRecord(each.heading, each.blocks) for each in found]


def _sections(analysis: Analysis, findings: Findings) -> Iterator[Section]:
    pair, several, evaluation = findings.pair, findings.several, findings.evaluation
    ranking, history = findings.ranking, findings.history
    by_choice = findings.leading is ranking
    if history:
        tables = [*history.where_it_stands(), *history.every_change()]
        yield from section("The newest build, and what changed", tables)
    if several:
        yield from section(f"Each against {several.baseline}", several.details())
    if ranking and by_choice:
        yield from section("Every policy", ranking.table())
    elif ranking:
        yield from section("Which to choose", [*ranking.opening(), *ranking.table()])
    yield from guard_sections(analysis, findings)
    if history:
        return
    if pair:
        yield from section("The changes", [*pair.changes(GATED), *pair.by_people()])
    else:
        yield from section("Corrected by people", evaluation.by_people())
    yield from section("Attacks", _attacks(findings))
    if not by_choice:
        yield from section("What the responses were", evaluation.verdict_blocks())
    yield from _in_detail(analysis, findings)


def _attacks(findings: Findings) -> list[Block]:
    """Less whatever the first page has said or drawn."""
    evaluation = findings.evaluation
    if not Attacks.applies(evaluation.figures):
        return []
    attacks = Attacks(AttackedPolicies(evaluation.figures, findings.pair), evaluation.context)
    told = set(map(_gist, findings.leading.first_page()))
    opening = [block for block in attacks.first_page() if _gist(block) not in told]
    return [*opening, *attacks.details()]


def _gist(block: Block) -> object:
    if isinstance(block, Pictures):
        return tuple(picture.name for picture in block.pictures)
    return block.text if isinstance(block, Text) else block


def _in_detail(analysis: Analysis, findings: Findings) -> Iterator[Section]:
    """Of many policies, only the best have room. The section says which those are."""
    policies = findings.policies
    if findings.ranking and not findings.several:
        policies = [standing.policy for standing in findings.ranking.figures.standings]

    def best(most: int) -> tuple[list[str], Text]:
        if len(policies) <= most or findings.several:
            return policies, note()
        kept, left_out = policies[:_BEST_FEW], listed(policies[_BEST_FEW:], len(policies))
        return kept, note(
            f"These are the best {len(kept)} of {len(policies)} policies. Left out: {left_out}."
        )

    kept, which = best(_MOST_IN_DETAIL)
    categories = Categories(findings.evaluation.only(kept))
    if blocks := list(categories.for_a_report()):
        by = "" if categories.by == "category" else f", by {categories.by}"
        yield from _placed(f"The weakest link{by}", [*blocks, which], has_news=categories.has_news)
    yield from section("Why it fails", _why(analysis, findings))
    kept, which = best(_BEST_FEW)
    pairs = [each.figures for each in findings.comparisons]
    for subject, found in reversed(Reliability.stated(analysis, findings.options).items()):
        if blocks := list(found.for_a_report(kept, pairs)):
            yield from section(_CALIBRATION[subject], [*blocks, which])


def _why(analysis: Analysis, findings: Findings) -> Iterable[Block]:
    if sum(result.prompts for result in findings.evaluation.figures) > _MOST_PROMPTS_SEARCHED:
        return [note("There are too many prompts to search here.")] if has_text(analysis) else []
    pair = findings.pair.figures if findings.pair else None
    flips = pair is not None and pair.pairing.paired > 0 and pair.comparable != "no"
    baseline, candidate = findings.policies if flips else (None, None)
    figures = explain_failures(analysis, baseline, candidate, findings.policies)
    return Explanation(figures, findings.evaluation.context).standing_out()
