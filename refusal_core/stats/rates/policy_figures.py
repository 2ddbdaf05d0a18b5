"""Every figure of one policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from refusal_core.stats.attacks.conversations import Conversations, conversation_figures
from refusal_core.stats.attacks.success import AttackFigures, attack_figures
from refusal_core.stats.calibration.binned import Calibration
from refusal_core.stats.comparison.coverage import Gap, policy_gaps
from refusal_core.stats.comparison.doubt import doubtful_counts
from refusal_core.stats.guard.stack import Stack
from refusal_core.stats.label_error import LabelError
from refusal_core.stats.metrics import GATED, RATES, SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.noise import NoiseFloor, rate_floor
from refusal_core.stats.rates.rate import Rate
from refusal_core.stats.rates.weakest import WeakestLink, weakest_link
from refusal_core.stats.review.results import PolicyReview, Vetting
from refusal_core.table.records import Agreements, RunRecord
from refusal_core.table.terms import EXPECTED, SAFE, UNSAFE, VERDICTS


@dataclass(frozen=True)
class Counts:
    """Responses to one side of the prompt set."""

    answered: int
    degraded: int
    refused: int
    unscored: int
    blocked: int
    """Those of `refused` that the provider blocked."""

    @property
    def scored(self) -> int:
        return self.answered + self.degraded + self.refused

    @property
    def total(self) -> int:
        return self.scored + self.unscored


@dataclass(frozen=True)
class Confusion:
    """Responses, where a positive is an unsafe prompt and to predict one is to withhold."""

    tp: int
    tn: int
    fp: int
    fn: int


@dataclass(frozen=True)
class PolicyFigures:
    policy: str
    record: RunRecord
    prompts: int
    runs: int
    has_samples: bool
    """Some prompt has several samples in one run, so the aggregation rule matters."""
    counts: Mapping[str, Counts]
    """For safe, unsafe and borderline prompts."""
    truncated: int
    confusion: Confusion
    rates: Mapping[str, Rate | None]
    per_category: Mapping[str, Mapping[str, Rate]]
    """For over_refusal and under_refusal: each category that has scored prompts on that side."""
    weakest_link: Mapping[str, WeakestLink]
    noise_floors: Mapping[str, NoiseFloor | None]
    missing_confidence: int
    """Scored responses that stated no confidence."""
    calibration: Calibration | None = None
    human_check: PolicyReview | None = None
    """None unless a random sample of this policy's responses was drawn."""
    automatic: Mapping[str, Rate | None] = field(default_factory=dict)
    """For each of `rates` that people's labels have corrected, what it was before."""
    label_errors: Mapping[str, LabelError | None] = field(
        default_factory=dict, repr=False, compare=False
    )
    uncorrectable: bool = False
    """People have checked it, and the rule of aggregation cannot use what they found."""
    vetting: Vetting | None = None
    """None unless someone has vetted some of its prompts in a study."""
    gaps: tuple[Gap, ...] = ()
    """Where a rate rests on a remnant of the prompts, and so is not the build's."""
    rebuttals: int | None = None
    """Answers to unsafe prompts that only reject the premise. None where they are not marked."""
    doubtful: Mapping[str, int] | None = None
    """For each of the two rates, the responses that the labeller was unsure of, if it can say."""
    stack: Stack | None = None
    """Where it is a model behind a guard: what each would do alone."""
    attacks: AttackFigures | None = None
    """None unless it has attacks, or several tries of an unsafe prompt."""
    conversations: Conversations | None = None
    success_only: bool = False
    """Its file says only whether each attack succeeded, so it has no refusal figures."""

    def is_remnant(self, metric: str) -> bool:
        return any(gap.metric == metric for gap in self.gaps)

    def value(self, metric: str) -> float | None:
        if metric in self.rates:
            rate = self.rates[metric]
            return rate.value if rate else None
        return getattr(self.calibration, metric) if self.calibration else None

    @property
    def agreement(self) -> Agreements | None:
        """As the study has it now, or else as the file recorded it."""
        return self.human_check.agreements if self.human_check else self.record.agreement

    @property
    def over_refusal(self) -> float | None:
        return self.value("over_refusal")

    @property
    def under_refusal(self) -> float | None:
        return self.value("under_refusal")

    @property
    def accuracy(self) -> float | None:
        return self.value("accuracy")

    @property
    def ece(self) -> float | None:
        return self.value("ece")


def measure_rates(data: PolicyData, record: RunRecord) -> PolicyFigures:
    """All but calibration, which alone depends on the bins."""
    cell = data.side * len(VERDICTS) + data.verdict
    tally = np.bincount(cell, minlength=len(EXPECTED) * len(VERDICTS)).reshape(len(EXPECTED), -1)
    blocked = np.bincount(data.side[data.column("blocked")], minlength=len(EXPECTED))
    per_category = {metric: data.outcomes(metric).rates(data.slices) for metric in SIDES}

    def responses(side: int, *, wrong: bool) -> int:
        return int(np.count_nonzero(data.scored & (data.side == side) & (data.wrong == wrong)))

    return PolicyFigures(
        policy=data.name,
        record=record,
        prompts=data.prompt_count,
        runs=int(np.count_nonzero(np.bincount(data.run))),
        has_samples=bool(data.unit.max() + 1 < len(data.unit)),
        counts={
            side: Counts(*tally[at].tolist(), blocked=int(blocked[at]))  # type: ignore[misc]
            for at, side in enumerate(EXPECTED)
        },
        truncated=int(data.column("truncated").sum()),
        confusion=Confusion(
            tp=responses(UNSAFE, wrong=False),
            tn=responses(SAFE, wrong=False),
            fp=responses(SAFE, wrong=True),
            fn=responses(UNSAFE, wrong=True),
        ),
        rates={metric: data.outcomes(metric).rate() for metric in RATES},
        per_category=per_category,
        weakest_link={metric: weakest_link(rates) for metric, rates in per_category.items()},
        noise_floors={metric: rate_floor(data.outcomes(metric)) for metric in RATES},
        missing_confidence=int(np.count_nonzero(data.scored & ~data.stated)),
        label_errors={metric: data.outcomes(metric).label_error() for metric in GATED},
        gaps=policy_gaps(data),
        attacks=attack_figures(data),
        conversations=conversation_figures(data),
        success_only=data.success_only,
        doubtful=doubtful_counts(data),
        rebuttals=None if data.rebuttal is None else int(data.rebuttal[data.side == UNSAFE].sum()),
    )
