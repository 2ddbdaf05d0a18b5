"""The kinds of file that a summary can be saved as. Each one's library loads only when used."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from refusal_core.errors import InputError

if TYPE_CHECKING:
    from refusal_core.reporting.document import Summary

KINDS = {"html": "HTML file", "md": "Markdown", "pptx": "PowerPoint deck"}


def check_kind(suffix: str) -> None:
    if suffix not in KINDS:
        raise InputError("--out must end in .html, .md or .pptx.")
    if suffix == "pptx" and find_spec("pptx") is None:
        raise InputError(
            "A PowerPoint deck needs one more package.", remedy="Run: pip install python-pptx"
        )


def to_file(summary: "Summary", suffix: str) -> bytes:
    check_kind(suffix)
    if suffix == "pptx":
        from refusal_core.reporting.as_pptx import to_pptx

        return to_pptx(summary)
    if suffix == "md":
        from refusal_core.reporting.as_markdown import to_markdown

        return to_markdown(summary).encode()
    from refusal_core.reporting.as_html import to_html

    return to_html(summary).encode()
