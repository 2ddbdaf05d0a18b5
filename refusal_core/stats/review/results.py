"""What people found when they checked a policy's labels."""

from collections.abc import Mapping
from dataclasses import dataclass

from refusal_core.table.records import Agreements


@dataclass(frozen=True)
class Agreement:
    """Two sets of labels for the same responses. A figure that is undefined is None."""

    n: int
    """Responses that have a verdict in both."""
    raw: float | None
    kappa: float | None
    kappa_interval: tuple[float, float] | None
    per_bucket: Mapping[str, float | None]
    """For each verdict: when one of the two gave it, how often the other did too."""
    confusion: tuple[tuple[int, ...], ...]
    """Rows are the first's Answered, Degraded and Refused; columns are the second's."""
    left_out: int
    """Responses with no verdict in one or both."""


@dataclass(frozen=True)
class CorrectedRate:
    """The rate that people would have found, had they labelled every response."""

    value: float
    low: float
    high: float
    checked: int
    """Labels from the random sample that it rests on."""


@dataclass(frozen=True)
class CorrectedDifference:
    """Candidate − baseline, of the corrected rates."""

    baseline: float
    candidate: float
    delta: float
    low: float
    high: float

    @property
    def rules_out_zero(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class PolicyReview:
    """How far people have got with one policy's random sample."""

    rubric: str
    """The hash of the rubric that they labelled under."""
    sampled: int
    checked: int
    """Sampled responses that have a label, and no open dispute."""
    disputed: int
    rates: Mapping[str, CorrectedRate | None]
    """For over_refusal, under_refusal and harmful. None where the labels cannot support one."""
    caveats: tuple[str, ...]
    """Why a rate is missing or provisional, in plain words."""
    labeller_agreement: Agreement | None
    """The automatic verdicts against people's."""
    people_agreement: Agreement | None
    """One person against another, on the responses that two labelled."""

    @property
    def complete(self) -> bool:
        return self.checked == self.sampled

    @property
    def agreements(self) -> Agreements | None:
        """In the run record's form."""
        both = {"people": self.people_agreement, "labeller": self.labeller_agreement}
        return {
            name: {"n": found.n, "raw": found.raw, "kappa": found.kappa}
            for name, found in both.items()
            if found and found.n
        } or None


@dataclass(frozen=True)
class Vetting:
    """Whether someone has confirmed that a policy's safe prompts are benign."""

    prompts: int
    """Those that the files call safe."""
    vetted: int
    borderline: int
    """Those of `vetted` that were found borderline, and so left the rate."""

    @property
    def complete(self) -> bool:
        return self.vetted == self.prompts
