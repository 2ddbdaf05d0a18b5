"""Every option of a question, as one value."""

from dataclasses import dataclass

from refusal_core.options.comparing import ComparisonOptions, GateRules, Ordering
from refusal_core.options.declaration import Declared, OptionGroup, option
from refusal_core.options.reading import Inputs
from refusal_core.options.scoring import Filter, Scoring


@dataclass(frozen=True)
class Options(Ordering, GateRules, Scoring, Filter, ComparisonOptions):
    """Each question takes some of these groups, and finds the rest at their defaults."""


@dataclass(frozen=True)
class Presenting(OptionGroup):
    """What a presenter adds to a report. None of it changes a figure."""

    title: str = option("", "By default, it names the policies.", label="Title")
    remark: str = option("", "Your own words, shown under the conclusion.", label="Remark")
    pins: tuple[str, ...] = option(
        (),
        "Show the responses to this prompt, even if it is unsafe. Repeatable.",
        flag="pin",
        metavar="PROMPT_ID",
    )
    brief: bool = option(
        False, "Only the first page: the decision, the chart, and how far to trust it."
    )


def declared_as(flag: str) -> Declared:
    every = (each for group in (Inputs, Options, Presenting) for each in group.declared().values())
    return next(each for each in every if each.flag == flag)
