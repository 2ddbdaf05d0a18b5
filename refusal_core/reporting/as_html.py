"""The summary as HTML: one self-contained file, or pieces for the dashboard's pages."""

import base64
from importlib.resources import files

import jinja2

from refusal_core.charts.images import to_svg
from refusal_core.charts.theme import Chart
from refusal_core.outputs.plain_text import line, passage
from refusal_core.reporting.document import Block, Summary
from refusal_core.reporting.slides import slides


def _image_address(chart: Chart) -> str:
    """In an img, an SVG can neither run a script nor fetch anything."""
    svg = base64.b64encode(to_svg(chart, on_white=False).encode()).decode()
    return f"data:image/svg+xml;base64,{svg}"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("refusal_core.reporting"),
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
    return (files("refusal_core.reporting") / "templates" / name).read_text("utf-8")


def to_html(summary: Summary) -> str:
    return _templates.get_template("file.html").render(summary=summary)


def slides_html(summary: Summary) -> str:
    return _templates.get_template("slides.html").render(summary=summary, slides=slides(summary))


def block_html(block: Block) -> str:
    return _one_block.render(block=block)
