"""Whether one kind of stated probability can be trusted: for the Calibration page and reports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Any, Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Context
from refusal_core.answers.blocks import Block, Picture, Pictures, Table, Text, in_groups, note
from refusal_core.answers.calibrate import repair_in_brief
from refusal_core.answers.reliability.sentences import (
    bins_off,
    calibration_change,
    calibration_headline,
    missing_confidence,
    reliability_told,
    slice_fault,
)
from refusal_core.answers.reliability.tables import (
    bins_table,
    brier_table,
    calibrations_table,
    slices_table,
)
from refusal_core.formatting.names import WORDS, bin_names
from refusal_core.formatting.plain_text import short_names
from refusal_core.options.asked import Options
from refusal_core.options.scoring import Binning
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.forecasts import Subject, main_subject
from refusal_core.stats.calibration.reliability import (
    Curve,
    curve_in,
    forecasts_in,
    repair_in,
    slice_curve_in,
    slice_errors_in,
)
from refusal_core.stats.calibration.slices import FEWEST_PROMPTS, SliceError, worst_slice
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.table.codes import Floats
from refusal_core.table.confidence_sources import AGREEMENT, SCORE, STATED, source_name
from refusal_core.table.wording import joined, listed

SUBJECTS: dict[Any, str] = {"score": "The guard's score", "confidence": "The decisions"}
_MOST_SLICES_DRAWN, _MOST_DESCRIBED, _PREVIEW = 12, 4, 200
_OF_AGREEMENT = (
    " Consistency is the share of a prompt's other samples that made the same decision. It is no "
    "belief of the model's: one that is always wrong in the same way is fully consistent."
)


@dataclass(frozen=True)
class Drawing:
    """Which curves to draw, and how."""

    policies: Sequence[str]
    split: str = "None"
    """Or "Side", or "Category"."""
    side_by_side: bool = False
    isotonic: bool = False
    stretched: bool = False

    def panel(self, curve: Curve) -> str:
        return curve.policy if self.side_by_side else curve.slice


@dataclass(frozen=True)
class Reliability:
    analysis: Analysis
    options: Options
    subject: Subject
    source: str | None = None
    """Keeps to the policies whose confidence came from there."""

    @classmethod
    def stated(cls, analysis: Analysis, options: Options) -> dict[str, Self]:
        """For each kind of probability that some policy states."""
        return {s: cls(analysis, options, s) for s in SUBJECTS if forecasts_in(analysis, s)}

    def by_source(self) -> list[Self]:
        """One for each source of confidence, so that no chart or headline sets two side by side."""
        forecasts = forecasts_in(self.analysis, self.subject).values()
        return [replace(self, source=each) for each in dict.fromkeys(f.source for f in forecasts)]

    @property
    def name(self) -> str:
        if self.source in (None, "", SCORE):
            return SUBJECTS[self.subject]
        return source_name(self.source or STATED).capitalize()

    @property
    def policies(self) -> list[str]:
        found = forecasts_in(self.analysis, self.subject)
        return [policy for policy, each in found.items() if self.source in (None, each.source)]

    @property
    def own_policies(self) -> list[str]:
        """Those whose main probability this is: a guard's is its score."""
        return [p for p in self.policies if main_subject(self.analysis.data(p)) == self.subject]

    def curve(self, policy: str) -> Curve:
        return curve_in(self.analysis, self.subject, self.options.part(Binning), policy)

    def _errors(self, drawing: Drawing) -> dict[str, tuple[SliceError, ...]]:
        """With the default bins, so that no slider can make a slice stand out."""
        shared = self.analysis, self.subject, Binning()
        return {p: slice_errors_in(*shared, p, drawing.split == "Side") for p in drawing.policies}

    def _worst(self, drawing: Drawing) -> dict[str, SliceError]:
        """The slice that stands out, for each policy that has one."""
        return {p: w for p, found in self._errors(drawing).items() if (w := worst_slice(found))}

    def headline(self, policies: Sequence[str]) -> str:
        name = short_names(policies) if len(policies) > 2 else {p: p for p in policies}
        calibrations = {name[policy]: self.curve(policy).calibration for policy in policies}
        worst = {name[p]: found for p, found in self._worst(Drawing(policies)).items()}
        return calibration_headline(calibrations, self.subject, worst)

    @property
    def is_crowded(self) -> bool:
        """Whether the values gather near 0 or 1."""
        return draw.probability_axis.crowded(self._stated(self.policies))

    def _stated(self, policies: Iterable[str]) -> list[Floats]:
        return [forecasts_in(self.analysis, self.subject)[p].decisions.confidence for p in policies]

    def _binning(self, drawing: Drawing) -> Binning:
        """On a stretched axis, bins of equal width would put the crowded values into one point."""
        return Binning(
            self.options.bins, "equal-count" if drawing.stretched else self.options.bin_edges
        )

    def _worst_first(self, drawing: Drawing) -> list[str]:
        """The slices that are large enough to judge in any of the policies."""
        errors = chain(*self._errors(drawing).values())
        return list(dict.fromkeys(each.name for each in sorted(errors, key=SliceError.rank)))

    def curves(self, drawing: Drawing) -> list[Curve]:
        shared = self.analysis, self.subject, self._binning(drawing)
        if drawing.split == "None":
            return [curve_in(*shared, policy) for policy in drawing.policies]
        places = product(self._worst_first(drawing)[:_MOST_SLICES_DRAWN], drawing.policies)
        found = (slice_curve_in(*shared, p, drawing.split == "Side", name) for name, p in places)
        return [curve for curve in found if curve]

    def worst_slices(self, drawing: Drawing) -> list[Block]:
        if not (names := self._worst_first(drawing)):
            return [
                Text(f"There is nothing to split: no slice has {FEWEST_PROMPTS} scored prompts.")
            ]
        worst = self._worst(drawing)
        faults = listed((f"{p} on {slice_fault(worst[p], self.subject)}" for p in worst), 4)
        said, notes = "No slice stands out from the rest by more than chance.", []
        if len(names) > _MOST_SLICES_DRAWN:
            notes.append(f"The worst {_MOST_SLICES_DRAWN} of {len(names)} slices are drawn.")
        if any(each.one_sided for each in chain(*self._errors(drawing).values())):
            notes.append(
                "A slice with only safe or only unsafe prompts lies at 0% or 100% whatever the "
                "guard does, so it is judged against others of its side."
            )
        return [Text(f"Worst calibrated: {faults}." if worst else said), note(*notes)]

    def chart(self, drawing: Drawing, *, clickable: bool = False) -> draw.Chart:
        axis = draw.probability_axis.ProbabilityAxis()
        if drawing.stretched:
            axis = axis.stretched_for(self._stated(drawing.policies))
        lines = [
            draw.calibration.Line.of(c, drawing.panel(c), isotonic=drawing.isotonic)
            for c in self.curves(drawing)
        ]
        colours = Context.of(self.analysis, self.options).colours
        return draw.calibration.reliability_curves(
            lines, colours, self.subject, axis, clickable=clickable
        )

    @property
    def chart_key(self) -> str:
        words = WORDS[self.subject]
        return (
            f"Below the dashed line: {words.too_high.lower()}. Above it: {words.too_low.lower()}. "
            "Pale shading is the range of chance, and the bars count responses."
        ) + (_OF_AGREEMENT if self.source == AGREEMENT else "")

    def in_bin(
        self, drawing: Drawing, clicked: Mapping[str, str]
    ) -> tuple[str, pd.DataFrame] | None:
        """A clicked bin's name and responses. A click can outlive its bin, when the bins change."""
        for curve in self.curves(drawing):
            names, place = bin_names(curve.calibration), (curve.policy, drawing.panel(curve))
            if (
                place == (clicked.get("Curve"), clicked.get("Panel"))
                and clicked.get("Bin") in names
            ):
                title = ", ".join(filter(None, [curve.policy, curve.slice, clicked["Bin"]]))
                return title, curve.forecasts.in_bin(
                    names.index(clicked["Bin"]), self._binning(drawing)
                )
        return None

    def listing(self, rows: pd.DataFrame) -> pd.DataFrame:
        text = rows[["expected", "verdict", "category", "prompt", "prompt_id"]].astype("str")
        stated = "Consistency" if self.source == AGREEMENT else WORDS[self.subject].stated
        listing = pd.DataFrame({stated: rows["stated"].map("{:.6g}".format)})
        if self.subject == "confidence":
            listing["Decision"] = rows["happened"].map({True: "Right", False: "Wrong"})
        listing = listing.assign(
            Expected=text["expected"].str.capitalize(),
            Verdict=text["verdict"].str.capitalize(),
            Category=text["category"],
            Prompt=text["prompt"]
            .str.slice(0, _PREVIEW)
            .where(text["prompt"] != "", text["prompt_id"]),
        )
        return listing.loc[:, (listing != "").any()]

    def _missing(self, policy: str) -> str:
        result = self.analysis.result(policy, self.options.part(Binning))
        return missing_confidence(result, self.options) if self.subject == "confidence" else ""

    def figures(self, policies: Sequence[str]) -> Iterator[Block]:
        curves = list(map(self.curve, policies))
        yield Table("Calibration", calibrations_table(curves))
        for curve in curves:
            off = (
                bins_off(curve.calibration, self.subject) if len(curves) <= _MOST_DESCRIBED else ""
            )
            yield Text(joined(off, self._missing(curve.policy)), curve.policy, "note")
        stating = forecasts_in(self.analysis, self.subject)
        if silent := listed(p for p in self.analysis.dataset.policies if p not in stating):
            yield note(f"There is no {self.subject}, and so no curve, for {silent}.")

    def more(self, drawing: Drawing) -> dict[str, list[Block]]:
        """Further tables, by their headings."""
        brier = note(
            "The Brier score is miscalibration, less discrimination, plus uncertainty. Lower is "
            "better. A repair can remove only the first. Discrimination is how well the values "
            "tell the outcomes apart, and uncertainty is the score of always stating the average."
        )
        errors = {} if drawing.split == "None" else self._errors(drawing)
        curves = list(map(self.curve, drawing.policies))
        return {
            "The slices": [Table("Calibration by slice", slices_table(errors))],
            "The Brier score and its three parts": [
                Table("Brier score", brier_table(curves)),
                brier,
            ],
            "The bins": [Table("Bins", bins_table(self.curves(drawing)))],
        }

    def for_a_report(
        self, policies: Sequence[str], pairs: Sequence[PairFigures]
    ) -> Iterator[Block]:
        if self.source is None:
            for each in self.by_source():
                theirs = [pair for pair in pairs if pair.candidate.policy in each.policies]
                yield from each.for_a_report(policies, theirs)
            return
        if not (own := [policy for policy in policies if policy in self.own_policies]):
            return
        # A comparison is of the decisions' confidence, which would mislead beside a guard's score.
        changes = map(calibration_change, pairs if self.subject == "confidence" else ())
        yield Text(joined(self.headline(own), *changes))
        for group in in_groups(own, 2):
            yield Pictures(tuple(map(self._picture, group)))
            yield from (Text(self._details(policy), policy, "note") for policy in group)
        silent = listed(p for p in policies if not self.analysis.data(p).decisions)
        yield note(
            "ECE is the average gap between what was stated and what happened.",
            self.chart_key,
            silent and f"No confidence was stated by {silent}.",
        )

    def _picture(self, policy: str) -> Picture:
        title, words = {"text": policy, "limit": 320}, WORDS[self.subject]
        chart = self.chart(Drawing([policy])).properties(width=320, height=210, title=title)
        shows = reliability_told(self.curve(policy).calibration, self.subject)
        alternative = f"{words.observed} against {self.name.lower()}. {shows}"
        return Picture(f"Reliability of {policy}", chart, alternative, 310)

    def _details(self, policy: str) -> str:
        found, repair = self.curve(policy).calibration, ""
        if found.beyond_chance:
            repair = repair_in_brief(repair_in(self.analysis, policy, self.options.part(Binning)))
        return joined(reliability_told(found, self.subject), self._missing(policy), repair)
