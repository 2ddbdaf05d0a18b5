"""Excel workbooks. Every sheet that has our columns must be accounted for."""

import io
import re
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from refusal_core.readers.containers import archive, grid
from refusal_core.readers.source import Context, RawTable, Source, cell_text
from refusal_core.table.limits import check_limit, check_size

_FILLED_CELL = re.compile(
    rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,7})([0-9]{1,10})"[^<>]*(?<!/)>(?!</)'
)
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\s[^<>]*?\bt=)"e"')
_MOST_EMPTY_CELLS = 2_000_000
_EMPTY_PER_FILLED = 20


def recognises(source: Source) -> bool:
    return archive.is_zip(source)


def read(source: Source, context: Context) -> RawTable:
    sheets = _sheets(_with_errors_as_text(source) if _survey(source) else source)
    if not sheets:
        raise source.error("the workbook is empty.")
    headers = {
        name: grid.find_header(rows, context.is_column_name) for name, rows in sheets.items()
    }
    known = {
        name: grid.header_fit(sheets[name][at], context.is_column_name)[0]
        for name, at in headers.items()
    }
    best = max(known, key=known.__getitem__)
    rivals = [name for name in sheets if known[name] >= 2 and known[name] * 2 > known[best]]
    if len(rivals) > 1:
        raise source.error(
            f"sheets {', '.join(map(repr, rivals))} all hold results.",
            "Save each as its own file, or put them on one sheet with a policy column.",
        )
    rows, header_at = sheets[best], headers[best]
    notes = grid.skipped_note(rows[:header_at])
    if others := [name for name in sheets if name != best]:
        notes += (f"Read sheet {best!r}, and not {', '.join(map(repr, others))}.",)
    check_size(source.name, len(rows), len(rows[header_at]))
    return RawTable(grid.from_rows(rows, header_at), "xlsx", notes=notes)


def _survey(source: Source) -> int:
    """Count the error cells, and refuse a far-away cell: the library fills the whole rectangle."""
    errors = 0
    with archive.opened(source) as parts:
        if "xl/workbook.xml" not in parts.namelist():
            raise source.error(
                "this is neither an xlsx workbook nor an Inspect log.",
                "Unpack it if it is a zip of files, or save it as xlsx or CSV.",
            )
        for name in parts.namelist():
            if name.startswith("xl/") and name.endswith(".xml"):
                xml = parts.read(name)
                errors += len(_ERROR_CELL.findall(xml)) if b't="e"' in xml else 0
                _check_extent(source.name, xml)
    return errors


def _with_errors_as_text(source: Source) -> Source:
    """The library reads #N/A as empty. As text, it is read just as it is in a CSV."""
    copy = io.BytesIO()
    with archive.opened(source) as parts, ZipFile(copy, "w") as changed:
        for name in dict.fromkeys(parts.namelist()):
            changed.writestr(name, _ERROR_CELL.sub(rb'\1"str"', parts.read(name)))
    return Source(source.name, copy.getvalue())


def _check_extent(file: str, xml: bytes) -> None:
    columns, height, filled = {b"A"}, 0, 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        height, filled = max(height, int(cell[2])), filled + 1
    last = max(columns, key=lambda letters: (len(letters), letters)).decode()
    width = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(last)))
    remedy = f"A sheet reaches to column {last} and row {height}: delete the stray cells out there."
    allowed = max(_MOST_EMPTY_CELLS, _EMPTY_PER_FILLED * filled)
    check_limit(file, "empty cells", width * height - filled, allowed, remedy)


def _sheets(source: Source) -> dict[str, list[list[str]]]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheets = {name: _rows(book.get_sheet_by_name(name)) for name in book.sheet_names}
    except CalamineError as error:
        raise source.error(
            f"this is not a readable workbook ({error}).", "Save it again as xlsx."
        ) from None
    return {name: rows for name, rows in sheets.items() if rows}


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    rows = [[cell_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged downwards shows one value beside several rows, but stores it in the first.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows
