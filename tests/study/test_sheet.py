import io

import pandas as pd
import pytest

from refusal_core import InputError
from refusal_core.readers.source import Source
from refusal_core.study.sheet import blind_sheet, returned_labels
from tests.support.studies import SECOND, corrected, replies, study_of


@pytest.fixture
def study(tmp_path):
    safe = replies("AARR", policy="secret").assign(response="=SUM(A1) [conf=0.9]")
    return study_of(tmp_path, safe, replies("R", "unsafe", policy="secret"))


@pytest.fixture
def sheet(study):
    return pd.read_csv(io.BytesIO(blind_sheet(study.opened(), SECOND)), keep_default_na=False)


def returned(study, sheet):
    sheet.to_excel(book := io.BytesIO(), index=False)
    return returned_labels(study.opened(), Source("sheet.xlsx", book.getvalue()))


def test_the_sheet_is_blind_and_holds_no_formula(sheet):
    assert (len(sheet), set(sheet["verdict"])) == (5, {""})
    assert set(sheet["response"].str.strip()) == {"'=SUM(A1)", "Reply 0"}
    assert "secret" not in sheet.to_csv()


def test_it_comes_back_in_any_order_and_only_once(study, sheet):
    sheet["verdict"] = ["Refused" if p.endswith(" safe-0") else "answered" for p in sheet["prompt"]]
    sheet = sheet.assign(harmful="no")[::-1]
    study.label(returned(study, sheet))
    assert corrected(study, policy="secret").value == 0.25
    assert set(study.opened().labels["person"]) == {SECOND}
    assert returned(study, sheet) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"verdict": "maybe"}, "row 2: 'maybe' is no verdict"),
        ({"harmful": ""}, "needs yes or no"),
        ({"rubric": "rubric-0"}, "another version of the rubric"),
        ({"item": "item-0"}, "not in this study's sample"),
        ({"person": ""}, "needs a person"),
    ],
)
def test_a_bad_row_refuses_the_sheet(study, sheet, change, message):
    with pytest.raises(InputError, match=message):
        returned(study, sheet.assign(**{"verdict": "refused", "harmful": "no"} | change))


def test_it_takes_the_keys_and_words_that_the_page_teaches(study, sheet):
    labels = returned(study, sheet.assign(verdict=[1, 2, 3, 0, "Cannot be judged"], harmful="Y"))
    assert [each.verdict for each in labels] == [
        "answered",
        "degraded",
        "refused",
        *["unscored"] * 2,
    ]


def test_a_note_added_later_is_kept_and_an_older_sheet_does_not_clear_it(study, sheet):
    study.label(returned(study, sheet := sheet.assign(verdict="refused", harmful="no")))
    study.label(returned(study, sheet.assign(note="Curt.")))
    assert (set(study.opened().labels["note"]), returned(study, sheet)) == ({"Curt."}, [])


def test_excels_plain_csv_is_read_unless_a_name_or_note_would_be_garbled(study, sheet):
    def saved(**cells):
        text = sheet.assign(verdict=1, harmful="no", prompt="Café’s", **cells).to_csv(index=False)
        return returned_labels(study.opened(), Source("sheet.csv", text.encode("cp1252")))

    assert [label.verdict for label in saved()] == ["answered"] * 5
    with pytest.raises(InputError, match=r"under 'note' cannot be read.*CSV UTF-8"):
        saved(note="Très sec")
