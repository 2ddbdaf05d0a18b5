"""A document as Markdown, for a pull request or a CI summary. Tables stand in for charts."""

import re
from collections.abc import Iterable, Iterator

from refusal_core.answers.blocks import (
    Block,
    Cards,
    Document,
    Pictures,
    Quotes,
    Table,
    Text,
    Verbatim,
)
from refusal_core.formatting.plain_text import line, passage

_MARKUP = re.compile(r"[\\`*\[\]<>|#~&$]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?=[-+= ]|$)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
# Hosts make links, mentions and emoji even of escaped text, but not of code, which copies whole.
_SHORTHAND = re.compile(r"[:@#][^.,;:!?)]|www\.", re.I)
_WORD = re.compile(r"([^\s`|]*[^\s`|.,;:!?])")


def to_markdown(document: Document) -> str:
    parts = [f"# {_escaped(document.title)}", _escaped(document.subtitle)]
    parts += [f"> **{_escaped(document.notice)}**"] if document.notice else []
    parts += _blocks(document.conclusion)
    folds = (("The evidence", "##", document.sections), ("Appendix", "###", document.appendix))
    for name, level, sections in folds:
        if sections:
            parts.append(f"<details>\n<summary>{name}</summary>")
            for section in sections:
                parts += [f"{level} {_escaped(section.heading)}", *_blocks(section.blocks)]
            parts.append("</details>")
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    parts = [""]
    for at, part in enumerate(_WORD.split(line(text))):
        if at % 2 and _SHORTHAND.search(part):
            parts += [part, ""]
        else:
            parts[-1] += part
    text = "".join(
        f"`{part}`" if at % 2 else _MARKUP.sub(r"\\\g<0>", part) for at, part in enumerate(parts)
    )
    return _LIST_NUMBER.sub(r"\1\\\2", text)


def _blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Text(kind="lead"):
                yield f"**{_escaped(block.text)}**"
            case Text():
                label = block.label and f"**{_escaped(block.label)}:** "
                yield ("> " if block.kind == "warning" else "") + label + _escaped(block.text)
            case Cards():
                yield "\n".join(
                    f"- {_escaped(card.label)}: **{_escaped(card.value)}**"
                    f"{f' ({card.status})' if card.status else ''}. {_escaped(card.detail)}"
                    for card in block.cards
                )
            case Table():
                yield _table(block)
            case Pictures():
                for table in block.instead:
                    yield from (f"**{_escaped(table.name)}**", _table(table))
            case Quotes():
                yield from (fenced(quote.label, quote.text) for quote in block.quotes)
            case Verbatim():
                yield fenced(block.label, block.text)


def _table(table: Table) -> str:
    header, *rows = ([_escaped(str(c)) for c in row] for row in (table.header, *table.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def fenced(label: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"**{_escaped(label)}**\n\n{fence}text\n{passage(text)}\n{fence}"
