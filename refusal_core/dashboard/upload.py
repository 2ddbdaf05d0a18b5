"""A file that a visitor gave, with what they said of it, and how much of that a newer one keeps."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from refusal_core.errors import InputError
from refusal_core.labellers.labelling import Labelling
from refusal_core.readers.assemble.parsing import raw_table
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.table.records import RunRecord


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
    replaced: "Upload | None" = None
    """The file of the same name whose place it took."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    @property
    def name(self) -> str:
        return PurePath(self.source.name).name

    @property
    def sources(self) -> set[Source]:
        own = {source for source in (self.source, self.options.prompts) if source}
        return own | self.replaced.sources if self.replaced else own

    def succeeded_by(self, new: "Upload") -> "Upload":
        """Whoever uploads a file wants to see it, so policies that were removed come back."""
        shown = replace(self, names={own: name for own, name in self.names.items() if name})
        if new.source.data == self.source.data:
            return shown
        earlier = replace(self, replaced=None)
        return replace(shown, source=new.source, options=self._answers_for(new), replaced=earlier)

    def before_replacement(self) -> "Upload":
        if not (earlier := self.replaced):
            return self
        return replace(self, source=earlier.source, options=earlier.options, replaced=None)

    def _answers_for(self, new: "Upload") -> ReadOptions:
        """An answer that stood in for a missing column lapses if the file gains any column."""
        unanswered = replace(
            self.options,
            assume=new.options.assume,
            repeats=new.options.repeats,
            columns=tuple(pair for pair in self.options.columns if pair != ("expected", "")),
        )
        if unanswered == self.options:
            return self.options
        try:
            had, has = (set(raw_table(u.source, self.options).frame) for u in (self, new))
        except InputError:
            return unanswered
        return self.options if has <= had else unanswered
