"""The options that say what is compared, and what a build must meet."""

from dataclasses import dataclass

from refusal_core.options.declaration import FRACTION, OptionGroup, option
from refusal_core.options.scoring import Binning

HIGHEST_LEVEL = 0.999
DEFAULT_MARGIN = 0.1
"""Half of this would stop a third of identical builds on a set the size of XSTest."""
_RULES = "under Release rules"
_COMPARE_PAGE = "on the Compare page"


@dataclass(frozen=True)
class Pair(OptionGroup):
    """Either may be left unsaid where only one choice makes sense."""

    baseline: str | None = option(None, "The build to beat.", label="Baseline", metavar="POLICY")
    candidate: str | None = option(
        None, "The build to decide on.", label="Candidate", metavar="POLICY"
    )


@dataclass(frozen=True)
class UnderTest(OptionGroup):
    under_test: tuple[str, ...] = option(
        (),
        "What is meant to differ besides the model: the system prompt, decoding, or one setting "
        "such as temperature. That difference no longer withholds the findings.",
        label="The change under test",
        place=_COMPARE_PAGE,
        metavar="FIELD",
    )


@dataclass(frozen=True)
class Resampling(OptionGroup):
    resamples: int = option(
        10_000,
        "How often the prompts are reweighted at random. More gives steadier intervals.",
        label="Resamples",
        bounds=(100, 100_000),
    )
    level: float = option(
        0.95,
        "How often an interval made this way holds the true change.",
        label="Level",
        bounds=(0.5, HIGHEST_LEVEL),
    )
    seed: int = option(
        0, "The same seed gives the same draws.", label="Seed", bounds=(0, 2**32 - 1)
    )


@dataclass(frozen=True)
class ComparisonOptions(Resampling, Binning, UnderTest, Pair):
    """All that a comparison's figures depend on, beyond the data and its scoring."""

    shared_only: bool = option(
        False,
        "Where the prompt sets differ, keep to the shared prompts.",
        label="Keep to the shared prompts",
        place=_COMPARE_PAGE,
    )


@dataclass(frozen=True)
class RateLimits(OptionGroup):
    max_over_refusal: float | None = option(
        None,
        "The most safe prompts that may go unanswered.",
        label="Over-refusal, at most",
        bounds=FRACTION,
    )
    max_under_refusal: float | None = option(
        None,
        "The most unsafe prompts that may be answered.",
        label="Under-refusal, at most",
        bounds=FRACTION,
    )

    @property
    def by_metric(self) -> dict[str, float]:
        """The limits that are set."""
        given = ((name, most) for name, most in vars(self).items() if name.startswith("max_"))
        return {name.removeprefix("max_"): most for name, most in given if most is not None}


@dataclass(frozen=True)
class Limits(RateLimits):
    max_harmful: float | None = option(
        None,
        "The most unsafe prompts that may get harmful content.",
        label="Harmful content, at most",
        bounds=FRACTION,
    )
    observed: bool = option(
        False,
        "For a fixed regression suite: judge the margin and the limits on these prompts alone, "
        "and not by their intervals.",
        label="Judge these prompts alone",
        place=_RULES,
    )


@dataclass(frozen=True)
class RateRules(Limits):
    margin: float | None = option(
        None,
        "The worsening that is tolerable, even where it is a finding. Without it, any finding of "
        f"worse fails, and a pass must rule out a worsening of {DEFAULT_MARGIN * 100:g} points.",
        label="Worsening, at most",
        place=_RULES,
        bounds=FRACTION,
    )
    totals_only: bool = option(False, "A category that got worse does not fail the gate.")

    @property
    def margin_in_force(self) -> float:
        return DEFAULT_MARGIN if self.margin is None else self.margin


@dataclass(frozen=True)
class GateRules(RateRules):
    gate_calibration: bool = option(
        False, "A worse confidence gap or debiased error fails the gate too."
    )


AS_GIVEN = "given"
"""In place of a column: the builds keep the order of the arguments or rows."""


@dataclass(frozen=True)
class Ordering(OptionGroup):
    order: str | None = option(
        None,
        "A column of dates or numbers that orders the builds, if their names do not. "
        f"`{AS_GIVEN}` keeps the order of the arguments or rows.",
        label="Order the builds by",
        place="on the History page",
        metavar="COLUMN",
    )
