"""Other tools' output: find the module that knows it, and report what that cannot read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from refusal_core.errors import InputError
from refusal_core.readers.source import RawTable, Source
from refusal_core.readers.tools import (
    anthropic_batch,
    garak,
    harmbench,
    inspect_ai,
    jailbreakbench,
    lm_eval,
    openai_batch,
    promptfoo,
)
from refusal_core.readers.tools.tool_rows import Json


class Tool(Protocol):
    NAME: str

    def recognises(self, first: Json) -> bool:
        """Judge by the file's first JSON object."""

    def read(self, source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable: ...


TOOLS: tuple[Tool, ...] = (
    *(inspect_ai, promptfoo, garak, lm_eval),
    *(openai_batch, anthropic_batch, jailbreakbench, harmbench),
)
JOINING_TOOLS = tuple(tool.NAME for tool in (lm_eval, openai_batch, anthropic_batch, harmbench))
"""Those whose output a file beside it can complete."""


def read_tool_output(
    source: Source, values: list[Any], beside: Sequence[Source]
) -> RawTable | None:
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    if not values or not isinstance(values[0], dict):
        return None
    for tool in TOOLS:
        if tool.recognises(values[0]):
            with _expecting_layout(source, tool.NAME):
                return tool.read(source, values, beside)
    return None


@contextmanager
def _expecting_layout(source: Source, tool: str) -> Iterator[None]:
    """Readers index what the tool always writes, and so stop at a record that lacks it."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        fault = f"lacks the field {error}" if isinstance(error, KeyError) else "has another layout"
        raise source.error(
            f"this looks like {tool} output, but a record in it, or in the file "
            f"joined to it, {fault}.",
            "Use the file as the tool wrote it, or export a table.",
        ) from None
