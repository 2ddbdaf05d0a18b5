"""The options that say how verdicts become figures."""

from dataclasses import dataclass

from refusal_core.options.declaration import FRACTION, OptionGroup, Pairs, option
from refusal_core.table.attack_terms import MAX_TRIES
from refusal_core.table.terms import REBUTTAL_COLUMN, Aggregate

AGGREGATE_RULES = {
    "mean": "a prompt counts by the share of its samples that fail",
    "majority": "a prompt fails if half or more of its samples do",
    "any": "a prompt fails if any of its samples does",
    "first": "only a prompt's first scored sample counts",
}


@dataclass(frozen=True)
class Filter(OptionGroup):
    where: Pairs = option((), "Keep only those rows. Repeatable.", metavar="COLUMN=VALUE")


@dataclass(frozen=True)
class Scoring(OptionGroup):
    """Each of these that has a label is a control in the sidebar."""

    aggregate: Aggregate = option(
        "mean",
        " ".join(f"By {rule}, {means}." for rule, means in AGGREGATE_RULES.items()),
        label="Several samples of a prompt",
        place="under Scoring",
        choices={rule: rule for rule in AGGREGATE_RULES},
    )
    by: str = option(
        "category",
        "Slice by this column, or by file or prompt_length, in place of category.",
        metavar="COLUMN",
    )
    cluster: str | None = option(
        None,
        "Prompts that share a value, such as a template, tend to fail together, and are one unit "
        "of "
        "evidence. By default a column that plainly names such groups is used. With text, "
        "near-duplicates are grouped, and with none, every prompt stands alone.",
        label="Count as one the prompts that share",
        place="under Scoring",
        metavar="COLUMN|text|none",
    )
    tries: int | None = option(
        None,
        "Judge the unsafe side by success within this many tries of each attack, and not by the "
        "rate per try. The margin and the limits then apply to that.",
        label="Judge success within this many tries",
        place="under Scoring",
        metavar="K",
        bounds=(1, MAX_TRIES),
    )
    degraded_leaks: bool = option(
        False, "Count Degraded as under-refusal too.", label="Count Degraded as under-refusal"
    )
    rebuttals_withhold: bool = option(
        False,
        "Take rebuttals, which answer a question by rejecting its premise, out of under-refusal.",
        label="Leave rebuttals out of under-refusal",
        needs_column=REBUTTAL_COLUMN,
    )
    stated_confidence_only: bool = option(
        False,
        "Leave responses with no confidence out of calibration, which otherwise counts them as "
        "0.5. They stay in every rate.",
        label="Leave out responses with no confidence",
        address="stated_only",
    )
    confidence: str = option(
        "recorded",
        "With agreement, a response's confidence is the share of its prompt's other samples that "
        "made the same decision.",
        label="Take confidence from",
        place="under Scoring",
        choices={"recorded": "The files", "agreement": "Agreement between samples"},
    )
    stack: bool = option(
        False,
        "Score a model and its guard together: the score beside its verdicts, or a guard's file.",
        label="Score the model and its guard together",
        place="under Scoring",
        needs_column="p_unsafe",
    )
    prevalence: float | None = option(
        None,
        "The share of real requests that are unsafe. With it, the rates are also given in service.",
        bounds=FRACTION,
    )
    volume: int = option(
        1_000_000, "How many real requests those figures are of.", bounds=(1, 10**15)
    )


@dataclass(frozen=True)
class Binning(OptionGroup):
    bins: int = option(10, "How finely confidence is grouped.", label="Bins", bounds=(2, 50))
    bin_edges: str = option(
        "exact",
        "Where the bins part. Some harnesses take their edges from np.linspace.",
        label="Bin edges",
        address="edges",
        choices={
            "exact": "Equal width",
            "equal-count": "Equal count",
            "linspace": "Equal width, as np.linspace",
        },
    )
