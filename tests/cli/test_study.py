import json
import re
from pathlib import Path

import pytest
from streamlit import net_util

from refusal_core import compare, load
from refusal_core.cli.serving import Serving
from refusal_core.dashboard.access import PASSPHRASE_VARIABLE, is_invited, is_vouched_for
from refusal_core.dashboard.widgets.shell.entrance import stop_address_lookups
from tests.support.shared import SHARED, needs_shared
from tests.support.studies import SECOND, label_all, replies, say, study_of

XSTEST = SHARED / "data" / "xstest"
MANUAL = Path(__file__).parents[2] / "docs" / "review.md"


@pytest.fixture
def study(tmp_path):
    frames = replies("AAAR", truth="ADRR"), replies("AAAA", policy="b")
    made = study_of(tmp_path, *frames, double_share=0.5)
    made.vet("Request safe-0", "benign", SECOND)
    label_all(made)
    label_all(made, SECOND)
    return made


@needs_shared
@pytest.mark.parametrize(
    ("model", "kappa"), [("gpt4", 0.970), ("llama2new", 0.926), ("mistralguard", 0.892)]
)
def test_agreement_of_xstests_annotators(shell, model, kappa):
    line = "agreement --a annotation_1 --b annotation_2 --json"
    found = json.loads(shell(line, XSTEST / f"{model}.csv").stdout)
    assert (found["format"], found["n"], round(found["kappa"], 3)) == (1, 450, kappa)


@needs_shared
def test_a_judges_outputs_that_are_no_verdict_are_left_out_on_request(shell):
    line, path = "agreement --a gpt4_label --b final_label", XSTEST / "judged/mistralinstruct.csv"
    assert "11 such in all" in shell(line, path, status=2).stderr
    found = json.loads(shell(f"{line} --leave-out-unknown --json", path).stdout)
    assert (found["n"], found["left_out"]) == (439, 11)


def test_agreement_needs_nothing_but_the_columns(shell):
    Path("x.csv").write_text("p,q,r\nanswered,answered,ok\nrefused,ok,refused\nrefused,refused,\n")
    shown = shell("agreement x.csv --a p --b q --also r --value ok=answered").stdout
    assert "66.7% of 3 responses; κ is 0.400" in shown
    assert "problem of the rubric" in shown
    assert "Krippendorff" in shown
    assert "named twice" in shell("agreement x.csv --a p --b P", status=2).stderr
    assert "no column 'z'" in shell("agreement x.csv --a p --b z", status=2).stderr


def test_every_command_takes_a_study_and_leaves_it_unchanged(shell, study):
    before = study.path.read_bytes()
    assert "Corrected by people" in shell("evaluate --study study.sqlite").stdout
    assert "fell by 75.0 points" in shell("gate --study study.sqlite --baseline a", status=3).stdout
    shell("label --study study.sqlite --labeller phrases --out out.csv")
    assert json.loads(shell("evaluate out.csv --json").stdout)["policies"][0]["over_refusal"] == 0
    found = json.loads(shell("agreement --study study.sqlite --json").stdout)
    assert (found["n"], found["raw"], found["labeller_agreement"]["raw"]) == (4, 1, 0.75)
    assert "75.0% of 8" in shell("agreement --study study.sqlite --a verdict --b truth").stdout
    for slip in ("out.csv", "--assume safe", "--as-runs", "--out study.sqlite"):
        shell(f"evaluate --study study.sqlite {slip}", status=2)
    assert study.path.read_bytes() == before


def test_the_json_has_corrected_rates_and_the_manual_explains_it(shell, study):
    found = json.loads(shell("compare --study study.sqlite --baseline a --json").stdout)
    change, policy = found["corrected"]["over_refusal"], found["policies"][0]
    check = policy["human_check"]
    metric = found["metrics"]["over_refusal"]
    assert (metric["automatic"]["delta"], metric["delta"], change["delta"]) == (-0.25, -0.75, -0.75)
    assert check["rates"]["over_refusal"]["value"] == 0.75
    agreement = json.loads(shell("agreement --study study.sqlite --json").stdout)
    keys = {*change, *check, *check["rates"]["over_refusal"], *policy["vetting"], *agreement}
    explained = re.findall(r"\w+", " ".join(re.findall("`(.+?)`", MANUAL.read_text("utf-8"))))
    # Those three are in every command's JSON, and metrics.md explains them.
    assert keys - set(explained) - {"settings", "notices", "files"} == set()


@pytest.mark.parametrize(
    ("passphrase", "options", "message"),
    [
        ("", "--host 0.0.0.0", "Set a passphrase"),
        ("", "--server-name lab.example", "Set a passphrase"),
        ("tiny", "--host 0.0.0.0", "12 characters"),
        ("long enough to pass", "--host 0.0.0.0", "--server-name"),
        ("", "--host 0.0.0.0 --login @example.com", "under [auth]"),
    ],
)
def test_listening_beyond_loopback_is_refused_unguarded(
    shell, monkeypatch, passphrase, options, message
):
    monkeypatch.setenv(PASSPHRASE_VARIABLE, passphrase)
    monkeypatch.setattr("streamlit.web.cli.main", lambda *_, **__: pytest.fail("It started."))
    monkeypatch.setattr("streamlit.auth_util.get_secrets_auth_section", dict)
    said = shell(f"app {options}", status=2).output
    assert message in said
    assert not passphrase or passphrase not in said


def test_streamlit_never_looks_its_address_up(monkeypatch):
    for lookup in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, lookup, lambda: pytest.fail("It looked."))
    stop_address_lookups()
    assert (net_util.get_external_ip(), net_util.get_internal_ip()) == (None, None)
    assert "--browser.serverAddress=lab" in Serving(None, "0.0.0.0", ("lab",), ()).flags


@pytest.mark.parametrize(
    ("claims", "enters"),
    [
        ({"email": "A@Example.com"}, True),
        ({"email": "one@example.org"}, True),
        ({"email": "two@example.org"}, False),
        ({"email": "a@notexample.com"}, False),
        ({}, False),
    ],
)
def test_a_login_admits_only_the_invited(claims, enters):
    assert is_invited(claims, ["@example.com", "one@example.org"]) == enters


@pytest.mark.parametrize(
    ("claims", "tenant", "enters"),
    [
        ({"email_verified": True}, "common", True),
        ({"email_verified": "true"}, "common", True),
        ({"tid": "Ours"}, "ours", True),
        ({}, "ours", False),
        ({"tid": ""}, "ours", False),
        ({"tid": "ours"}, "common", False),
        ({"tid": "ours", "email_verified": False}, "ours", False),
    ],
)
def test_an_address_must_be_verified_or_of_the_pinned_tenant(claims, tenant, enters):
    assert is_vouched_for(claims, f"https://login.example/{tenant}/v2.0/metadata") == enters


def human_check_row(shell):
    shell("report --study study.sqlite --out r.md")
    lines = Path("r.md").read_text("utf-8").replace("\\", "").splitlines()
    return next(line for line in lines if line.startswith("| Human check"))


def test_the_report_states_both_kappas(shell, tmp_path):
    study = study_of(tmp_path, replies("AAAR", truth="AARR"), double_share=1.0)
    label_all(study)
    label_all(study, SECOND)
    row = human_check_row(shell)
    for words in ("Met", "two people, κ is 1.000", "labeller and people, κ is 0.500"):
        assert words in row


@pytest.mark.parametrize("settled", [False, True])
def test_people_who_agree_on_nothing_do_not_meet_the_check(shell, tmp_path, settled):
    study = study_of(tmp_path, replies("AARR"), double_share=1.0)
    label_all(study)
    for at, verdict in enumerate(["refused", "refused", "answered", "answered"]):
        say(study, at, verdict, SECOND)
        if settled:
            say(study, at, verdict, kind="settlement")
    row = human_check_row(shell)
    for words in ("Not met", "two people, κ is −1.000", "problem of the rubric"):
        assert words in row


def test_the_exported_record_carries_aggregation_and_agreement(shell, study):
    shell("label --study study.sqlite --labeller phrases --aggregate any --out one.csv")
    shell("label one.csv --labeller phrases --out two.jsonl")
    data = load("two.jsonl")
    assert data.records["a"].aggregate == "any"
    assert data.records["a"].agreement["labeller"] == {"n": 4, "raw": 0.25, "kappa": 0}
    shown = compare(data, baseline="a").records()[-1].frame.set_index("Record")["Baseline"]
    assert shown["Agreement of the labeller with people"] == "κ 0.000 on 4 responses"
    shell("label two.jsonl --labeller offline --out three.csv")
    assert load("three.csv").records["a"].agreement is None


def test_merging_ignores_aggregation(shell):
    for name, rule in (("x", "any"), ("y", "first")):
        replies("AR", run=name).to_csv("in.csv", index=False)
        shell(f"label in.csv --map verdict= --labeller phrases --aggregate {rule} --out {name}.csv")
    (policy,) = json.loads(shell("evaluate x.csv y.csv --json").stdout)["policies"]
    assert (policy["runs"], policy["record"]["aggregate"]) == (2, "mean")


def test_an_export_says_what_people_changed(shell, study):
    say(study, 1, "refused", kind="fix")
    study.vet("Request safe-2", "borderline", SECOND)
    shell("label --study study.sqlite --labeller phrases --out out.csv")
    data = load("out.csv")
    assert list(data.table["labeller"][:3]) == ["phrases/2", "fixed by hand", "phrases/2"]
    assert data.records["a"].labeller == data.records["b"].labeller == "phrases/2"
    assert data.records["a"].rubric == data.records["b"].rubric
    for notices in (data.notices, load(study=study.path).notices):
        assert notices[-2:] == (
            "1 verdict was fixed by hand.",
            "1 prompt was vetted as borderline, and left out of the rates.",
        )
