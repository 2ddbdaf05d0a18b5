"""What every answer is made of. Its text is plain: whoever shows it escapes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import pandas as pd

from refusal_core.answers import draw
from refusal_core.errors import Remedy
from refusal_core.formatting.names import FINDINGS

T = TypeVar("T")
Said = str | Remedy
"""A sentence. One that names an option leaves its name to each surface."""
Tone = Literal["good", "bad", "mixed", "neutral"]


@dataclass(frozen=True)
class Mark:
    """A word and a sign, so that colour is never needed to read it."""

    word: str
    sign: str
    tone: Tone

    def __str__(self) -> str:
        return f"{self.sign} {self.word}"


@dataclass(frozen=True)
class Text:
    said: Said
    label: str = ""
    kind: Literal["lead", "heading", "body", "note", "warning"] = "body"

    @property
    def text(self) -> str:
        """For a document's reader, who has neither flags nor controls."""
        return Remedy(self.said).worded(lambda _: "")


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    detail: str
    status: Mark | None = None


@dataclass(frozen=True)
class Cards:
    cards: tuple[Card, ...]


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: pd.DataFrame
    """A cell is text, a whole number or a Mark."""

    @property
    def header(self) -> list[str | Mark]:
        return [str(name) for name in self.frame.columns]

    @property
    def rows(self) -> list[list[str | Mark]]:
        return [
            [c if isinstance(c, str | Mark) else f"{c:,}" for c in row]
            for row in self.frame.itertuples(index=False)
        ]

    @property
    def is_prose(self) -> bool:
        return any(len(str(cell)) > 40 for row in self.rows for cell in row)


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    chart: draw.Chart
    alternative: str
    """What it shows, for someone who cannot see it."""
    height: int
    """Roughly, in pixels, so that slides can be laid out before it is drawn."""
    narrow: draw.Chart | None = None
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
class Document:
    title: str
    subtitle: str
    notice: str
    """What must be said wherever the figures are shown."""
    conclusion: tuple[Block, ...]
    """The first page, which stands alone."""
    sections: tuple[Section, ...] = ()
    appendix: tuple[Section, ...] = ()


MARKS = {
    "better": Mark(FINDINGS["better"], "✓", "good"),
    "worse": Mark(FINDINGS["worse"], "✕", "bad"),
    "trade-off": Mark("Trade-off", "⇄", "mixed"),
    "above a limit": Mark("Above a limit", "✕", "bad"),
    "none": Mark(FINDINGS["none"], "○", "neutral"),
    "withheld": Mark(FINDINGS["withheld"], "?", "neutral"),
    "cannot tell": Mark(FINDINGS["cannot tell"], "?", "mixed"),
}
"""For each finding, and each outcome of a comparison."""


def note(*sentences: Said) -> Text:
    return Text(Remedy.joined(sentences), kind="note")


def warning(*sentences: Said) -> Text:
    return Text(Remedy.joined(sentences), kind="warning")


def non_empty(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """Less those that turned out to have nothing in them."""

    def has_content(block: Block) -> bool:
        match block:
            case Text():
                return bool(block.text)
            case Table():
                return not block.frame.empty
            case Cards():
                return bool(block.cards)
            case Pictures():
                return bool(block.pictures)
        return True

    return tuple(filter(has_content, blocks))


def section(heading: str, blocks: Iterable[Block]) -> list[Section]:
    """One section, or none if it would be empty."""
    return [Section(heading, kept)] if (kept := non_empty(blocks)) else []


def in_groups(items: Sequence[T], size: int) -> list[tuple[T, ...]]:
    return [tuple(items[at : at + size]) for at in range(0, len(items), size)]
