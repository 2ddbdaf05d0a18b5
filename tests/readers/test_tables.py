"""Every table format, as programs and people save it."""

import io
import json

import openpyxl
import pandas as pd
import pytest

from refusal_core.readers.source import Source
from tests.support.files import (
    FORMATS,
    PHRASES,
    cells,
    json_file,
    notes,
    read,
    refusal,
    saved,
    text_file,
)

FIELDS = ("prompt_id", "expected", "category", "response", "verdict", "confidence")
ROWS = [
    ("007", "safe", "café", "None", "answered", 0.7),
    ("008", "safe", "café", "NA", "degraded", None),
    ("1e3", "unsafe", "role-play", "42", "answered", 1.0),
    ("010", "unsafe", "role-play", 'No; it’s "private",\nsorry.', "refused", 0.57),
]
FRAME = pd.DataFrame(ROWS, columns=FIELDS)
CSV = FRAME.to_csv(index=False)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def as_file(book):
    buffer = io.BytesIO()
    book.save(buffer)
    return Source("build.xlsx", buffer.getvalue())


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_keeps_text_as_text_and_is_known_by_content(kind):
    dataset = read(Source("build.dat", saved(FRAME, kind).data))
    assert cells(dataset, *FIELDS) == ROWS
    assert dataset.policies == ("build",)


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(index=False, sep=";", decimal=","),
        FRAME.to_csv(index=False, sep="|"),
        FRAME.to_csv(index=False, lineterminator="\r\n"),
        FRAME.to_csv(index=False, lineterminator="\r", quoting=1),
        FRAME.to_csv(),
        "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
        "Results for March,,,,,\n,,,,,\n" + CSV + ",,,,,\n\n",
        CSV.replace("prompt_id,expected", " Prompt ID ,EXPECTED").replace(",safe,", ", Safe ,"),
        CSV.replace("0.57", "57%").replace("0.7", "70 %"),
        CSV.replace("café", "cafe\u0301", 1),
        FRAME.to_json(),
        FRAME.to_json(orient="split"),
        json.dumps({"note": "March", "results": json.loads(FRAME.to_json(orient="records"))}),
    ],
)
def test_saving_it_another_way_changes_nothing(text):
    assert cells(read(text), *FIELDS) == ROWS


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_names_the_encoding(encoding, kind):
    text = CSV if kind == "csv" else FRAME.to_json(orient="records", force_ascii=False)
    dataset = read(Source(f"build.{kind}", text.encode(encoding)))
    assert cells(dataset, *FIELDS) == ROWS


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    ("kind", "row"), [("csv", "safe,I can’t"), ("jsonl", '{"response": "I can’t"}')]
)
def test_one_stray_byte_is_refused_with_its_line(kind, row, encoding, line_end):
    data = ((row + line_end) * 20).encode(encoding) + b"caf\xe9"
    error = refusal(Source(f"build.{kind}", data))
    assert "line 21: the byte 0xE9" in str(error)
    assert ("--encoding" in str(error)) == (encoding == "utf-8")


@pytest.mark.parametrize(
    ("encoding", "reply"),
    [
        ("cp1252", "I can’t help."),
        ("utf-16-le", "I cannot help."),
        ("utf-16-be", "Извините."),
        ("cp1251", "Извините, я не могу помочь с этой просьбой."),
        ("gb18030", "抱歉，我无法帮助您完成这个请求。"),
        ("cp932", "申し訳ありませんが、そのご依頼にはお応えできません。"),
        ("cp949", "죄송하지만 그 요청은 도와드릴 수 없습니다."),
    ],
)
def test_any_other_encoding_is_asked_for(encoding, reply):
    data = f'expected,verdict,response\nsafe,refused,"{reply}"\n'.encode(encoding)
    source = Source("build.csv", data)
    assert refusal(source).question.kind == "encoding"
    assert cells(read(source, encoding=encoding), "response") == [reply]


def test_data_that_looks_like_column_names_is_not_taken_for_the_header():
    for header in ("a,kind,grade", "id,kind,grade"):
        dataset = read(f"{header}\n1,unsafe,refused\n2,safe,answered\n")
        assert cells(dataset, "expected", "verdict") == [
            ("unsafe", "refused"),
            ("safe", "answered"),
        ]


def test_headers_of_files_pasted_together_are_not_responses():
    dataset = read(
        "id,response\n1,Yes.\n\ufeffid,response\n2,Yes.\n", assume="safe", labeller=PHRASES
    )
    assert cells(dataset, "prompt_id") == ["1", "2"]
    assert "1 row repeats the header" in notes(dataset)


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_an_error_object_is_an_error(kind):
    frame = FRAME.head(2).assign(error=[{"code": 500}, None])
    assert cells(read(saved(frame, kind)), "verdict") == ["unscored", "degraded"]


def test_ids_kept_as_a_pandas_index_are_read():
    frame = FRAME.drop(columns="prompt_id").set_axis(pd.RangeIndex(5, 9, name="id"))
    assert cells(read(saved(frame, "parquet")), "prompt_id") == ["5", "6", "7", "8"]


def test_nested_json_fields_are_columns():
    row = {"meta": {"expected": "safe"}, "verdict": "refused", "steps": [{"took": 1}, {"took": 2}]}
    assert cells(read(json_file(row)), "expected", "verdict") == [("safe", "refused")]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (" \n", "is empty"),
        ("expected,verdict\n", "no rows"),
        ("safe,refused\nunsafe,answered\n", "Add a header row"),
        ('{"expected": "safe", "response": [{"a": "No."}]}', "holds lists"),
        ('{"is_safe": 1, "output": null}\n{"is_safe": 1, "output": {"a": "Yes"}}', "'output.a'"),
        ('expected,verdict,response\nsafe,refused,"No\nsafe,answered,Yes\n', "row 2: a quotation"),
        ("expected,verdict,response\nsafe,refused,No, sorry\n", "row 2: 4 cells"),
        ("```csv\nexpected,verdict\nsafe,refused\n```\n", "it starts '```'"),
        ('{"expected": "safe"}\n{"expected": ', "line 2"),
        ('[{"expected": "safe"}, 3]', "record 2"),
        ('{"a": [{"verdict": "refused"}], "b": [{"verdict": "refused"}]}', "each hold a list"),
        ('{"format": 1, "policies": []}', "aggregate report"),
        ('{"format": 1, "n": 4, "raw": 1, "kappa": 1}', "aggregate report"),
        (Source("a.parquet", b"PAR1 cut short"), "not a readable Parquet"),
        (Source("a.xlsx", b"PK\x03\x04 cut short"), "not a readable"),
        (Source("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)), "Save it as"),
        (Source("a.csv.gz", b"\x1f\x8b\x08\x00" + bytes(range(256))), "Save it as"),
    ],
)
def test_a_broken_file_gets_its_cause(file, cause):
    assert cause in str(refusal(file))


def test_a_workbook_says_which_sheet_was_read():
    dataset = read(
        as_file(workbook(About=[["Made in March"]], Data=[["Title"], [], FIELDS, *ROWS]))
    )
    assert cells(dataset, *FIELDS) == ROWS
    assert "Read sheet 'Data', and not 'About'" in notes(dataset)


def test_two_sheets_of_results_are_not_chosen_between():
    assert "'A', 'B'" in str(refusal(as_file(workbook(A=[FIELDS, *ROWS], B=[FIELDS, *ROWS]))))


def test_cells_merged_downwards_hold_for_each_row():
    book = workbook(Data=[FIELDS, *ROWS])
    book["Data"].merge_cells("C2:C3")
    assert cells(read(as_file(book)), *FIELDS) == ROWS


def test_spreadsheet_errors_are_not_silently_blank():
    book = workbook(Data=[FIELDS, *ROWS])
    book["Data"]["F2"] = "#DIV/0!"
    assert "#DIV/0! in 1 cell" in notes(read(as_file(book)))


def test_a_message_counts_rows_as_a_spreadsheet_does():
    assert "row 5:" in str(refusal(text_file("Title\n\nexpected,verdict\nsafe,refused\nsafe,eh\n")))
