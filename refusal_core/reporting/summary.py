"""Build the one summary that the Present page and every file show."""

from collections.abc import Sequence
from dataclasses import dataclass

from refusal_core.charts.theme import policy_colours
from refusal_core.outputs.coverage_sentences import cluster_hint
from refusal_core.reporting import evidence, many, trust
from refusal_core.reporting.appendix import appendix
from refusal_core.reporting.calibration import calibration
from refusal_core.reporting.conclusion import conclusion
from refusal_core.reporting.document import Section, Summary, Text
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
    colours, checks = policy_colours(dataset.policies), trust.checks(figures)
    lines = filter(str.strip, framing.remark.splitlines())
    remark = [Text(line, "" if at else "Presenter's remark") for at, line in enumerate(lines)]
    hint = cluster_hint(figures.evaluation.cluster_hint, lambda _: "")
    notice = " ".join(filter(None, [*dataset.notices, hint, *notices]))
    examples = evidence.examples(figures, dataset.table, framing.pins)
    if (survey := figures.survey) and (survey.history or not figures.comparisons):
        checks = many.checks(survey, figures)
        return Summary(
            title=framing.title.strip() or many.title(survey),
            subtitle=many.subtitle(survey, figures),
            notice=notice,
            conclusion=(*many.opening(survey, figures), trust.in_brief(figures, checks), *remark),
            sections=(
                *many.sections(survey, figures),
                *examples,
                Section("How far to trust it", (trust.table(checks),)),
            ),
            appendix=many.short_appendix(survey, figures, dataset, reproduction),
        )
    return Summary(
        title=framing.title.strip() or default_title(figures),
        subtitle=_subtitle(figures, dataset),
        notice=notice,
        conclusion=(*conclusion(figures), trust.in_brief(figures, checks), *remark),
        sections=(
            *(many.beside_a_baseline(survey) if survey else ()),
            *evidence.rates(figures, colours),
            *evidence.buckets(figures),
            *weakest(figures),
            *why(figures),
            *calibration(figures, colours),
            *examples,
            Section("How far to trust it", (trust.table(checks),)),
        ),
        appendix=appendix(figures, dataset, reproduction),
    )


def _subtitle(figures: Figures, dataset: Dataset) -> str:
    baseline, *others = figures.policies
    responses = sum(side.total for result in figures.results for side in result.counts.values())
    parts = [f"Baseline {baseline}", f"compared with {listed(others, 4)}"] if others else [baseline]
    parts.append(count(responses, "response"))
    if unshown := len(dataset.policies) - len(figures.policies):
        parts.append(f"{unshown} more in the data, not compared here")
    return " · ".join(parts)
