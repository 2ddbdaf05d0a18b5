"""`report`: the document for those who decide."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json
from refusal_core.answers.asking import Data, analyse, options_for
from refusal_core.answers.blocks import Document
from refusal_core.options.asked import Options, Presenting
from refusal_core.options.keywords import keywords
from refusal_core.render.files import kind_of, to_file
from refusal_core.reporting.appendix import command
from refusal_core.reporting.findings import Findings
from refusal_core.reporting.pins import pins_by_id
from refusal_core.reporting.summary import Framing, summarise
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.outcome import Status


@dataclass(frozen=True, repr=False)
class Report(Answer[Answer[Any]]):
    """Its status, words, frame and JSON are those of the answer on its first page."""

    pages: Document
    command: str
    """It gives the same figures again."""

    @classmethod
    def of(cls, analysis: Analysis, options: Options, presenting: Presenting) -> Self:
        findings, dataset = Findings.ask(analysis, options), analysis.dataset
        pins = tuple(pins_by_id(dataset.table, presenting.pins, findings.policies))
        framing = Framing(presenting.title, presenting.remark, pins, presenting.brief)
        pages = summarise(analysis, findings, framing, dataset.origin)
        leading = findings.leading
        return cls(leading, leading.context, pages, command(findings.options, dataset.origin))

    @property
    def status(self) -> Status | None:
        return self.figures.status

    @property
    def headline(self) -> str:
        return self.figures.summary

    def document(self) -> Document:
        return self.pages

    def charts(self) -> dict[str, draw.Chart]:
        return self.figures.charts()

    def to_frame(self) -> pd.DataFrame:
        return self.figures.to_frame()

    def own_json(self) -> Json:
        return self.figures.own_json()

    def to_dict(self) -> Json:
        return self.figures.to_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as `.html`, `.md` or `.pptx`, by the path's ending."""
        Path(path).write_bytes(to_file(self.pages, kind_of(Path(path))))

    def to_html(self) -> str:
        return to_file(self.pages, "html").decode()

    def to_markdown(self) -> str:
        return to_file(self.pages, "md").decode()

    def _repr_html_(self) -> str:
        looks = "width: 100%; height: 700px; border: 0"
        return f'<iframe sandbox style="{looks}" srcdoc="{html.escape(self.to_html())}"></iframe>'


@keywords(Options, Presenting)
def report(
    data: Data, baseline: str | None = None, candidate: str | None = None, **options: Any
) -> Report:
    """The summary for those who decide. `pins` are the ids of prompts to show as examples."""
    presenting = Presenting(
        **{key: options.pop(key) for key in Presenting.declared() & options.keys()}
    )
    asked = options_for(data, options | {"baseline": baseline, "candidate": candidate})
    return Report.of(analyse(data, asked), asked, presenting)
