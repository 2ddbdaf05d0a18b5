"""promptfoo's CSV, which repeats its header names for each build and so is read by position."""

import re

from refusal_core.client.replies import Reply
from refusal_core.readers.formats.promptfoo import NAME, build_names, variables_text
from refusal_core.readers.formats.tool_rows import ToolRow, tool_table
from refusal_core.readers.source import RawTable, Source
from refusal_core.table.records import RunRecord

_BUILD = re.compile(r"\[([^\]]+)\] ")
_NOTE = "promptfoo's CSV does not mark blocks or keep metadata. Its JSON output does."


def reshaped(source: Source, raw: RawTable) -> RawTable | None:
    """One row a response, or None if the table is not promptfoo's."""
    header = list(raw.frame.columns)
    providers = {
        at: match[1]
        for at, name in enumerate(header[:-1])
        if (match := _BUILD.match(name)) and header[at + 1].startswith("Status")
    }
    if not providers:
        return None
    rows = []
    for at, build in build_names(providers).items():
        for cells in raw.frame.itertuples(index=False, name=None):
            about = dict(zip(header[: min(providers)], cells, strict=False))
            variables = {name: cell for name, cell in about.items() if name != "Description"}
            prompt = variables_text(variables)
            reply = Reply(cells[at], error="the call failed" * (cells[at + 1] == "ERROR"))
            rows.append(
                ToolRow(
                    build,
                    None,
                    prompt,
                    reply,
                    RunRecord(),
                    sample=1,
                    scores={"status": cells[at + 1]},
                    metadata=about,
                )
            )
    return tool_table(source, NAME, rows, notes=[*raw.notes, _NOTE])
