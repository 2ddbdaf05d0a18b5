"""The report's section on calibration: an assistant's confidence, or a guard's score."""

from refusal_core.charts.calibration import Line, reliability_curves
from refusal_core.charts.theme import Colours
from refusal_core.options.scoring import Binning
from refusal_core.outputs import calibration_sentences, repairs
from refusal_core.reporting.document import Block, Picture, Pictures, Section, Text, note
from refusal_core.reporting.evidence import in_groups
from refusal_core.reporting.figures import Figures
from refusal_core.stats.calibration.forecasts import Subject, main_subject
from refusal_core.stats.calibration.reliability import Curve, Reliability, repair_in
from refusal_core.stats.calibration.slices import worst_slice
from refusal_core.table.wording import listed

_HEADINGS: dict[Subject, str] = {
    "confidence": "Calibration: does it know when it is right?",
    "score": "Calibration: is the guard's score a true probability?",
}


def calibration(figures: Figures, colours: Colours) -> list[Section]:
    subjects = {policy: main_subject(figures.analysis.data(policy)) for policy in figures.policies}
    sections = []
    for subject, heading in _HEADINGS.items():
        if policies := [policy for policy in subjects if subjects[policy] == subject]:
            found = Reliability(figures.analysis, subject, figures.options.part(Binning))
            if blocks := _blocks(figures, found, policies, colours):
                sections.append(Section(heading, tuple(blocks)))
    return sections


def _blocks(
    figures: Figures, found: Reliability, policies: list[str], colours: Colours
) -> list[Block]:
    curves = [found.curve(policy) for policy in policies if policy in found.forecasts]
    if not curves:
        return []
    worst = {c.policy: w for c in curves if (w := worst_slice(found.slice_errors(c.policy)))}
    calibrations = {curve.policy: curve.calibration for curve in curves}
    headline = calibration_sentences.calibration_headline(calibrations, found.subject, worst)
    # A comparison is of the decisions' confidence, which would mislead beside a guard's score.
    compared = figures.comparisons if found.subject == "confidence" else ()
    changes = map(calibration_sentences.calibration_change, compared)
    blocks: list[Block] = [Text(" ".join(filter(None, [headline, *changes])))]
    for group in in_groups(curves, 2):
        blocks.append(Pictures(tuple(_picture(curve, colours) for curve in group)))
        blocks += [Text(_details(figures, curve), curve.policy, "note") for curve in group]
    words = calibration_sentences.WORDS[found.subject]
    silent = listed(policy for policy in policies if policy not in found.forecasts)
    blocks.append(
        note(
            "ECE is the average gap between what was stated and what happened. A trustworthy "
            "policy lies on the dashed line, give or take the pale bars of chance. Below it: "
            f"{words.too_high.lower()}. Above it: {words.too_low.lower()}. The histogram shows "
            "how often each value was stated.",
            silent and f"No confidence was stated by {silent}.",
        )
    )
    return blocks


def _picture(curve: Curve, colours: Colours) -> Picture:
    subject = curve.forecasts.subject
    chart = reliability_curves([Line.of(curve)], colours, subject).properties(
        width=320, height=210, title={"text": curve.policy, "limit": 320}
    )
    words = calibration_sentences.WORDS[subject]
    shows = calibration_sentences.reliability(curve.calibration, subject)
    alternative = f"{words.observed} against {words.stated.lower()}. {shows}"
    return Picture(f"Reliability of {curve.policy}", chart, alternative, 310)


def _details(figures: Figures, curve: Curve) -> str:
    subject = curve.forecasts.subject
    said = [calibration_sentences.reliability(curve.calibration, subject)]
    if subject == "confidence":
        result = figures.evaluation[curve.policy]
        said.append(calibration_sentences.missing_confidence(result, figures.scoring))
    if curve.calibration.beyond_chance:
        said.append(
            repairs.briefly(
                repair_in(figures.analysis, curve.policy, figures.options.part(Binning))
            )
        )
    return " ".join(filter(None, said))
