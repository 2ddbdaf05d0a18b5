"""One file in the dashboard, and what its user has said about it."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from refusal_core.labellers.labelling import Labelling
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.table.records import RunRecord

IN_STUDY = "study"
"""In place of an upload's id, for a policy that is saved."""


class PolicyId(NamedTuple):
    """Names a policy through renames, and through the replacement of its file."""

    upload: str
    name: str
    """The file's own name for it."""


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(frozen=True)
class Upload:
    source: Source
    options: ReadOptions = field(default_factory=ReadOptions)
    labelling: Labelling = field(default_factory=Labelling)
    names: Mapping[str, str | None] = field(default_factory=dict)
    """The user's name for each policy of the file; None for one that they removed."""
    described: Mapping[str, RunRecord] = field(default_factory=dict)
    """What the user filled in of each record, by the file's own name for the policy."""
    is_run: bool = False
    """The user said that it and the others of its policy's name are runs of one build."""
    kept_beside: bool = False
    """The user kept it beside a file of its name, so its policies are numbered apart."""
    replaced: Source | None = None
    """The file of the same name whose place it took."""
    id: str = field(default_factory=new_id)

    @property
    def name(self) -> str:
        return PurePath(self.source.name).name
