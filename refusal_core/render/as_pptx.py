"""A document as a PowerPoint deck. Text and tables can be edited; charts are pictures."""

import io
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
    Section,
    Table,
    Text,
    Verbatim,
)
from refusal_core.charts.images import to_png
from refusal_core.formatting.plain_text import line, passage
from refusal_core.render import slides as layout
from refusal_core.render.slides import GAP, SIZES, WIDTH

_PAGE = (960, 540)
_LEFT, _TOP, _FOOT = 45, 82, 500
_TITLE_ONLY = 5
_INK, _MUTED, _WASH, _WHITE = "1B2430", "5B6470", "F2F4F6", "FFFFFF"
_TONES = {"good": "00639B", "bad": "B34700", "mixed": "6B4C9A", "neutral": _MUTED}
_LONGEST_PROPERTY = 255


def to_pptx(document: Document) -> bytes:
    deck = Presentation()
    _widen(deck)
    about = deck.core_properties
    about.title = line(document.title)[:_LONGEST_PROPERTY]
    about.author = about.last_modified_by = about.comments = ""
    for number, section in enumerate(layout.slides(document), 1):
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


def _fill(slide: Any, section: Section) -> None:
    title, heading = slide.shapes.title, line(section.heading)
    title.left, title.top, title.width, title.height = map(Pt, (_LEFT, 22, WIDTH, 50))
    title.text_frame.margin_left = 0
    paragraph = title.text_frame.paragraphs[0]
    paragraph.alignment = PP_ALIGN.LEFT
    size = next((s for s in (24, 18, 14) if layout.text_height(heading, s * 1.1) < 45), 11)
    _write(paragraph, heading, size, _TONES["good"], bold=True)
    spare = max(layout.HEIGHT - layout.total_height(section.blocks), 0)
    top: float = _TOP
    pictures = sum(isinstance(block, Pictures) for block in section.blocks)
    for block in section.blocks:
        height, gap = layout.height(block), float(GAP)
        if pictures:
            height += spare / pictures if isinstance(block, Pictures) else 0
        elif isinstance(block, Table):
            height += min(spare / len(section.blocks), height / 2)
        else:
            gap += min(spare / len(section.blocks), GAP)
        _draw(slide, block, top, height)
        top += height + gap


def _draw(slide: Any, block: Block, top: float, height: float) -> None:
    match block:
        case Text():
            paragraph = _box(slide, _LEFT, top, WIDTH, height).paragraphs[0]
            colour = {"note": _MUTED, "warning": _TONES["bad"]}.get(block.kind, _INK)
            if block.label:
                _write(paragraph, f"{line(block.label)}: ", SIZES[block.kind], colour, bold=True)
            _write(
                paragraph, line(block.text), SIZES[block.kind], colour, bold=block.kind == "lead"
            )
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
            _pictures(slide, block, top, height)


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
    size: int,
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


def _pictures(slide: Any, block: Pictures, top: float, height: float) -> None:
    room = Pt(layout.share(len(block.pictures)))
    shapes = [
        slide.shapes.add_picture(io.BytesIO(to_png(picture.chart)), 0, Pt(top))
        for picture in block.pictures
    ]
    scale = min(min(room / shape.width, Pt(height) / shape.height) for shape in shapes)
    top += (height - max(shape.height for shape in shapes) * scale / Pt(1)) / 2
    for picture, shape, left in zip(block.pictures, shapes, _lefts(len(shapes)), strict=True):
        shape.width, shape.height = round(shape.width * scale), round(shape.height * scale)
        shape.left, shape.top = Pt(left) + (room - shape.width) // 2, Pt(top)
        shape.name = line(picture.name)
        # python-pptx has no property for the text alternative.
        shape.element.nvPicPr.cNvPr.set("descr", line(picture.alternative))
