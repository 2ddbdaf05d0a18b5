"""Blocks as text for a terminal. Users' text is never read as markup, or as a control code."""

import io
import textwrap
from collections.abc import Iterable

from refusal_core.answers.blocks import Block, Mark, Table, Text, Verbatim
from refusal_core.formatting.plain_text import printable


def to_text(blocks: Iterable[Block], width: int = 200) -> str:
    """Charts are left out, and tables are folded to `width`."""
    parts = []
    for block in blocks:
        match block:
            case Text():
                label = f"{block.label}: " if block.label else ""
                parts.append(("\n" if block.kind == "note" else "") + f"{label}{block.said}")
            case Table():
                parts += ["", block.name, _table(block, width)]
            case Verbatim():
                parts += ["", block.label, textwrap.indent(block.text, "  ")]
    return printable("\n".join(parts).lstrip("\n"))


def _table(block: Table, width: int) -> str:
    from rich import box, console, table

    drawn = table.Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for at, heading in enumerate(block.header):
        drawn.add_column(
            printable(str(heading)), justify="right" if at else "left", overflow="fold"
        )
    for row in block.rows:
        drawn.add_row(*(cell.word if isinstance(cell, Mark) else printable(cell) for cell in row))
    text = io.StringIO()
    console.Console(
        file=text, width=width, markup=False, emoji=False, highlight=False, color_system=None
    ).print(drawn)
    return text.getvalue().rstrip("\n")
