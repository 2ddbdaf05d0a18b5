"""The summary as HTML: one self-contained file, or pieces for the dashboard's pages."""

import base64
from importlib.resources import files
from weakref import WeakKeyDictionary

import jinja2

from refusal_core.charts.images import to_svg
from refusal_core.outputs.plain_text import line, passage
from refusal_core.report.document import Block, Picture, Summary
from refusal_core.report.slides import slides

_drawn: WeakKeyDictionary[Picture, dict[bool, str]] = WeakKeyDictionary()


def _image_address(picture: Picture, narrow: bool = False) -> str:
    """In an img, an SVG can neither run a script nor fetch anything."""
    known = _drawn.setdefault(picture, {})
    if narrow not in known:
        chart = picture.narrow if narrow and picture.narrow else picture.chart
        svg = base64.b64encode(to_svg(chart, on_white=False).encode()).decode()
        known[narrow] = f"data:image/svg+xml;base64,{svg}"
    return known[narrow]


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("refusal_core.report"),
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


def asset(name: str) -> str:
    return (files("refusal_core.report") / "templates" / name).read_text("utf-8")


def to_html(summary: Summary) -> str:
    return _templates.get_template("file.html").render(summary=summary)


def slides_html(summary: Summary) -> str:
    return _templates.get_template("slides.html").render(summary=summary, slides=slides(summary))


def block_html(block: Block) -> str:
    template = _templates.from_string(
        '{% from "blocks.html" import show %}<div class="report">{{ show(block) }}</div>'
    )
    return template.render(block=block)
