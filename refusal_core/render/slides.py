"""Cut a document into slides, for the Present page and the deck alike. Lengths are in points."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from unicodedata import east_asian_width

from refusal_core.answers.blocks import (
    Block,
    Card,
    Cards,
    Document,
    Pictures,
    Quote,
    Quotes,
    Section,
    Table,
    Text,
    Verbatim,
)
from refusal_core.formatting.plain_text import line, shortened

WIDTH, HEIGHT, GAP = 870, 410, 10
"""The room for blocks, on a slide of 960 by 540."""
SIZES = {"lead": 28, "body": 17, "warning": 17, "note": 13, "table": 14, "quote": 16, "code": 12}
FIGURE_SIZE = 32
MOST_BEFORE_APPENDIX = 12
CELL_PADDING = 4
_LEADING = 1.2
_CHARACTER_WIDTH = 0.5
_CODE_COLUMNS, _CODE_LINES = 116, 25
_LONGEST_CODE_LINE = re.compile(r"(?=.|\n)(.{0,1400})\n?")
_TALLEST_QUOTE = 250
_TALLEST_PICTURE = 355


def slides(document: Document) -> list[Section]:
    opening = [
        Section(document.title, tuple(page)) for page in _pages(_opening(document.conclusion))
    ]
    paged = [(section.heading, _pages(section.blocks)) for section in document.sections]
    kept = _share_out([len(pages) for _, pages in paged], MOST_BEFORE_APPENDIX - len(opening))
    main, moved = [], []
    for (heading, pages), most in zip(paged, kept, strict=True):
        main += [Section(heading, tuple(page)) for page in pages[:most]]
        moved += [Section(_in_appendix(heading), tuple(page)) for page in pages[most:]]
    appendix = [
        Section(_in_appendix(section.heading), tuple(page))
        for section in document.appendix
        for page in _pages(section.blocks)
    ]
    return [*opening, *main, *moved, *appendix]


def _in_appendix(heading: str) -> str:
    return f"Appendix: {heading[0].lower()}{heading[1:]}"


def _opening(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """The doubts must share the decision's slide. Cards and a chart only repeat its figures."""
    if total_height(blocks) <= HEIGHT:
        return blocks

    def lateness(block: Block) -> int:
        is_key = isinstance(block, Text) and block.kind == "note"
        return 2 if isinstance(block, Pictures) or is_key else isinstance(block, Cards)

    return tuple(sorted(blocks, key=lateness))


def _share_out(wanted: list[int], room: int) -> list[int]:
    """A slide for each section in turn, beginning with the last, which says how far to trust it."""
    given = [0] * len(wanted)
    order = [len(wanted) - 1, *range(len(wanted) - 1)]
    turns = [at for page in range(max(wanted, default=0)) for at in order if page < wanted[at]]
    for at in turns[: max(room, 0)]:
        given[at] += 1
    return given


def _pages(blocks: tuple[Block, ...]) -> list[list[Block]]:
    # A note stays with what it explains, and a labelled line with the table that it introduces.
    units: list[list[Block]] = []
    for block in (piece for whole in blocks for piece in _pieces(whole)):
        last = units[-1][-1] if units else None
        explains = isinstance(block, Text) and block.kind == "note"
        introduced = (
            isinstance(last, Text) and isinstance(block, Table) and last.label == block.name
        )
        if units and (explains or introduced) and total_height([*units[-1], block]) <= HEIGHT:
            units[-1].append(block)
        else:
            units.append([block])
    pages: list[list[Block]] = [[]]
    for unit in units:
        if pages[-1] and total_height(pages[-1] + unit) > HEIGHT:
            pages.append([])
        pages[-1] += unit
    return pages


def _pieces(block: Block) -> Iterator[Block]:
    """The block, in pieces that each fit a slide."""
    match block:
        case Table():
            header, *heights = row_heights(block)
            start, used = 0, header
            even_share = sum(heights) / math.ceil((header + sum(heights)) / HEIGHT)
            for at, row in enumerate(heights):
                if at > start and (used + row > HEIGHT or used - header > even_share):
                    yield Table(block.name, block.frame[start:at])
                    start, used = at, header
                used += row
            yield Table(block.name, block.frame[start:])
        case Verbatim():
            lines: list[str] = []
            used = 0
            for text in _LONGEST_CODE_LINE.findall(block.text + "\n"):
                if lines and used + _code_lines(text) > _CODE_LINES:
                    yield Verbatim(block.label, "\n".join(lines))
                    lines, used = [], 0
                lines.append(text)
                used += _code_lines(text)
            yield Verbatim(block.label, "\n".join(lines))
        case Quotes():
            yield Quotes(tuple(_fitted(quote, len(block.quotes)) for quote in block.quotes))
        case Text() if height(block) > HEIGHT:
            for part in textwrap.wrap(block.text, 700):
                yield Text(part, block.label, block.kind)
        case _:
            yield block


def _fitted(quote: Quote, across: int) -> Quote:
    whole = "\n".join(filter(str.strip, quote.text.splitlines()))
    text, most = whole, len(whole)
    while most and _quote_height(Quote(quote.label, text), across) > _TALLEST_QUOTE:
        most = int(most * 0.95)
        text = shortened(whole, most)
    return Quote(quote.label, text)


def _length(text: str) -> int:
    return sum(2 if east_asian_width(character) in ("W", "F") else 1 for character in text)


def text_height(text: str, size: float, width: float = WIDTH) -> float:
    """An estimate: the fonts are the viewer's."""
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


def _code_lines(text: str) -> int:
    return max(math.ceil(_length(text) / _CODE_COLUMNS), 1)


def _card_height(card: Card, across: int) -> float:
    width = share(across) - 2 * GAP
    return (
        text_height(card.label, SIZES["table"], width)
        + (FIGURE_SIZE + (SIZES["body"] if card.status else 0)) * _LEADING
        + text_height(card.detail, SIZES["note"], width)
        + 2 * GAP
    )


def _quote_height(quote: Quote, across: int) -> float:
    width = share(across) - 2 * GAP
    label = text_height(quote.label, SIZES["table"], width)
    return label + text_height(quote.text, SIZES["quote"], width) + 2 * GAP


def height(block: Block) -> float:
    match block:
        case Text():
            wider = 1.08 if block.kind == "lead" else 1
            return text_height(
                line(f"{block.label} {block.text}"), SIZES[block.kind], WIDTH / wider
            )
        case Cards():
            return max(_card_height(card, len(block.cards)) for card in block.cards)
        case Table():
            return sum(row_heights(block))
        case Pictures():
            return min(max(picture.height for picture in block.pictures) * 0.85, _TALLEST_PICTURE)
        case Quotes():
            return max(_quote_height(quote, len(block.quotes)) for quote in block.quotes)
        case Verbatim():
            lines = sum(map(_code_lines, block.text.split("\n")))
            return (lines * SIZES["code"] + SIZES["table"]) * _LEADING + 2 * GAP


def total_height(blocks: Sequence[Block]) -> float:
    return sum(map(height, blocks)) + GAP * (len(blocks) - 1)
