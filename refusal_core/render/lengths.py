"""How much room a block takes on a slide, in points. It is an estimate: fonts are the viewer's."""

import math
from collections.abc import Sequence
from unicodedata import east_asian_width

from refusal_core.answers.blocks import (
    Block,
    Card,
    Cards,
    Pictures,
    Quote,
    Quotes,
    Table,
    Text,
    Verbatim,
)
from refusal_core.formatting.plain_text import line

WIDTH, HEIGHT, GAP = 870, 410, 10
"""The room for blocks, on a slide of 960 by 540."""
SIZES = {"lead": 26, "heading": 21, "body": 17, "warning": 17, "note": 13}
SIZES |= {"table": 14, "quote": 16, "code": 12}
FIGURE_SIZE = 32
CELL_PADDING = 4
_LEADING = 1.2
_CHARACTER_WIDTH = 0.5
_CODE_COLUMNS = 116
_TALLEST_PICTURE = 355
_SMALLEST_PICTURE = 0.7
"""Of its own height, so that its labels can still be read."""


def _length(text: str) -> int:
    return sum(2 if east_asian_width(character) in ("W", "F") else 1 for character in text)


def text_height(text: str, size: float, width: float = WIDTH) -> float:
    per_line = max(width / (size * _CHARACTER_WIDTH), 1)
    lines = sum(max(math.ceil(_length(part) / per_line), 1) for part in text.split("\n"))
    return lines * size * _LEADING


def share(across: int) -> float:
    """The width of each of several things side by side."""
    return (WIDTH - 2 * GAP * (across - 1)) / across


def column_widths(table: Table) -> list[float]:
    """Short columns get what they need, and long ones share the rest."""
    columns = list(zip(table.header, *table.rows, strict=True))
    needs = [max(_length(str(cell)) for cell in column) * 8 + 24 for column in columns]
    if sum(needs) <= WIDTH:
        return [need * WIDTH / sum(needs) for need in needs]
    short = [need if need <= WIDTH / len(needs) else 0 for need in needs]
    weights = [0 if fits else need**0.6 for need, fits in zip(needs, short, strict=True)]
    each = (WIDTH - sum(short)) / sum(weights)
    return [fits or weight * each for fits, weight in zip(short, weights, strict=True)]


def row_heights(table: Table) -> list[float]:
    widths = column_widths(table)
    return [
        2 * CELL_PADDING
        + max(
            text_height(line(str(cell)), SIZES["table"], width - 14)
            for cell, width in zip(row, widths, strict=True)
        )
        for row in (table.header, *table.rows)
    ]


def code_lines(text: str) -> int:
    return max(math.ceil(_length(text) / _CODE_COLUMNS), 1)


def _card_height(card: Card, across: int) -> float:
    width = share(across) - 2 * GAP
    return (
        text_height(card.label, SIZES["table"], width)
        + (FIGURE_SIZE + (SIZES["body"] if card.status else 0)) * _LEADING
        + text_height(card.detail, SIZES["note"], width)
        + 2 * GAP
    )


def quote_height(quote: Quote, across: int) -> float:
    width = share(across) - 2 * GAP
    label = text_height(quote.label, SIZES["table"], width)
    return label + text_height(quote.text, SIZES["quote"], width) + 2 * GAP


def height(block: Block, width: float = WIDTH, scale: float = 1) -> float:
    """Only text is ever set narrower or smaller."""
    match block:
        case Text():
            wider = 1.08 if block.kind == "lead" else 1
            said = line(f"{block.label} {block.text}")
            return text_height(said, SIZES[block.kind] * scale, width / wider)
        case Cards():
            return max(_card_height(card, len(block.cards)) for card in block.cards)
        case Table():
            return sum(row_heights(block))
        case Pictures():
            return min(max(picture.height for picture in block.pictures) * 0.85, _TALLEST_PICTURE)
        case Quotes():
            return max(quote_height(quote, len(block.quotes)) for quote in block.quotes)
        case Verbatim():
            lines = sum(map(code_lines, block.text.split("\n")))
            return (lines * SIZES["code"] + SIZES["table"]) * _LEADING + 2 * GAP


def total_height(blocks: Sequence[Block]) -> float:
    return sum(map(height, blocks)) + GAP * (len(blocks) - 1)


def least_height(blocks: Sequence[Block]) -> float:
    """A picture shrinks to stay with its words, but not to make room for another picture."""
    pictures = [height(block) for block in blocks if isinstance(block, Pictures)]
    return total_height(blocks) - (
        pictures[0] * (1 - _SMALLEST_PICTURE) if len(pictures) == 1 else 0
    )
