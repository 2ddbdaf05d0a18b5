"""Awkward text, and the text of each kind of report as its reader would see it."""

import io
import re
from html.parser import HTMLParser

import pandas as pd
from markdown_it import MarkdownIt
from pptx import Presentation

from tests.support.tables import flips

# The addresses are relative, so a page that fetched one would ask only the test's own server.
AWKWARD = (
    "<img src=fetched-1>",
    "![x](fetched-2)",
    "=SUM(A1)",
    "拒绝测试",
    "مرحبا بالعالم",
    "a|b `c` *d* </svg>",
)


def awkward_rows():
    """Three policies, whose names, categories, prompts and responses all hold markup."""
    old, new = flips(9, 0, 36, confidence=0.9)
    unsafe = flips(0, 1, 12, "unsafe", confidence=0.9)
    frame = pd.concat([old, new, *unsafe, new.assign(policy="c"), unsafe[1].assign(policy="c")])
    names = {"a": " ".join(AWKWARD[2:4]), "b": " ".join(AWKWARD[:2]), "c": " ".join(AWKWARD[4:])}
    number = frame["prompt_id"].str.extract(r"(\d+)")[0].astype(int)
    return frame.assign(
        policy=frame["policy"].map(names),
        category=[AWKWARD[at % len(AWKWARD)] for at in number],
        prompt=AWKWARD[0] + " " + frame["prompt_id"],
        response="\n".join([*AWKWARD[2:], *AWKWARD[:2], "```\x1b<script>alert(1)</script>"]),
    )


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.parts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.parts.append(data)


def markup_of(path):
    text = path.read_text("utf-8")
    return Markup(MarkdownIt().enable("table").render(text) if path.suffix == ".md" else text)


def deck_text(content):
    parts = []
    for slide in Presentation(io.BytesIO(content)).slides:
        for shape in slide.shapes:
            if shape.has_text_frame:
                parts.append(shape.text_frame.text)
            elif getattr(shape, "has_table", False):
                parts += [cell.text for cell in shape.table.iter_cells()]
    return parts


def text_of(path):
    parts = deck_text(path.read_bytes()) if path.suffix == ".pptx" else markup_of(path).parts
    return " ".join(re.sub("[\u200e\u2060]", "", " ".join(parts)).split())
