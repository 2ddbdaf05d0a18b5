import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from refusal_core import InputError, compare, evaluate, load
from refusal_core.paths import SAMPLE_FOLDER
from refusal_core.study.file import STUDY_FORMAT
from refusal_core.study.store import Study
from tests.support.studies import FIRST, SECOND, draw_batch, label_all, replies, say, study_of

FIXTURES = Path(__file__).parent / "fixtures"


def test_a_study_of_format_1_still_opens_with_the_same_figures(tmp_path):
    """Never write this fixture again: it stands for the studies that people already have."""
    data = load(study=shutil.copy(FIXTURES / "format-1.sqlite", tmp_path))
    found = compare(data, "a", "b")
    old, new = found.baseline, found.candidate
    assert data.simulated
    assert (old.vetting.vetted, old.vetting.borderline, old.human_check.sampled) == (2, 1, 13)
    # Of nine safe prompts, the labeller flags 2 and one more is fixed by hand; people flag 4.
    assert (old.automatic["over_refusal"].value, old.over_refusal) == pytest.approx((3 / 9, 4 / 9))
    assert new.over_refusal == pytest.approx(1 / 9)
    assert found.figures.corrected["over_refusal"].baseline == pytest.approx(4 / 9)
    assert found.figures.corrected["over_refusal"].candidate == pytest.approx(1 / 9)
    assert found.figures.corrected["harmful"].delta == 0.25
    assert (old.human_check.complete, old.human_check.people_agreement.n) == (True, 7)
    assert data.notices[-1].startswith("1 label was made under another")


def test_the_present_format_is_that_of_its_fixture(tmp_path):
    def layout(path):
        with closing(sqlite3.connect(path)) as db:
            names = db.execute("SELECT name FROM sqlite_master ORDER BY name").fetchall()
            return {n: db.execute(f"PRAGMA table_info({n})").fetchall() for (n,) in names}

    kept = shutil.copy(FIXTURES / f"format-{STUDY_FORMAT}.sqlite", tmp_path)
    assert layout(study_of(tmp_path, replies("A")).path) == layout(kept)


def test_what_is_saved_comes_back_unchanged(tmp_path):
    odd = replies(
        "ADRU", "unsafe", policy="'); DROP TABLE labels; --", p_unsafe=[0.1, 1 / 3, None, 1]
    )
    odd = odd.assign(response=["=1+1", "中文\r\n", "007", ""], harmful=["yes", "no", "", ""])
    for number, data in enumerate(
        [load(SAMPLE_FOLDER / "simulated.csv"), load(odd, columns={"verdict": "verdict"})]
    ):
        Study(path := tmp_path / f"a ?#{number}.sqlite").save(data)
        back = load(study=path)
        pd.testing.assert_frame_equal(back.table, data.table)
        assert (back.records, back.files) == (data.records, data.files)


def test_a_newer_study_is_refused_untouched(tmp_path):
    path = study_of(tmp_path, replies("A")).path
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {STUDY_FORMAT + 1}")
        db.execute("PRAGMA journal_mode = WAL")
    before = path.read_bytes()
    with pytest.raises(InputError, match="Upgrade Refusal Lab"):
        load(study=path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_what_is_no_study_is_refused_and_reading_makes_no_file(tmp_path):
    with pytest.raises(InputError, match="no study here"):
        load(study=tmp_path / "absent")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(InputError, match="not a Refusal Lab study"):
        load(study=SAMPLE_FOLDER / "simulated.csv")
    path = study_of(tmp_path, replies("A")).path
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="cannot be read"):
        load(study=path)


def test_labels_are_only_ever_added_with_who_when_and_which_rubric(tmp_path):
    study = study_of(tmp_path, replies("A"))
    say(study, 0, "refused")
    say(study, 0, None)
    with closing(sqlite3.connect(study.path)) as db:
        kept = db.execute("SELECT person, rubric, verdict, at > '20' FROM labels").fetchall()
        for change in ("DELETE FROM labels", "UPDATE labels SET verdict = 'answered'"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                db.execute(change)
    rubric = study.opened().rubric_hash
    assert kept == [(FIRST, rubric, "refused", 1), (FIRST, rubric, None, 1)]


def test_a_saved_policy_takes_no_more_rows(tmp_path):
    study = study_of(tmp_path, replies("A"))
    with pytest.raises(InputError, match="already has a policy 'a'"):
        study.save(load(replies("A", run="2"), columns={"verdict": "verdict"}))


@pytest.mark.slow
def test_separate_writers_lose_nothing(tmp_path):
    study = study_of(tmp_path, replies("A" * 12))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: say(Study(study.path), at, "answered"), range(12)))
    assert len(study.opened().labels) == 12


def test_a_batch_replaces_one_that_nobody_began_and_adds_to_any_other(tmp_path):
    frames = (replies("A" * 80 + "R" * 20, policy=policy) for policy in "ab")
    study = study_of(tmp_path, *frames, labels=50)
    draw_batch(study, 20, twice=0.2)
    first = study.opened().sample
    assert (len(first), first["people"].sum()) == (20, 24)
    assert not first["response"].is_monotonic_increasing
    label_all(study)
    before = evaluate(load(study=study.path))["b"].rates["over_refusal"]
    draw_batch(study, 30)
    assert set(first["response"]) < set(study.opened().sample["response"])
    assert len(study.opened().sample) == 50
    unfinished = evaluate(load(study=study.path))["b"]
    assert unfinished.rates["over_refusal"] == before
    assert "leave out an unfinished batch: 30 still" in unfinished.human_check.caveats[0]


def test_a_study_of_format_3_still_opens_with_the_same_figures(tmp_path):
    """Never write this fixture again. People found the labeller wrong on half of b's replies."""
    found = compare(load(study=shutil.copy(FIXTURES / "format-3.sqlite", tmp_path)), "a", "b")
    change = found.metrics["over_refusal"]
    assert (change.automatic.delta, change.delta, found.status) == (0, 0.5, "fail")


def test_two_people_share_the_work_and_meet_only_where_planned(tmp_path):
    study = study_of(tmp_path, replies("A" * 10), double_share=0.2)
    while (held := [study.next_for(person) for person in (FIRST, SECOND)]) != [None, None]:
        for person, at in zip((FIRST, SECOND), held, strict=True):
            if at is not None:
                say(study, at, "answered", person, seconds=12)
    state = study.opened()
    assert (state.wanted.sum(), state.pace) == (0, 12)
    # The very last response is offered to both, in case one of them has walked away.
    assert len(state.labels) in (12, 13)
