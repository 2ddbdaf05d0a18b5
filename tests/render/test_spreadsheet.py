import io

import openpyxl
import pandas as pd

from refusal_core.formatting.plain_text import line
from refusal_core.render.spreadsheet import to_xlsx


def test_text_is_never_a_formula_or_a_link_and_numbers_stay_numbers():
    texts = ["=SUM(A1)", "{=SUM(A1)}", "https://example.com", "拒绝", "007"]
    frame = pd.DataFrame({"=name": texts, "count": [1, 2, 3, 4, None]})
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(frame))).active
    assert [(c.value, c.data_type, c.hyperlink) for c in sheet["A"]] == [
        (text, "s", None) for text in ("=name", *texts)
    ]
    assert [cell.value for cell in sheet["B"]] == ["count", 1, 2, 3, 4, None]


def test_right_to_left_names_cannot_reorder_the_figures_after_them():
    assert line("مرحبا بكم (3 of 25)\u202e\n") == "مرحبا بكم\u200e (3 of 25)"
