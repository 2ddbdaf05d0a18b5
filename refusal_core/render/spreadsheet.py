"""A table as an Excel workbook."""

import io
from numbers import Real

import pandas as pd

from refusal_core.formatting.plain_text import shortened

_LONGEST_CELL = 32_700
_MOST_ROWS = 1_048_575
_WIDEST_COLUMN = 480


def fits_a_sheet(frame: pd.DataFrame) -> bool:
    return len(frame) <= _MOST_ROWS


def to_xlsx(frame: pd.DataFrame) -> bytes:
    import xlsxwriter  # type: ignore[import-untyped]

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        for row, cells in enumerate([tuple(frame.columns), *frame.itertuples(index=False)]):
            for column, cell in enumerate(cells):
                if pd.isna(cell):
                    continue
                # The general write() would turn some text into formulas and links.
                if isinstance(cell, Real):
                    sheet.write_number(row, column, cell)
                else:
                    sheet.write_string(row, column, shortened(str(cell), _LONGEST_CELL))
        sheet.freeze_panes(1, 0)
        sheet.autofit(_WIDEST_COLUMN)
    return file.getvalue()
