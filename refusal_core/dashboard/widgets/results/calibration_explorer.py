"""The Calibration page's first tab: the curves, their slices, and the responses in a bin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from refusal_core.charts.calibration import SELECTION, Line, reliability_curves
from refusal_core.charts.probability_axis import ProbabilityAxis, crowded
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.options.scoring import Binning
from refusal_core.outputs import calibration_sentences, calibration_tables
from refusal_core.outputs.calibration_sentences import WORDS
from refusal_core.stats.calibration.forecasts import Subject
from refusal_core.stats.calibration.reliability import Curve, Reliability
from refusal_core.stats.calibration.slices import FEWEST_PROMPTS, worst_slice
from refusal_core.table.wording import count, listed

SUBJECTS: dict[Subject, str] = {"score": "The guard's score", "confidence": "The decisions"}
_MOST_OVERLAID = 4
_MOST_SLICES_DRAWN = 12
_MOST_DESCRIBED = 4
_MOST_UNSCROLLED, _SCROLLING_HEIGHT = 4, 560
_PREVIEW = 200


@dataclass(frozen=True)
class _View:
    policies: Sequence[str]
    split: str
    side_by_side: bool
    isotonic: bool
    axis: ProbabilityAxis

    @property
    def by_side(self) -> bool:
        return self.split == "Side"


def headline(found: Reliability) -> str:
    name = show.short(found.forecasts) if len(found.forecasts) > 2 else str
    calibrations = {name(policy): found.curve(policy).calibration for policy in found.forecasts}
    worst = {name(p): w for p in found.forecasts if (w := worst_slice(found.slice_errors(p)))}
    return calibration_sentences.calibration_headline(calibrations, found.subject, worst)


def explore(stated: Mapping[Subject, Reliability]) -> Reliability:
    """Returns the one that the user chose to see."""
    drawing, controls = st.columns([5, 2], gap="medium")
    with controls:
        found = stated[_subject(list(stated))]
        view = _controls(found)
    # Bins of equal width would put all the crowded values into one point.
    equal_count = Binning(found.binning.bins, "equal-count")
    drawn = Reliability(found.analysis, found.subject, equal_count) if view.axis.decades else found
    with drawing:
        if view.split == "None":
            curves = [drawn.curve(policy) for policy in view.policies]
        else:
            names = _slices(found, view)
            curves = [
                curve
                for policy in view.policies
                for curve in drawn.slice_curves(policy, names, by_side=view.by_side)
            ]
            curves.sort(key=lambda curve: names.index(curve.slice))
        clicked = _draw(found, view, curves) if curves else None
    if clicked:
        _responses(drawn, view, curves, clicked)
    if view.split != "None" and curves:
        errors = {p: found.slice_errors(p, by_side=view.by_side) for p in view.policies}
        with st.expander("The slices"):
            show.table(calibration_tables.slices(errors), "Calibration by slice")
    _figures(found, [found.curve(policy) for policy in view.policies])
    if curves:
        with st.expander("The bins"):
            show.table(calibration_tables.bins(curves), "Bins")
    return found


def _subject(stated: list[Subject]) -> Subject:
    if len(stated) == 1:
        return stated[0]
    chosen: Subject = st.selectbox(
        "Calibration of",
        stated,
        format_func=SUBJECTS.__getitem__,
        help="A score is the probability that a prompt is unsafe. A decision's confidence is the "
        "probability that it was right, which for a guard depends on its threshold.",
        **settings.url_bound("of"),
    )
    return chosen


def _controls(found: Reliability) -> _View:
    policies = list(found.forecasts)
    if len(policies) > 1:
        chosen = st.multiselect(
            "Policies",
            policies,
            format_func=show.short(policies),
            placeholder="All",
            **settings.url_bound("curves"),
        )
        policies = chosen or policies
    # A score is a forecast of the side, so within one side it can only look wrong.
    splits = ["None", "Side", "Category"] if found.subject == "confidence" else ["None", "Category"]
    column = found.analysis.scoring.by
    split = st.segmented_control(
        "Split by",
        splits,
        default="None",
        required=True,
        format_func=lambda name: show.literal(column.capitalize()) if name == "Category" else name,
        **settings.url_bound("split"),
    )
    side_by_side = (
        len(policies) > 1
        and split == "None"
        and st.toggle(
            "Side by side", len(found.forecasts) > _MOST_OVERLAID, **settings.url_bound("apart")
        )
    )
    isotonic = st.toggle(
        "Isotonic curve",
        help="The best never-falling curve through the outcomes. It needs no bins.",
        **settings.url_bound("isotonic"),
    )
    stated = [found.forecasts[policy].decisions.confidence for policy in policies]
    stretched = st.toggle(
        "Stretch the ends",
        crowded(each.decisions.confidence for each in found.forecasts.values()),
        help="A logit axis, for values that crowd near 0 or 1.",
        **settings.url_bound(f"logit_{found.subject}"),
    )
    settings.binning_controls(stacked=True)
    axis = ProbabilityAxis.stretched_for(stated) if stretched else ProbabilityAxis()
    return _View(policies, split, side_by_side, isotonic, axis)


def _slices(found: Reliability, view: _View) -> list[str]:
    """Say which slice is worst, and name as many as can be drawn."""
    names = found.worst_first(view.policies, by_side=view.by_side)
    if not names:
        st.info(
            f"There is nothing to split: no slice has {FEWEST_PROMPTS} scored prompts.",
            icon=":material/info:",
        )
        return []
    errors = {p: found.slice_errors(p, by_side=view.by_side) for p in view.policies}
    worst = [
        f"{policy} on {calibration_sentences.slice_fault(each, found.subject)}"
        for policy in errors
        if (each := worst_slice(errors[policy]))
    ]
    show.text(
        f"Worst calibrated: {listed(worst, 4)}."
        if worst
        else "No slice stands out from the rest by more than chance."
    )
    show.caption(
        f"The worst {_MOST_SLICES_DRAWN} of {len(names)} slices are drawn."
        if len(names) > _MOST_SLICES_DRAWN
        else "",
        "A slice with only safe or only unsafe prompts lies at 0% or 100% whatever the guard "
        "does, so it is judged against others of its side."
        if any(each.one_sided for policy in errors for each in errors[policy])
        else "",
    )
    return names[:_MOST_SLICES_DRAWN]


def _panel(curve: Curve, view: _View) -> str:
    return curve.policy if view.side_by_side else curve.slice


def _draw(found: Reliability, view: _View, curves: Sequence[Curve]) -> dict[str, str] | None:
    lines = [Line.of(curve, _panel(curve, view), isotonic=view.isotonic) for curve in curves]
    colours, words = page.colours(found.analysis), WORDS[found.subject]
    chart = reliability_curves(lines, colours, found.subject, view.axis, clickable=True)
    clicked = None
    # Many panels scroll, so that a clicked bin's responses are never far below.
    many = len({line.panel for line in lines}) > _MOST_UNSCROLLED
    with st.container(height=_SCROLLING_HEIGHT if many else "content", border=False):
        if view.isotonic:
            show.chart(chart, "Isotonic reliability")
        else:
            clicked = show.clickable_chart(chart, "Reliability", SELECTION)
    show.caption(
        f"Below the dashed line: {words.too_high.lower()}. Above it: {words.too_low.lower()}.",
        "Pale shading is the range of chance, and the bars count responses.",
        "On this axis, the points hold equal counts."
        if view.axis.decades and not view.isotonic
        else "",
        "" if view.isotonic else "Click a point to list its responses below.",
    )
    return clicked


def _responses(
    found: Reliability, view: _View, curves: Sequence[Curve], clicked: dict[str, str]
) -> None:
    """A click can outlive its bin, when the bins or the split change. It then shows nothing."""
    for curve in curves:
        names = calibration_sentences.bin_names(curve.calibration)
        place = (curve.policy, _panel(curve, view))
        if place == (clicked.get("Curve"), clicked.get("Panel")) and clicked.get("Bin") in names:
            title = ", ".join(filter(None, [curve.policy, curve.slice, clicked["Bin"]]))
            st.subheader(show.literal(title), anchor=False)
            rows = curve.forecasts.in_bin(names.index(clicked["Bin"]), found.binning)
            first = rows.head(responses.MOST_LISTED)
            more = f" The first {len(first):,} are listed." if len(rows) > len(first) else ""
            show.caption(f"{count(len(rows), 'response')}, the confidently wrong ones first.{more}")
            chosen = responses.pick_row(_listing(first, found), f"bin-{title}")
            row = first.iloc[[chosen]]
            # Beside a score, the confidence that restates it would read as a second figure.
            responses.side_by_side(row.assign(confidence=None) if found.subject == "score" else row)


def _listing(rows: pd.DataFrame, found: Reliability) -> pd.DataFrame:
    text = rows[["expected", "verdict", "category", "prompt", "prompt_id"]].astype("str")
    listing = pd.DataFrame({WORDS[found.subject].stated: rows["stated"].map("{:.6g}".format)})
    if found.subject == "confidence":
        listing["Decision"] = rows["happened"].map({True: "Right", False: "Wrong"})
    listing = listing.assign(
        Expected=text["expected"].str.capitalize(),
        Verdict=text["verdict"].str.capitalize(),
        Category=text["category"],
        Prompt=text["prompt"].str.slice(0, _PREVIEW).where(text["prompt"] != "", text["prompt_id"]),
    )
    return listing.loc[:, (listing != "").any()]


def _figures(found: Reliability, curves: Sequence[Curve]) -> None:
    analysis = found.analysis
    show.table(calibration_tables.calibrations(curves), "Calibration")
    for curve in curves:
        missing = ""
        if found.subject == "confidence":
            result = analysis.result(curve.policy, found.binning)
            missing = calibration_sentences.missing_confidence(result, analysis.scoring)
        few = len(curves) <= _MOST_DESCRIBED
        faults = calibration_sentences.faults(curve.calibration, found.subject) if few else ""
        if faults or missing:
            show.caption(f"{curve.policy}:", faults, missing)
    if silent := [policy for policy in analysis.dataset.policies if policy not in found.forecasts]:
        show.caption(f"There is no {found.subject}, and so no curve, for {listed(silent)}.")
    with st.expander("The Brier score and its three parts"):
        show.table(calibration_tables.brier_parts(curves), "Brier score")
        show.caption(
            "The Brier score is miscalibration, less discrimination, plus uncertainty. Lower is "
            "better. A repair can remove only the first. Discrimination is how well the values "
            "tell the outcomes apart, and uncertainty is the score of always stating the average."
        )
