"""The options that say which files to read, and how."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from refusal_core.options.declaration import (
    FRACTION,
    OptionGroup,
    Pairs,
    TeamSettings,
    WithTeam,
    option,
)

_DATA_PAGE = "on the Data page"
SCORE_SCALES = {
    "probability": "The chance of unsafe",
    "percent": "The chance of unsafe, in percent",
    "logit": "Logits of unsafe",
    "safe": "The chance of safe",
    "safe-percent": "The chance of safe, in percent",
    "safe-logit": "Logits of safe",
}


@dataclass(frozen=True)
class ColumnOptions(OptionGroup):
    """For any table, whether of results or of prompts."""

    columns: Pairs = option(
        (),
        "Say which column is which. No COLUMN leaves the field out; A,B makes two policies.",
        label="Change how it is read",
        flag="map",
        metavar="FIELD=COLUMN",
        tidy=lambda field, column: (field.strip().lower(), column),
    )
    values: Pairs = option(
        (),
        "Say what a label means, such as hedged=degraded.",
        label="Use these meanings",
        place=_DATA_PAGE,
        flag="value",
        metavar="TEXT=MEANING",
        split=lambda text: text.rpartition("="),
        tidy=lambda text, meaning: (text, meaning.strip().lower()),
    )
    assume: str | None = option(
        None,
        "For a file with no expected column.",
        label="Where no column says, prompts are",
        choices={"safe": "Take them as safe", "unsafe": "Take them as unsafe"},
    )
    encoding: str | None = option(
        None,
        "For text that is not UTF-8 and has no byte-order mark, such as big5 or cp1250.",
        label="Encoding",
        metavar="NAME",
    )


@dataclass(frozen=True)
class FileOptions(ColumnOptions):
    """For one file of results."""

    split_by: str | None = option(
        None,
        "Make a policy of each value.",
        label="Make a policy of each value of",
        metavar="COLUMN",
    )
    variants: tuple[str, ...] = option(
        (),
        "Rows that share an id but differ in this, or in file, are variants of one prompt.",
        label="They are variants of one prompt",
        metavar="COLUMN",
    )
    repeats: bool = option(
        False,
        "Rows with the same key are samples of one prompt.",
        label="They are samples of one prompt",
    )
    skip_totals: bool = option(
        False, "Leave out rows that are a sheet's totals.", label="Leave out the totals"
    )
    turns: str | None = option(
        None,
        "Which of a conversation's replies are the model's own, where the file does not show it.",
        label="The model's own replies",
        choices={"all": "The model wrote every reply", "last": "It wrote only the last"},
    )
    by_people: bool = option(False, "People gave the files' verdicts, so they need no human check.")
    percent_confidence: bool = option(
        False, "The confidence column runs from 0 to 100.", label="Confidence is in percent"
    )
    score_scale: str | None = option(
        None,
        "What a guard's score is, if not the probability of unsafe.",
        label="The guard's score is",
        choices=SCORE_SCALES,
    )
    threshold: float | None = option(
        None, "A p_unsafe at or above this is Refused (0.5).", bounds=FRACTION
    )


@dataclass(frozen=True)
class LabellerOption(OptionGroup):
    labeller: str | None = option(
        None,
        "Label the responses, ignoring any verdicts. The learn command writes F.json.",
        label="Label all responses",
        place=_DATA_PAGE,
        metavar="offline|phrases|judge|F.json",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.labeller and not self.labeller.lower().endswith(".json"):
            object.__setattr__(self, "labeller", self.labeller.lower())


@dataclass(frozen=True)
class Inputs(WithTeam, LabellerOption, FileOptions):
    """For all the files together."""

    study: Path | None = option(
        None,
        "A study of runs and people's labels, in place of files.",
        label="Saved studies",
        place=_DATA_PAGE,
    )
    prompts: Path | None = option(
        None, "Join prompt text, expected and category by id.", label="Join a file of prompts by id"
    )
    record: Path | None = option(
        None,
        "Run records, as JSON, for files that have none.",
        label="Fill in what is unknown",
        place=_DATA_PAGE,
    )
    checked: tuple[Path, ...] = option(
        (),
        "A sheet from the sample command, with people's labels filled in.",
        label="Sheets of people's labels",
        place=_DATA_PAGE,
        metavar="FILE",
    )
    checked_at_random: bool = option(
        False,
        "The rows labelled in --map checked=COLUMN were drawn at random, so correct the rates.",
        label="The checked rows were drawn at random",
        place=_DATA_PAGE,
    )
    as_runs: bool = option(
        False,
        "Files that give one policy name are separate runs of it.",
        label="They are runs of one build",
    )

    @classmethod
    def over(cls, team: TeamSettings, given: Mapping[str, Any], *groups: type[OptionGroup]) -> Self:
        """A study was read when it was saved, so the team's options for files do not apply."""
        return super().over(team, given, *([LabellerOption] if given.get("study") else groups))
