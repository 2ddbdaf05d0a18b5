"""A document as HTML: one self-contained file, or pieces for the dashboard's pages."""

import base64
from importlib.resources import files
from typing import TYPE_CHECKING

import jinja2

from refusal_core.answers.blocks import Block, Document, note
from refusal_core.formatting.plain_text import line, passage
from refusal_core.render.slides import slides

if TYPE_CHECKING:
    from refusal_core.charts.theme import Chart


def _image_address(chart: "Chart") -> str:
    """In an img, an SVG can neither run a script nor fetch anything."""
    from refusal_core.charts.images import to_svg

    svg = base64.b64encode(to_svg(chart, on_white=False).encode()).decode()
    return f"data:image/svg+xml;base64,{svg}"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("refusal_core.render"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "line": line,
    "passage": passage,
    "address": _image_address,
    "kind": lambda block: type(block).__name__,
}
_one_block = _templates.from_string(
    '{% from "blocks.html" import show %}<div class="report">{{ show(block) }}</div>'
)


def asset(name: str) -> str:
    return (files("refusal_core.render") / "templates" / name).read_text("utf-8")


def to_html(document: Document) -> str:
    return _templates.get_template("file.html").render(document=document)


def slides_html(document: Document) -> str:
    return _templates.get_template("slides.html").render(document=document, slides=slides(document))


def block_html(block: Block) -> str:
    return _one_block.render(block=block)


def notebook_html(document: Document) -> str:
    blocks = "".join(map(block_html, (note(document.notice), *document.conclusion)))
    # Jupyter would read what stands between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{blocks}</div>'
