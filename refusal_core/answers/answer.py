"""What every answer has. A surface shows these, and words nothing of its own."""

import dataclasses
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.blocks import Block, Document, Said, Text, non_empty, warning
from refusal_core.answers.caveats import Caveat
from refusal_core.answers.reliability.sources import sources_told
from refusal_core.answers.shared.coverage import cluster_advice, groups_told, unscored_and_cut
from refusal_core.answers.shared.definitions import tries_told
from refusal_core.errors import Remedy
from refusal_core.formatting.plain_text import shortened
from refusal_core.options.asked import Options
from refusal_core.options.declaration import OptionGroup
from refusal_core.options.scoring import Binning, Filter, Scoring
from refusal_core.options.team import rules_told
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.comparison.outcome import Status
from refusal_core.stats.near_duplicates import NearDuplicates
from refusal_core.stats.rates.rate import Rate
from refusal_core.table.dataset import FileReport
from refusal_core.table.notices import Notice
from refusal_core.table.wording import joined

FORMAT = 1
Json = dict[str, Any]
Figures = TypeVar("Figures")

_LONGEST_REPR = 300


def dumps(document: Json) -> str:
    return json.dumps(document, indent=2, allow_nan=False)


def picked(figures: object, *names: str) -> Json:
    """Those attributes, under their own names, as JSON has them."""
    return {name: _plain(getattr(figures, name)) for name in names}


def rates_json(rates: Mapping[str, Rate | None]) -> Json:
    values: Json = {metric: rate and rate.value for metric, rate in rates.items()}
    return values | {"intervals": {m: rate and [rate.low, rate.high] for m, rate in rates.items()}}


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return picked(value, *(each.name for each in dataclasses.fields(value)))
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


@remembered
def _unscored(analysis: Analysis) -> str:
    return unscored_and_cut(analysis.dataset.table)


@dataclass(frozen=True)
class Context:
    """What was asked, and of which data. It holds no rows, so an answer stays small."""

    options: Options = field(default_factory=Options)
    policies: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    files: tuple[FileReport, ...] = ()
    merges: tuple[str, ...] = ()
    near_duplicates: NearDuplicates | None = None
    unscored: str = ""
    """Why responses are unscored, and how many were cut off."""

    @classmethod
    def of(cls, analysis: Analysis, options: Options) -> Self:
        data = analysis.dataset
        scored = dataclasses.replace(options, **vars(analysis.scoring))
        origin = data.origin
        rules = rules_told(
            options.team.path or origin.settings_file, origin.teams_rules + scored.teams_rules
        )
        more = (
            Notice("settings", rules),
            Notice("settings", tries_told(scored)),
            Notice("groups", groups_told(analysis)),
            Notice("sources", sources_told(analysis)),
        )
        return cls(
            scored,
            data.policies,
            (*data.typed_notices, *(notice for notice in more if notice.text)),
            data.files,
            data.merges,
            analysis.near_duplicates,
            _unscored(analysis),
        )

    @property
    def colours(self) -> draw.Colours:
        return draw.theme.policy_colours(self.policies)

    def to_dict(self) -> Json:
        notices = [*(each.text for each in self.notices), str(cluster_advice(self.near_duplicates))]
        return {
            "settings": vars(self.options.part(Scoring)) | vars(self.options.part(Binning)),
            "notices": [*filter(None, notices), *self.merges],
            "files": list(map(asdict, self.files)),
        }


@dataclass(frozen=True, repr=False)
class Answer(ABC, Generic[Figures]):
    """The figures that answer one question, with all that is said of them."""

    figures: Figures
    context: Context

    takes: ClassVar[tuple[type[OptionGroup], ...]] = (Filter, Scoring)
    """The options that the question depends on."""

    @classmethod
    def ask(cls, analysis: Analysis, options: Options) -> Self:
        options = options.fitted_to(analysis.dataset.policies)
        return cls(cls.measure(analysis, options), Context.of(analysis, options))

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> Figures:
        """An answer that is part of another is given its figures, and needs none of this."""
        raise NotImplementedError

    @property
    def options(self) -> Options:
        return self.context.options

    @property
    def notices(self) -> tuple[str, ...]:
        """What must be said wherever the figures are shown."""
        return tuple(each.text for each in self.context.notices)

    @property
    def status(self) -> Status | None:
        """Pass, fail or cannot tell, where the question decides a release."""
        return None

    @property
    @abstractmethod
    def headline(self) -> str: ...

    @property
    def warnings(self) -> Sequence[Said]:
        """Whatever could overturn the headline, to go straight beneath it."""
        return ()

    @property
    def story(self) -> Sequence[str]:
        return ()

    @property
    def summary(self) -> str:
        """The answer in words."""
        return str(Remedy.joined([self.headline, *self.warnings, *self.story]))

    def opening(self) -> list[Block]:
        lead = Text(self.headline, kind="lead")
        return [lead, warning(*self.warnings), Text(joined(*self.story))]

    def details(self) -> Iterable[Block]:
        """The tables and notes that follow the opening."""
        return ()

    def first_page(self) -> list[Block]:
        """The opening for a stakeholder, with its chart."""
        return self.opening()

    def caveats(self) -> list[Caveat]:
        """How far to trust it, where a report can rest on it."""
        return []

    def blocks(self) -> tuple[Block, ...]:
        return non_empty([*self.opening(), *self.details()])

    def document(self) -> Document:
        return Document(type(self).__name__, "", joined(*self.notices), self.blocks())

    def charts(self) -> dict[str, draw.Chart]:
        """Its Altair charts, by name. Altair loads only now."""
        return {}

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([self.own_json()])

    @abstractmethod
    def own_json(self) -> Json: ...

    def to_dict(self) -> Json:
        """What its command prints with `--json`."""
        return {"format": FORMAT, **self.own_json(), **self.context.to_dict()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {shortened(self.summary, _LONGEST_REPR)}>"

    def _repr_html_(self) -> str:
        """The one call upwards, which Jupyter makes."""
        from refusal_core.render.as_html import notebook_html

        return notebook_html(self.document())

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """In a notebook, any figure can be read straight from its answer."""
            if name.startswith("_") or name == "figures" or hasattr(type(self), name):
                return object.__getattribute__(self, name)
            return getattr(self.figures, name)
