"""Build the one summary that the Present page and every file show."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from refusal_core.charts.theme import Colours, policy_colours
from refusal_core.outputs.coverage_sentences import cluster_hint
from refusal_core.reporting import evidence, many, trust
from refusal_core.reporting.appendix import appendix
from refusal_core.reporting.calibration import calibration
from refusal_core.reporting.conclusion import against_the_baseline, conclusion
from refusal_core.reporting.document import Block, Section, Summary, Text
from refusal_core.reporting.figures import Figures
from refusal_core.reporting.pins import Pin
from refusal_core.reporting.reproduction import Reproduction
from refusal_core.reporting.slices import weakest
from refusal_core.reporting.why import why
from refusal_core.table.dataset import Dataset
from refusal_core.table.wording import count, listed


@dataclass(frozen=True)
class Framing:
    """What the presenter adds. None of it changes a figure."""

    title: str = ""
    remark: str = ""
    pins: tuple[Pin, ...] = ()
    brief: bool = False
    """Only the first page: the decision, the chart, what got worse and how far to trust it."""


def default_title(figures: Figures) -> str:
    baseline, *others = figures.policies
    if not others:
        return f"Refusal scorecard for {baseline}"
    candidates = others[0] if len(others) == 1 else f"{len(others)} policies"
    return f"Refusals: {candidates} against {baseline}"


def summarise(
    figures: Figures,
    dataset: Dataset,
    framing: Framing,
    reproduction: Reproduction | None,
    notices: Sequence[str] = (),
) -> Summary:
    survey = figures.survey
    # With a baseline named, the comparisons with it lead, unless the policies are a series.
    leading = survey if survey and (survey.history or not figures.comparisons) else None
    checks = many.checks(leading, figures) if leading else trust.checks(figures)
    lines = filter(str.strip, framing.remark.splitlines())
    remark = [Text(line, "" if at else "Presenter's remark") for at, line in enumerate(lines)]
    hint = cluster_hint(figures.evaluation.cluster_hint, lambda _: "")
    opening = many.opening(leading, figures) if leading else _opening(figures)
    first_page = Summary(
        title=framing.title.strip() or (many.title(leading) if leading else default_title(figures)),
        subtitle=many.subtitle(leading, figures) if leading else _subtitle(figures, dataset),
        notice=" ".join(filter(None, [*dataset.notices, hint, *notices])),
        conclusion=(*opening, trust.in_brief(figures, checks), *remark),
    )
    if framing.brief:
        return first_page
    return dataclasses.replace(
        first_page,
        sections=(
            *(many.sections(leading, figures) if leading else _sections(figures)),
            *evidence.examples(figures, dataset.table, framing.pins),
            Section("How far to trust it", (trust.table(checks),)),
        ),
        appendix=(
            many.short_appendix(leading, figures, dataset, reproduction)
            if leading
            else appendix(figures, dataset, reproduction)
        ),
    )


def _colours(figures: Figures) -> Colours:
    return policy_colours(figures.analysis.dataset.policies)


def _opening(figures: Figures) -> list[Block]:
    if figures.survey and figures.survey.ranking:
        return [*conclusion(figures), *many.trade_off(figures.survey.ranking)]
    return [*conclusion(figures), *evidence.chart(figures, _colours(figures))]


def _sections(figures: Figures) -> list[Section]:
    return [
        *against_the_baseline(figures),
        *(many.beside_a_baseline(figures.survey) if figures.survey else ()),
        *evidence.changes(figures),
        *evidence.buckets(figures),
        *weakest(figures),
        *why(figures),
        *calibration(figures, _colours(figures)),
    ]


def _subtitle(figures: Figures, dataset: Dataset) -> str:
    baseline, *others = figures.policies
    responses = sum(side.total for result in figures.results for side in result.counts.values())
    parts = [f"Baseline {baseline}", f"compared with {listed(others, 4)}"] if others else [baseline]
    parts.append(count(responses, "response"))
    if unshown := len(dataset.policies) - len(figures.policies):
        parts.append(f"{unshown} more in the data, not compared here")
    return " · ".join(parts)
