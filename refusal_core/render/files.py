"""The kinds of file that a document can be saved as. Each one's library loads only when used."""

from pathlib import Path

from refusal_core.answers.blocks import Document
from refusal_core.errors import InputError
from refusal_core.render.as_html import to_html
from refusal_core.render.as_markdown import to_markdown

KINDS = {"html": "HTML file", "md": "Markdown", "pptx": "PowerPoint deck"}


def kind_of(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in KINDS:
        raise InputError(f"{path}: a report must end in .html, .md or .pptx.")
    return suffix


def to_file(document: Document, kind: str) -> bytes:
    if kind == "pptx":
        from refusal_core.render.as_pptx import to_pptx

        return to_pptx(document)
    return (to_markdown(document) if kind == "md" else to_html(document)).encode()
