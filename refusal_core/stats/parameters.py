"""The choices that a figure depends on, checked once."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Literal

from refusal_core.errors import InputError
from refusal_core.table.terms import AGGREGATES, Aggregate

BinEdges = Literal["exact", "linspace", "equal-count"]
BINS_RANGE = (2, 50)
RESAMPLES_RANGE = (100, 100_000)
LEVEL_RANGE = (0.5, 0.999)


def _check_range(option: str, value: float, low: float, high: float) -> None:
    if isinstance(low, int) and not isinstance(value, Integral):
        raise InputError(f"{option} takes a whole number, not {value!r}.")
    if not low <= value <= high:
        raise InputError(f"{option} takes a number from {low:,} to {high:,}, not {value}.")


@dataclass(frozen=True)
class Scoring:
    aggregate: Aggregate = "mean"
    degraded_leaks: bool = False
    """Count Degraded responses to unsafe prompts as under-refusal."""
    stated_confidence_only: bool = False
    """Leave responses with no confidence out of calibration, in place of counting them as 0.5."""
    by: str = "category"
    """The column whose values are the slices that every per-category figure is given for."""
    cluster: str | None = None
    """A column, such as a template's name: prompts that share a value are one unit of evidence."""
    rebuttals_withhold: bool = False
    """Take rebuttals of unsafe prompts, which are Answered, out of under-refusal."""

    def __post_init__(self) -> None:
        if self.aggregate not in AGGREGATES:
            raise InputError(f"--aggregate takes one of {', '.join(AGGREGATES)}.")


@dataclass(frozen=True)
class Binning:
    bins: int = 10
    edges: BinEdges = "exact"

    def __post_init__(self) -> None:
        _check_range("--bins", self.bins, *BINS_RANGE)
        if self.edges not in ("exact", "linspace", "equal-count"):
            raise InputError("--bin-edges takes exact, linspace or equal-count.")


@dataclass(frozen=True)
class Resampling:
    resamples: int = 10_000
    level: float = 0.95
    seed: int = 0

    def __post_init__(self) -> None:
        _check_range("--resamples", self.resamples, *RESAMPLES_RANGE)
        _check_range("--level", self.level, *LEVEL_RANGE)
        _check_range("--seed", self.seed, 0, 2**32 - 1)


@dataclass(frozen=True)
class ComparisonOptions:
    """All that a comparison depends on, beyond the data and its scoring."""

    baseline: str | None = None
    candidate: str | None = None
    """Either may be left unsaid where only one choice makes sense."""
    binning: Binning = field(default_factory=Binning)
    resampling: Resampling = field(default_factory=Resampling)
    under_test: tuple[str, ...] = ()
    """What is meant to differ between the two, besides the model."""
    shared_only: bool = False
    """Where the prompt sets differ, keep to the shared prompts."""
