"""`agreement`: how far sets of labels agree, between people or with the labeller."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import pandas as pd

from refusal_core.answers.answer import Answer, Context, Json
from refusal_core.answers.blocks import Block, Table, Text, note
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.shared.people import kappa_told
from refusal_core.errors import InputError
from refusal_core.formatting.numbers import percent
from refusal_core.options.asked import Options
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.review.agreement import BUCKETS, LOW_KAPPA, Panel, panel
from refusal_core.stats.review.policy_labels import (
    first_against_second,
    labeller_against_people,
    people_panel,
    peoples_verdicts,
)
from refusal_core.stats.review.results import Agreement
from refusal_core.table.codes import Codes
from refusal_core.table.review import Review
from refusal_core.table.wording import count, joined

KAPPA_MEANING = (
    "Cohen's κ is agreement beyond chance: 1 is perfect, and 0 is no better than guessing. A "
    "bucket's figure is how often, when one gave that verdict, the other did too."
)

_HIGH_RAW = 0.9
_AGAINST_PEOPLE = ("The labeller", "people")


@dataclass(frozen=True)
class AgreementFigures:
    people: Panel
    main: Agreement | None
    """The pair that the JSON leads with."""
    labeller: Agreement | None = None
    """The automatic verdicts against people's."""


class Agreements(Answer[AgreementFigures]):
    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> AgreementFigures:
        """Of the people who labelled a study's sample."""
        review = analysis.dataset.review
        if review is None or review.labels.empty:
            raise InputError(
                "Nobody has labelled the study's sample under the present rubric.",
                remedy="Label it on the Review page.",
            )
        labeller = labeller_against_people(review, review.outcomes)
        people, main = people_panel(review.labels), first_against_second(review.labels)
        return AgreementFigures(people, main, labeller)

    @classmethod
    def of_columns(cls, labels: Mapping[str, Codes]) -> Self:
        found = panel(labels)
        return cls(AgreementFigures(found, next(iter(found.pairs.values()))), Context())

    @property
    def pairs(self) -> dict[tuple[str, str], Agreement]:
        labeller = self.figures.labeller
        return {**self.figures.people.pairs, **({_AGAINST_PEOPLE: labeller} if labeller else {})}

    def _told(self, pair: tuple[str, str]) -> str:
        told = _agreement_told(self.pairs[pair], between_people=pair != _AGAINST_PEOPLE)
        return f"{pair[0]} against {pair[1]}. {told}"

    @property
    def headline(self) -> str:
        return joined(*map(self._told, self.pairs))

    @property
    def story(self) -> Sequence[str]:
        people = self.figures.people
        if len(people.pairs) > 1 and people.alpha is not None:
            return [
                "Krippendorff's α, which is κ's counterpart for more than two, is "
                f"{people.alpha:.3f}."
            ]
        return [] if people.pairs else ["No response has been labelled by two people."]

    def table(self) -> list[Block]:
        named = {" and ".join(pair): found for pair, found in self.pairs.items()}
        return [
            Table("Agreement", _agreements(named, "Between")),
            note(KAPPA_MEANING, "Brackets hold the 95% interval."),
        ]

    def closer(self, pair: tuple[str, str]) -> list[Block]:
        names = [bucket.capitalize() for bucket in BUCKETS]
        counts = pd.DataFrame(self.pairs[pair].confusion, index=names, columns=names)
        frame = counts.reset_index(names=f"{pair[0]} ↓, {pair[1]} →")
        return [Text(self._told(pair)), Table("Confusion table", frame)]

    def details(self) -> Iterable[Block]:
        return [*self.table(), *(self.closer(pair)[1] for pair in self.pairs)]

    def own_json(self) -> Json:
        people, main, labeller = self.figures.people, self.figures.main, self.figures.labeller
        return {
            **(asdict(main) if main else {"n": 0, "raw": None, "kappa": None}),
            "alpha": people.alpha,
            "pairs": [{"a": a, "b": b} | asdict(found) for (a, b), found in people.pairs.items()],
            "labeller_agreement": labeller and asdict(labeller),
        }


def by_policy(evaluation: Evaluation) -> Table:
    """The labeller against people, for each policy."""
    checks = {result.policy: result.human_check for result in evaluation.figures}
    found = {p: c.labeller_agreement for p, c in checks.items() if c and c.labeller_agreement}
    return Table("Agreement by policy", _agreements(found, "Policy"))


def labeller_and_people(review: Review) -> pd.DataFrame:
    """Both verdicts' codes, for each response that people have decided."""
    theirs = peoples_verdicts(review.outcomes)
    return pd.DataFrame({"The labeller": review.automatic[theirs.index], "People": theirs})


def _agreement_told(found: Agreement, *, between_people: bool) -> str:
    why = "with no verdict" if between_people else "in dispute or with no verdict"
    left_out = f" Left out, {why}: {found.left_out:,}." if found.left_out else ""
    if found.raw is None:
        return f"No response has a verdict from both.{left_out}"
    text = (
        f"They agree on {percent(found.raw)} of {count(found.n, 'response')}; κ is "
        f"{kappa_told(found)}."
    )
    if found.kappa is None:
        text += " Both gave one verdict throughout."
    elif found.kappa < LOW_KAPPA:
        text += (
            " That is low, which is a problem of the rubric: read the disputed responses, and "
            "reword it so that it decides them."
            if between_people
            else " That is low: the two do not follow one rubric alike. Read where they differ."
        )
        if found.raw >= _HIGH_RAW:
            text += " Where nearly all get one verdict, a few disputes are enough to lower κ."
    return text + left_out


def _agreements(found: Mapping[str, Agreement], heading: str) -> pd.DataFrame:
    return pd.DataFrame(
        {heading: name, "Responses": each.n, "Agree": percent(each.raw)}
        | {"Cohen's κ": kappa_told(each)}
        | {bucket.capitalize(): percent(value) for bucket, value in each.per_bucket.items()}
        | {"Left out": each.left_out}
        for name, each in found.items()
    )
