"""A document as a PowerPoint deck. Text and tables can be edited; charts are pictures."""

import io
from collections.abc import Sequence
from typing import Any

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Pt

from refusal_core.answers.blocks import (
    Block,
    Cards,
    Document,
    Mark,
    Pictures,
    Quotes,
    Table,
    Text,
    Verbatim,
)
from refusal_core.charts.images import to_png
from refusal_core.formatting.plain_text import line, passage
from refusal_core.render import lengths as layout
from refusal_core.render.lengths import GAP, SIZES, WIDTH
from refusal_core.render.slides import COLUMN, Slide, slides

_PAGE = (960, 540)
_LEFT, _TOP, _FOOT = 45, 82, 500
_TITLE_ONLY = 5
_INK, _MUTED, _WASH, _WHITE = "1B2430", "5B6470", "F2F4F6", "FFFFFF"
_TONES = {"good": "00639B", "bad": "B34700", "mixed": "6B4C9A", "neutral": _MUTED}
_COLOURS = {"note": _MUTED, "warning": _TONES["bad"], "heading": _TONES["good"]}
_KEY_SCALE = 0.8
_LONGEST_PROPERTY = 255


def to_pptx(document: Document) -> bytes:
    deck = Presentation()
    _widen(deck)
    about = deck.core_properties
    about.title = line(document.title)[:_LONGEST_PROPERTY]
    about.author = about.last_modified_by = about.comments = ""
    for number, section in enumerate(slides(document), 1):
        slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY])
        _fill(slide, section)
        foot = _box(slide, _LEFT, _FOOT, WIDTH - 40, 30).paragraphs[0]
        _write(foot, document.notice and f"{line(document.notice)} ", 10, _TONES["bad"], bold=True)
        _write(foot, line(document.subtitle), 10, _MUTED)
        place = _box(slide, _LEFT + WIDTH - 40, _FOOT, 40, 30).paragraphs[0]
        place.alignment = PP_ALIGN.RIGHT
        _write(place, str(number), 10, _MUTED)
    file = io.BytesIO()
    deck.save(file)
    return file.getvalue()


def _widen(deck: Any) -> None:
    """The stock template is 4:3; its layouts must follow, or a slide added later sits askew."""
    stretch = Pt(_PAGE[0]) / deck.slide_width
    deck.slide_width, deck.slide_height = map(Pt, _PAGE)
    shapes = [s for page in (deck.slide_master, *deck.slide_layouts) for s in page.placeholders]
    for shape, left, top, width, height in [(s, s.left, s.top, s.width, s.height) for s in shapes]:
        shape.left, shape.width = round(left * stretch), round(width * stretch)
        shape.top, shape.height = top, height


def _fill(slide: Any, section: Slide) -> None:
    title, heading = slide.shapes.title, line(section.heading)
    title.left, title.top, title.width, title.height = map(Pt, (_LEFT, 22, WIDTH, 50))
    title.text_frame.margin_left = 0
    paragraph = title.text_frame.paragraphs[0]
    paragraph.alignment = PP_ALIGN.LEFT
    size = next((s for s in (24, 18, 14) if layout.text_height(heading, s * 1.1) < 45), 11)
    _write(paragraph, heading, size, _TONES["good"], bold=True)
    (_side_by_side if section.beside else _one_under_another)(slide, section)


def _one_under_another(slide: Any, section: Slide) -> None:
    """Pictures grow or shrink to fill the slide."""
    spare, top = layout.HEIGHT - layout.total_height(section.blocks), float(_TOP)
    pictures = sum(layout.height(block) for block in section.blocks if isinstance(block, Pictures))
    each = max(spare, 0) / len(section.blocks)
    for block in section.blocks:
        height, gap = layout.height(block), float(GAP)
        if pictures:
            height *= 1 + spare / pictures if isinstance(block, Pictures) else 1
        elif isinstance(block, Table):
            height += min(each, height / 2)
        else:
            gap += min(each, GAP)
        _draw(slide, block, top, height)
        top += height + gap


def _side_by_side(slide: Any, section: Slide) -> None:
    lead, *words = section.blocks
    top = _column(slide, [lead], _LEFT, _TOP, WIDTH, 1)
    _column(slide, words, _LEFT, top, COLUMN, section.scale)
    chart, *keys = section.beside
    left = _LEFT + WIDTH - COLUMN
    key_top = _TOP + layout.HEIGHT - sum(layout.height(k, COLUMN, _KEY_SCALE) for k in keys)
    _column(slide, keys, left, key_top, COLUMN, _KEY_SCALE)
    if isinstance(chart, Pictures):
        _pictures(slide, chart, left, top, COLUMN, key_top - top - GAP / 2)


def _column(
    slide: Any, blocks: Sequence[Block], left: float, top: float, width: float, scale: float
) -> float:
    """Text in one box, so that a line more or less overlaps nothing. Gives where it ends."""
    texts = [block for block in blocks if isinstance(block, Text)]
    height = sum(layout.height(text, width, scale) + GAP for text in texts)
    frame = _box(slide, left, top, width, max(height - GAP, 0))
    for at, text in enumerate(texts):
        paragraph = frame.add_paragraph() if at else frame.paragraphs[0]
        paragraph.space_before = Pt(GAP if at else 0)
        colour, size = _COLOURS.get(text.kind, _INK), SIZES[text.kind] * scale
        if text.label:
            _write(paragraph, f"{line(text.label)}: ", size, colour, bold=True)
        _write(paragraph, line(text.text), size, colour, bold=text.kind in ("lead", "heading"))
    return top + height


def _draw(slide: Any, block: Block, top: float, height: float) -> None:
    match block:
        case Text():
            _column(slide, [block], _LEFT, top, WIDTH, 1)
        case Cards():
            for card, left in zip(block.cards, _lefts(len(block.cards)), strict=True):
                frame = _panel(slide, card.label, left, top, len(block.cards), height)
                _write(frame.add_paragraph(), card.value, layout.FIGURE_SIZE, bold=True)
                if card.status:
                    _write_status(frame.add_paragraph(), card.status, SIZES["body"])
                _write(frame.add_paragraph(), card.detail, SIZES["note"], _MUTED)
        case Quotes():
            for quote, left in zip(block.quotes, _lefts(len(block.quotes)), strict=True):
                frame = _panel(slide, quote.label, left, top, len(block.quotes), height)
                for text in passage(quote.text).split("\n"):
                    _write(frame.add_paragraph(), text, SIZES["quote"])
        case Verbatim():
            frame = _panel(slide, block.label, _LEFT, top, 1, height)
            for text in passage(block.text).split("\n"):
                _write(frame.add_paragraph(), text or " ", SIZES["code"], font="Courier New")
        case Table():
            _table(slide, block, top, height)
        case Pictures():
            _pictures(slide, block, _LEFT, top, WIDTH, height)


def _lefts(across: int) -> list[float]:
    return [_LEFT + at * (layout.share(across) + 2 * GAP) for at in range(across)]


def _box(slide: Any, left: float, top: float, width: float, height: float, fill: str = "") -> Any:
    shape = slide.shapes.add_textbox(*map(Pt, (left, top, width, height)))
    if fill:
        _shade(shape, fill)
    frame = shape.text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    margin = Pt(GAP if fill else 0)
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = margin
    return frame


def _panel(slide: Any, label: str, left: float, top: float, across: int, height: float) -> Any:
    frame = _box(slide, left, top, layout.share(across), height, _WASH)
    _write(frame.paragraphs[0], line(label), SIZES["table"], bold=True)
    return frame


def _rgb(colour: str) -> RGBColor:
    return RGBColor(*bytes.fromhex(colour))  # type: ignore[no-untyped-call]


def _shade(shape: Any, colour: str) -> None:
    shape.fill.solid()
    shape.fill.fore_color.rgb = _rgb(colour)


def _write(
    paragraph: Any,
    text: str,
    size: float,
    colour: str = _INK,
    *,
    bold: bool = False,
    font: str = "Arial",
) -> None:
    run = paragraph.add_run()
    run.text = text
    run.font.size, run.font.bold, run.font.name = Pt(size), bold, font
    run.font.color.rgb = _rgb(colour)


def _write_status(paragraph: Any, status: Mark, size: int) -> None:
    _write(paragraph, str(status), size, _TONES[status.tone], bold=True)


def _table(slide: Any, block: Table, top: float, height: float) -> None:
    rows = [block.header, *block.rows]
    shape = slide.shapes.add_table(len(rows), len(rows[0]), *map(Pt, (_LEFT, top, WIDTH, height)))
    shape.name, table = line(block.name), shape.table
    for column, width in zip(table.columns, layout.column_widths(block), strict=True):
        column.width = Pt(width)
    spare = height - layout.height(block)
    for at, (row, tall) in enumerate(zip(table.rows, layout.row_heights(block), strict=True)):
        row.height = Pt(tall + spare / len(rows))
        for cell, value in zip(row.cells, rows[at], strict=True):
            _shade(cell, _INK if at == 0 else _WHITE if at % 2 else _WASH)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.margin_top = cell.margin_bottom = Pt(layout.CELL_PADDING - 1)
            paragraph = cell.text_frame.paragraphs[0]
            if isinstance(value, Mark):
                _write_status(paragraph, value, SIZES["table"])
            else:
                _write(paragraph, line(value), SIZES["table"], _INK if at else _WHITE, bold=not at)


def _pictures(
    slide: Any, block: Pictures, left: float, top: float, width: float, height: float
) -> None:
    room = Pt(width / len(block.pictures))
    shapes = [
        slide.shapes.add_picture(io.BytesIO(to_png(picture.chart)), 0, Pt(top))
        for picture in block.pictures
    ]
    scale = min(min((room - Pt(GAP)) / shape.width, Pt(height) / shape.height) for shape in shapes)
    top += (height - max(shape.height for shape in shapes) * scale / Pt(1)) / 2
    for at, (picture, shape) in enumerate(zip(block.pictures, shapes, strict=True)):
        shape.width, shape.height = round(shape.width * scale), round(shape.height * scale)
        shape.left, shape.top = Pt(left) + at * room + (room - shape.width) // 2, Pt(top)
        shape.name = line(picture.name)
        # python-pptx has no property for the text alternative.
        shape.element.nvPicPr.cNvPr.set("descr", line(picture.alternative))
