"""Inspect AI's `.eval` logs: a zip of the header and one file a sample."""

from refusal_core.errors import InputError
from refusal_core.readers.containers import archive
from refusal_core.readers.containers.json_text import parse
from refusal_core.readers.source import Context, RawTable, Source
from refusal_core.readers.tools import inspect_ai
from refusal_core.readers.tools.registry import read_tool_output
from refusal_core.readers.tools.tool_rows import Json

# A run that did not finish has only the second.
_HEADERS = ("header.json", "_journal/start.json")


def recognises(source: Source) -> bool:
    if not archive.is_zip(source):
        return False
    with archive.opened(source) as log:
        return not set(_HEADERS).isdisjoint(log.namelist())


def read(source: Source, context: Context) -> RawTable:
    with archive.opened(source) as log:
        # A sample that was written again keeps its name, and the last copy counts.
        names = dict.fromkeys(log.namelist())

        def member(name: str) -> Json:
            where = f"{source.name}, {name}"
            value = next(parse(where, log.read(name).decode()), None)
            if not isinstance(value, dict):
                raise InputError(
                    f"{where}: this is not a JSON object.", remedy="Export the log again."
                )
            return inspect_ai.without_transcript(value)

        header = member(next(name for name in _HEADERS if name in names))
        samples = [
            member(name) for name in names if name.startswith("samples/") and name.endswith(".json")
        ]
    if raw := read_tool_output(source, [header | {"samples": samples}], ()):
        return raw
    raise InputError(
        f"{source.name}: this has no {inspect_ai.NAME} header.", remedy="Export the log again."
    )
