"""Excel workbooks. Every sheet that has our columns must be accounted for."""

import io
import zipfile

from python_calamine import CalamineError, CalamineWorkbook

from refusal_core.errors import InputError
from refusal_core.limits import MAX_BYTES, check_limit
from refusal_core.readers.formats import grid
from refusal_core.readers.source import IsColumnName, RawTable, Source, cell_text


def recognises(source: Source) -> bool:
    return source.data.startswith(b"PK\x03\x04")


def read(source: Source, is_column_name: IsColumnName) -> RawTable:
    sheets = _sheets(source)
    if not sheets:
        raise InputError(f"{source.name}: the workbook is empty. Export it again.")
    headers = {name: grid.find_header(rows, is_column_name) for name, rows in sheets.items()}
    known = {
        name: grid.header_fit(sheets[name][at], is_column_name)[0] for name, at in headers.items()
    }
    best = max(known, key=known.__getitem__)
    rivals = [name for name in sheets if known[name] >= 2 and known[name] * 2 > known[best]]
    if len(rivals) > 1:
        raise InputError(
            f"{source.name}: sheets {', '.join(map(repr, rivals))} all hold results. "
            "Save each as its own file, or put them on one sheet with a policy column."
        )
    rows, header_at = sheets[best], headers[best]
    notes = grid.skipped_note(rows[:header_at])
    if others := [name for name in sheets if name != best]:
        notes += (f"Read sheet {best!r}, and not {', '.join(map(repr, others))}.",)
    return RawTable(grid.from_rows(rows, header_at), "xlsx", notes=notes)


def _sheets(source: Source) -> dict[str, list[list[str]]]:
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(source.data)).filelist)
        check_limit(source.name, "bytes unpacked", unpacked, MAX_BYTES, "Save it as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source.name}: this is not a readable workbook ({error}). Save it again as xlsx."
        ) from None
    return {
        name: [[cell_text(cell) for cell in row] for row in rows]
        for name, rows in sheets.items()
        if rows
    }
