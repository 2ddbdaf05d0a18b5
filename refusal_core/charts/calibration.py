"""Reliability curves, overlaid or in panels, each over a histogram of what was stated."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import altair as alt
import numpy as np
import pandas as pd

from refusal_core.charts.curve_key import CurveKey
from refusal_core.charts.probability_axis import ProbabilityAxis
from refusal_core.charts.theme import INK, NEUTRAL, Chart, Colours, short_labels
from refusal_core.formatting.names import WORDS, bin_fault, bin_names
from refusal_core.formatting.numbers import fine_percent
from refusal_core.stats.calibration.binned import Calibration
from refusal_core.stats.calibration.forecasts import Subject
from refusal_core.stats.calibration.isotonic import ChanceBand, IsotonicFit
from refusal_core.stats.calibration.reliability import Curve
from refusal_core.stats.calibration.repair import Repair
from refusal_core.table.codes import Floats
from refusal_core.table.confidence_sources import source_name

SELECTION = "bin"
"""A click gives the `Curve`, `Panel` and `Bin` of a point."""
_PANEL_SIZE = (255, 230)
_BARS = 20
_HISTOGRAM_FOOT, _HISTOGRAM_HEIGHT = -0.22, 0.17
_PLAIN = ProbabilityAxis()
Row = dict[str, object]


@dataclass(frozen=True, eq=False)
class Line:
    """One curve to draw. Lines that name the same panel are overlaid."""

    name: str
    calibration: Calibration
    panel: str = ""
    stated: Floats | None = None
    """In rising order, for the histogram."""
    isotonic: tuple[IsotonicFit, ChanceBand] | None = None
    """Drawn in place of the bins."""

    @classmethod
    def of(cls, curve: Curve, panel: str = "", *, isotonic: bool = False) -> "Line":
        stated = curve.forecasts.decisions.confidence
        fit = (curve.isotonic, curve.band) if isotonic else None
        return cls(curve.policy, curve.calibration, panel, stated, fit)


def reliability(calibration: Calibration, colour: str) -> Chart:
    """One policy's bins alone."""
    return reliability_curves([Line("Policy", calibration)], {"Policy": colour}, "confidence")


def repair_chart(found: Repair, colour: str) -> Chart | None:
    """With no repair recommended, the best of the maps shows how little there is to gain."""
    if not (found.before and (trials := found.trials)):
        return None
    method = found.method or min(trials, key=lambda name: trials[name].held_out.brier)
    after = f"{method.capitalize()}, " + ("held out" if found.method else "not advised")
    lines = [Line("As stated", found.before), Line(after, trials[method].held_out)]
    return reliability_curves(lines, {"As stated": NEUTRAL, after: colour}, found.subject)


def reliability_curves(
    lines: Sequence[Line],
    colours: Colours,
    subject: Subject,
    axis: ProbabilityAxis = _PLAIN,
    *,
    clickable: bool = False,
) -> Chart:
    words = WORDS[subject]
    frame = pd.DataFrame(
        [
            *(row for line in lines for row in _curve_rows(line, subject, axis)),
            *_histogram_rows(lines, axis),
            *_ideal_rows(lines, axis),
        ]
    )
    layers = _layers(frame, lines, colours, subject, axis)
    if clickable and not lines[0].isotonic:
        click = alt.selection_point(SELECTION, fields=["Curve", "Panel", "Bin"], toggle=False)
        ring = alt.when(click, empty=False).then(alt.value(2.5)).otherwise(alt.value(0))
        layers[-1] = layers[-1].add_params(click).encode(strokeWidth=ring)
    description = f"{words.observed} against {_stated(lines, subject).lower()}. ECE: " + "; ".join(
        f"{line.name} {line.calibration.ece:.3f}" for line in lines[:12]
    )
    if not lines[0].panel:
        height = 420 + _key(lines, colours).extra_height
        return alt.LayerChart(data=frame, layer=layers, height=height, description=description)
    width, height = _PANEL_SIZE
    panels = list(dict.fromkeys(line.panel for line in lines))
    header = alt.Header(
        title=None, labelFontSize=14, labelColor=INK, labelExpr=short_labels(panels, 34)
    )
    chart: Chart = (
        alt.layer(*layers, data=frame, width=width, height=height)
        .facet(
            alt.Facet("Panel:N", sort=panels, header=header),
            columns=2,
            spacing=28,
            description=description,
        )
        .resolve_axis(x="independent")
    )
    return chart


def _stated(lines: Sequence[Line], subject: Subject) -> str:
    """The axis names the source of the confidence."""
    sources = dict.fromkeys(line.calibration.source for line in lines if line.calibration.source)
    return " or ".join(map(source_name, sources)).capitalize() or WORDS[subject].stated


def _curve_rows(line: Line, subject: Subject, axis: ProbabilityAxis) -> Iterator[Row]:
    whose: Row = {"Curve": line.name, "Panel": line.panel}
    if line.isotonic:
        fit, band = line.isotonic
        for x, y in zip(axis.place(fit.stated), fit.observed, strict=True):
            yield whose | {"part": "curve", "x": x, "y": y}
        for x, low, high in zip(axis.place(band.stated), band.low, band.high, strict=True):
            yield whose | {"part": "band", "x": x, "y": low, "y2": high}
        return
    for name, found in zip(bin_names(line.calibration), line.calibration.bins, strict=True):
        x = float(axis.place(found.confidence))
        yield whose | {"part": "band", "x": x, "y": found.chance_low, "y2": found.chance_high}
        yield whose | {
            "part": "curve",
            "x": x,
            "y": found.accuracy,
            "Bin": name,
            "Responses": found.count,
            "Stated": fine_percent(found.confidence),
            "Observed": fine_percent(found.accuracy),
            "Fault": bin_fault(found, subject) or "None shown",
        }


def _ideal_rows(lines: Sequence[Line], axis: ProbabilityAxis) -> Iterator[Row]:
    """Where a calibrated policy lies: the diagonal, which a logit axis bends into an S."""
    places = np.linspace(0, 1, 41 if axis.decades else 2)
    for panel in dict.fromkeys(line.panel for line in lines):
        for x, y in zip(places, axis.value_at(places), strict=True):
            yield {"Panel": panel, "part": "ideal", "x": x, "y": y}


def _histogram_rows(lines: Sequence[Line], axis: ProbabilityAxis) -> Iterator[Row]:
    """The bars stand below the curve's zero, so that a panel is one view and can be clicked."""
    inner = axis.value_at(np.arange(1, _BARS) / _BARS)
    shares = {
        line: np.diff(np.searchsorted(stated, inner), prepend=0, append=len(stated)) / len(stated)
        for line in lines
        if (stated := line.stated) is not None
    }
    tallest = max((share.max() for share in shares.values()), default=1)
    sharing, drawn = Counter(line.panel for line in shares), Counter[str]()
    for line, share in shares.items():
        width = 0.9 / _BARS / sharing[line.panel]
        for bar in np.flatnonzero(share):
            left = (bar + 0.05) / _BARS + drawn[line.panel] * width
            height = _HISTOGRAM_HEIGHT * max(share[bar] / tallest, 0.02)
            yield {"Curve": line.name, "Panel": line.panel, "part": "bar"} | {
                "x": left,
                "x2": left + width,
                "y": _HISTOGRAM_FOOT,
                "y2": _HISTOGRAM_FOOT + height,
            }
        drawn[line.panel] += 1


def _layers(
    frame: pd.DataFrame,
    lines: Sequence[Line],
    colours: Colours,
    subject: Subject,
    axis: ProbabilityAxis,
) -> list[alt.Chart]:
    """The last holds the bins' points, if bins are drawn."""
    words = WORDS[subject]
    has_histogram = lines[0].stated is not None
    across = alt.Scale(domain=[0, 1], nice=False)
    up = alt.Scale(domain=[_HISTOGRAM_FOOT if has_histogram else 0, 1.03], nice=False)
    key = _key(lines, colours)
    needs_legend = len(key.names) > 1 and any(line.panel != line.name for line in lines)
    colour = key.colour("Curve", legend=needs_legend)
    base = alt.Chart().encode(
        alt.X("x:Q", title=_stated(lines, subject), scale=across, axis=axis.ticks()),
        alt.Y("y:Q", title=words.observed, scale=up, axis=_PLAIN.ticks()),
        colour,
    )
    band, curve, bars, ideal = (
        base.transform_filter(f"datum.part == '{part}'")
        for part in ("band", "curve", "bar", "ideal")
    )
    dashes = key.dashes("Curve") if needs_legend else {}
    has_a_point = any(len(line.isotonic[0].stated) == 1 for line in lines if line.isotonic)
    layers = [
        band.mark_area(opacity=0.16).encode(y2="y2:Q")
        if lines[0].isotonic
        else band.mark_rule(opacity=0.2, strokeWidth=9).encode(y2="y2:Q"),
        ideal.mark_line(strokeDash=[5, 4], strokeWidth=1.5).encode(color=alt.value(NEUTRAL)),
        *([bars.mark_rect(opacity=0.75).encode(x2="x2:Q", y2="y2:Q")] if has_histogram else []),
        # A policy that always states one value has a curve of one point, which a line would hide.
        curve.mark_line(strokeWidth=2, point=has_a_point).encode(**dashes),
    ]
    if lines[0].isotonic:
        return layers
    shapes = {"None shown": "circle", words.too_high: "triangle-down", words.too_low: "triangle-up"}
    faults = [fault for fault in (words.too_high, words.too_low) if (frame["Fault"] == fault).any()]
    # Below, since beside the curves' own key it would not fit a laptop's column.
    marks = alt.Legend(orient="bottom", title=None, values=faults, symbolFillColor=NEUTRAL)
    shape = alt.Shape(
        "Fault:N",
        scale=alt.Scale(domain=list(shapes), range=list(shapes.values())),
        legend=marks if faults else None,
    )
    points = curve.mark_point(filled=True, opacity=1, stroke=INK, strokeWidth=0, cursor="pointer")
    size = alt.when("datum.Fault == 'None shown'").then(alt.value(90)).otherwise(alt.value(240))
    tooltip = ["Curve:N", "Bin:N", "Responses:Q", "Stated:N", "Observed:N", "Fault:N"]
    return [*layers, points.encode(shape, size=size, tooltip=tooltip)]


def _key(lines: Sequence[Line], colours: Colours) -> CurveKey:
    return CurveKey.of((line.name for line in lines), colours, 56)
