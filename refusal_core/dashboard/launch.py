"""What the command line hands to every visitor. Nothing that a visitor does can change it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from refusal_core.answers.loading import read_options
from refusal_core.dashboard.workspace import Upload
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.registry import local_labeller
from refusal_core.labellers.setup import JudgeSetup
from refusal_core.options.asked import Options
from refusal_core.options.reading import Inputs
from refusal_core.options.team import find_settings
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.study.store import Study
from refusal_core.table.memo import Memo


@dataclass(frozen=True)
class Launch:
    uploads: tuple[Upload, ...] = ()
    memo: Memo = field(default_factory=Memo)
    """The reading of those files, which each visitor starts with a copy of."""
    options: ReadOptions = field(default_factory=ReadOptions)
    labelling: Labelling = field(default_factory=Labelling)
    asked: Options = field(default_factory=Options)
    """What each window's settings start as."""
    reading_rules: tuple[str, ...] = ()
    """Those of `options` that came from the team's file."""
    judge: JudgeSetup | None = None
    study: Study | None = None
    """The one study that visitors share."""
    sheets: tuple[Source, ...] = ()
    checked_at_random: bool = False
    invited: tuple[str, ...] = ()
    """Who may log in. If nobody is named, there is no login."""

    @cached_property
    def hashes(self) -> dict[Source, str]:
        return {u.source: hashlib.sha256(u.source.data).hexdigest() for u in self.uploads}


_given: Launch | None = None


def given() -> Launch:
    """Under `streamlit run`, no command hands anything over, but the team's file still holds."""
    global _given
    if _given is None:
        inputs = Inputs.over(team := find_settings(), {})
        labelling = Labelling(local_labeller(inputs.labeller) if inputs.labeller else None)
        _given = Launch(
            options=read_options(inputs),
            labelling=labelling,
            asked=Options.over(team, {}),
            reading_rules=inputs.teams_rules,
        )
    return _given


def install(launch: Launch) -> None:
    """Called once, before the server starts."""
    global _given
    _given = launch
