"""Every option of a question, as one value."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from refusal_core.options.comparing import ComparisonOptions, GateRules, Ordering, Pair
from refusal_core.options.declaration import Declared, OptionGroup, WithTeam, option
from refusal_core.options.reading import Inputs
from refusal_core.options.scoring import Filter, Scoring


@dataclass(frozen=True)
class Options(WithTeam, Ordering, GateRules, Scoring, Filter, ComparisonOptions):
    """Each question takes some of these groups, and finds the rest at their defaults."""

    def fitted_to(self, policies: Collection[str]) -> Self:
        """The team's baseline and candidate are for data that has them."""
        absent = (role for role in Pair.declared() if getattr(self, role) not in policies)
        return self.without(filter(self.is_teams, absent))

    def without(self, names: Iterable[str]) -> Self:
        unset: dict[str, Any] = dict.fromkeys(names)
        return replace(self, **unset)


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


def declared_as(flag: str) -> Declared | None:
    """None for an option that only one command has, such as those of `run`."""
    every = (each for group in (Inputs, Options, Presenting) for each in group.declared().values())
    return next((each for each in every if each.flag == flag), None)
