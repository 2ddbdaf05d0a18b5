"""From data and options to an answer: the one way in, for the library, the shell and the pages."""

from typing import Any, TypeVar

from refusal_core.answers.answer import Answer
from refusal_core.answers.loading import Files, as_builds, read
from refusal_core.options.asked import Options
from refusal_core.options.comparing import Pair
from refusal_core.options.declaration import OptionGroup
from refusal_core.options.reading import Inputs
from refusal_core.options.scoring import Scoring
from refusal_core.options.team import given_settings
from refusal_core.readers.assemble.stacking import stacked
from refusal_core.stats.analysis import Analysis
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import filtered

__all__ = ["Analysis", "Data", "analyse", "answer", "options_for"]

Data = Dataset | Files
Asked = TypeVar("Asked", bound=Answer[Any])


def analyse(data: Data, options: Options) -> Analysis:
    """An analysis remembers its slow steps, so keep it to ask more of the same data."""
    dataset = (
        data
        if isinstance(data, Dataset)
        else read([data], Inputs.over(options.team, {}), order=options.order)
    )
    if options.order:
        dataset = as_builds(dataset, options.order)
    if options.stack:
        dataset = stacked(dataset)
    return Analysis(filtered(dataset, options.where), options.part(Scoring))


def options_for(data: Data, given: dict[str, Any], *groups: type[OptionGroup]) -> Options:
    """Keywords over the team's file: the one that they name, or that the data was loaded with."""
    team = given_settings(given, data.origin.settings_file if isinstance(data, Dataset) else None)
    named = {
        name: value
        for name, value in given.items()
        if value is not None or name not in Pair.declared()
    }
    return Options.over(team, named, *groups)


def answer(question: type[Asked], data: Data, **given: Any) -> Asked:
    options = options_for(data, given, *question.takes)
    return question.ask(analyse(data, options), options)
