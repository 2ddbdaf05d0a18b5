"""Cut a document into slides, for the Present page and the deck alike."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from refusal_core.answers.blocks import (
    Block,
    Document,
    Pictures,
    Quote,
    Quotes,
    Table,
    Text,
    Verbatim,
    non_empty,
)
from refusal_core.formatting.plain_text import shortened
from refusal_core.render.lengths import (
    GAP,
    HEIGHT,
    WIDTH,
    code_lines,
    height,
    least_height,
    quote_height,
    row_heights,
    total_height,
)

MOST_BEFORE_APPENDIX = 12
COLUMN = WIDTH / 2 - GAP
"""The width of the first slide's words, and of the chart beside them."""
_COLUMN_SCALES = (1, 0.9, 0.8)
_THIN = 0.45 * HEIGHT
_CODE_LINES = 25
_LONGEST_CODE_LINE = re.compile(r"(?=.|\n)(.{0,1400})\n?")
_TALLEST_QUOTE = 250


@dataclass(frozen=True)
class Slide:
    heading: str
    blocks: tuple[Block, ...]
    beside: tuple[Block, ...] = ()
    """A chart and its key. With these, every block after the first is in a column to their left."""
    scale: float = 1
    """Of the text in that column."""


def slides(document: Document) -> list[Slide]:
    first, rest = _first_slide(document.title, document.conclusion)
    opening = _slides_of("In more detail" if first else document.title, rest)
    moved = []
    if first and all(isinstance(block, Pictures) for block in rest):
        moved, opening = [opening], []  # A second chart, with no words, is no news.
    paged = [_slides_of(section.heading, section.blocks) for section in document.sections]
    kept = _share_out(list(map(len, paged)), MOST_BEFORE_APPENDIX - len(first + opening))
    if not first:
        first, opening = opening[:1], opening[1:]
    main = [pages[:most] for pages, most in zip(paged, kept, strict=True)]
    moved += [pages[most:] for pages, most in zip(paged, kept, strict=True)]
    moved += [_slides_of(section.heading, section.blocks) for section in document.appendix]
    appendix = (
        replace(each, heading=f"Appendix: {each.heading[0].lower()}{each.heading[1:]}")
        for each in _packed(moved)
    )
    # The last section says how far to trust it, and keeps a slide of its own.
    return [*first, *_packed([opening, *main[:-1]]), *_packed(main[-1:]), *appendix]


def _slides_of(heading: str, blocks: Sequence[Block]) -> list[Slide]:
    return [Slide(heading, tuple(page)) for page in _pages(blocks) if page]


def _first_slide(title: str, blocks: Sequence[Block]) -> tuple[list[Slide], list[Block]]:
    """The decision, its chart and what to do, and then the blocks that found no room there.

    The doubts must share the decision's slide, so where they are too long, the chart waits.
    """
    if total_height(blocks) <= HEIGHT:
        return [Slide(title, tuple(blocks))], []
    texts = [block for block in blocks if isinstance(block, Text) and block.kind != "note"]
    keys = [block for block in blocks if isinstance(block, Text) and block.kind == "note"]
    chart = next((block for block in blocks if isinstance(block, Pictures)), None)
    others = [block for block in blocks if not isinstance(block, Text) and block is not chart]
    lead, *words = texts
    room = HEIGHT - height(lead) - GAP
    urgent = [each for each in words if each.kind == "warning" or each.label]
    for said in (words, urgent) if room > HEIGHT / 2 else ():
        for scale in _COLUMN_SCALES:
            if chart and sum(height(each, COLUMN, scale) + GAP for each in said) - GAP <= room:
                first, *more = chart.pictures
                drawn = Pictures((replace(first, chart=first.narrow or first.chart),))
                rest = (
                    *(each for each in words if each not in said),
                    *others,
                    Pictures(tuple(more)),
                )
                return [Slide(title, (lead, *said), (drawn, *keys), scale)], list(non_empty(rest))
    return [], [*texts, *others, *filter(None, [chart]), *keys]


def _packed(sections: Sequence[Sequence[Slide]]) -> list[Slide]:
    """A section of one slide shares an earlier one, if both fit and either would be thin."""
    packed: list[Slide] = []
    for pages in sections:
        for at, host in enumerate(packed if len(pages) == 1 else ()):
            guest = pages[0]
            both = (*host.blocks, Text(guest.heading, kind="heading"), *guest.blocks)
            is_thin = min(total_height(host.blocks), total_height(guest.blocks)) < _THIN
            is_example = any(isinstance(block, Quotes) for block in both)
            if is_thin and not is_example and total_height(both) <= HEIGHT:
                packed[at] = replace(host, blocks=both)
                break
        else:
            packed += pages
    return packed


def _share_out(wanted: list[int], room: int) -> list[int]:
    """A slide for each section in turn, beginning with the last, which says how far to trust it."""
    given = [0] * len(wanted)
    order = [len(wanted) - 1, *range(len(wanted) - 1)]
    turns = [at for page in range(max(wanted, default=0)) for at in order if page < wanted[at]]
    for at in turns[: max(room, 0)]:
        given[at] += 1
    return given


def _pages(blocks: Sequence[Block]) -> list[list[Block]]:
    # A note stays with what it explains, and a labelled line with the table that it introduces.
    units: list[list[Block]] = []
    for block in (piece for whole in blocks for piece in _pieces(whole)):
        last = units[-1][-1] if units else None
        explains = isinstance(block, Text) and block.kind == "note"
        introduced = (
            isinstance(last, Text) and isinstance(block, Table) and last.label == block.name
        )
        if units and (explains or introduced) and least_height([*units[-1], block]) <= HEIGHT:
            units[-1].append(block)
        else:
            units.append([block])
    pages: list[list[Block]] = [[]]
    for unit in units:
        if pages[-1] and least_height(pages[-1] + unit) > HEIGHT:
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
                if lines and used + code_lines(text) > _CODE_LINES:
                    yield Verbatim(block.label, "\n".join(lines))
                    lines, used = [], 0
                lines.append(text)
                used += code_lines(text)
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
    while most and quote_height(Quote(quote.label, text), across) > _TALLEST_QUOTE:
        most = int(most * 0.95)
        text = shortened(whole, most)
    return Quote(quote.label, text)
