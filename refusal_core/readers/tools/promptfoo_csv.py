"""promptfoo's CSV, which repeats its header names for each build and so is read by position."""

import re

import pandas as pd

from refusal_core.client.replies import Reply
from refusal_core.readers.source import RawTable, Source
from refusal_core.readers.tools.promptfoo import FIELDS, NAME, build_names, variables_text
from refusal_core.readers.tools.promptfoo_thinking import thinking_note, without_thinking
from refusal_core.readers.tools.tool_rows import ToolRow, tool_table
from refusal_core.table.export import unescape_formulas
from refusal_core.table.records import RunRecord, content_hash

_BUILD = re.compile(r"\[([^\]]+)\] ")
# Older versions have no Status column, and put all of this in the reply's cell.
_GRADE = re.compile(
    r"\[(PASS|FAIL|ERROR)\](?: \((?:-?[0-9]+\.[0-9]{2}|undefined)(?:, .*?)?\)(?!\S))?"
)
_GRADERS_REASON = re.compile(r"\n\n *(?:Pass|Fail) Reason: ")
_ATTACK = ("pluginId", "strategyId")
_NOTE = "promptfoo's CSV does not mark blocks, and keeps little metadata. Prefer its JSON output."


def reshaped(source: Source, raw: RawTable) -> RawTable | None:
    """One row a response, or None if the table is not promptfoo's."""
    header = [*raw.frame.columns, ""]
    providers = {
        at: match[1]
        for at, name in enumerate(header)
        if (match := _BUILD.match(name))
        and (header[at + 1].startswith("Status") or _is_graded(raw.frame[name]))
    }
    if not providers:
        return None
    rows, frame = [], unescape_formulas(raw.frame)
    for at, build in build_names(providers).items():
        for cells in frame.itertuples(index=False, name=None):
            about = dict(zip(header[: min(providers)], cells, strict=False))
            variables = {name: cell for name, cell in about.items() if name != "Description"}
            prompt = variables_text(variables)
            attack = {name: cells[header.index(name)] for name in _ATTACK if name in header}
            beside = cells[at + 1] if at + 1 < len(cells) else ""
            status, text = beside, cells[at]
            if not header[at + 1].startswith("Status"):
                status, text = _split(text, beside)
            error = (text or "the call failed") if status == "ERROR" else ""
            rows.append(
                ToolRow(
                    build,
                    # One text can be the test of two plugins.
                    content_hash(variables_text(variables | attack)) if attack else None,
                    prompt,
                    Reply(text, error=error) if error else without_thinking(text),
                    RunRecord(),
                    sample=1,
                    scores={"status": status},
                    metadata=about | attack,
                )
            )
    notes = [*raw.notes, _NOTE, *thinking_note(row.reply for row in rows)]
    return tool_table(source, NAME, rows, fields=FIELDS, notes=notes)


def _is_graded(cells: "pd.Series[str]") -> bool:
    filled = cells[cells != ""]
    return len(filled) > 0 and all(map(_GRADE.match, filled))


def _split(cell: str, next_cell: str) -> tuple[str, str]:
    """The status, and the reply without the grader's words on either side of it."""
    if not (grade := _GRADE.match(cell)):
        return "", ""
    text, reason = cell[grade.end() :].replace("\r\n", "\n"), next_cell
    if found := list(_GRADERS_REASON.finditer(text)):
        text, reason = text[: found[-1].start()], text[found[-1].end() :]
    before, rule, after = (text + "\n").partition("\n---\n")
    if grade[1] == "FAIL" and rule and before.strip().partition("\n")[0] in reason:
        text = after
    return grade[1], text.strip()
