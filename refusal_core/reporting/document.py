"""What a summary is made of. Its text is plain: whoever shows it escapes it."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from refusal_core.charts.theme import Chart

Tone = Literal["good", "bad", "mixed", "neutral"]


@dataclass(frozen=True)
class Status:
    """A word and a sign, so that colour is never needed to read it."""

    word: str
    sign: str
    tone: Tone

    def __str__(self) -> str:
        return f"{self.sign} {self.word}"


@dataclass(frozen=True)
class Text:
    text: str
    label: str = ""
    kind: Literal["lead", "body", "note", "warning"] = "body"


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    detail: str
    status: Status | None = None


@dataclass(frozen=True)
class Cards:
    cards: tuple[Card, ...]


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: pd.DataFrame
    """A cell is text, a whole number or a Status."""

    @property
    def header(self) -> list[str | Status]:
        return [str(name) for name in self.frame.columns]

    @property
    def rows(self) -> list[list[str | Status]]:
        return [
            [c if isinstance(c, str | Status) else f"{c:,}" for c in row]
            for row in self.frame.itertuples(index=False)
        ]

    @property
    def is_prose(self) -> bool:
        return any(len(str(cell)) > 40 for row in self.rows for cell in row)


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    chart: Chart
    alternative: str
    """What it shows, for someone who cannot see it."""
    height: int
    """Roughly, in pixels, so that slides can be laid out before it is drawn."""
    narrow: Chart | None = None
    """The same, arranged for a phone."""


@dataclass(frozen=True)
class Pictures:
    """Side by side where there is room."""

    pictures: tuple[Picture, ...]
    instead: tuple[Table, ...] = ()
    """For a format that has no pictures."""


@dataclass(frozen=True)
class Quote:
    label: str
    text: str


@dataclass(frozen=True)
class Quotes:
    """Prompts or responses as they were written, side by side."""

    quotes: tuple[Quote, ...]


@dataclass(frozen=True)
class Verbatim:
    label: str
    text: str


Block = Text | Cards | Table | Pictures | Quotes | Verbatim


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Summary:
    title: str
    subtitle: str
    notice: str
    """What must be said wherever the figures are shown."""
    conclusion: tuple[Block, ...]
    """The first page, which stands alone."""
    sections: tuple[Section, ...] = ()
    appendix: tuple[Section, ...] = ()


def note(*sentences: str) -> Text:
    return Text(" ".join(filter(None, sentences)), kind="note")
