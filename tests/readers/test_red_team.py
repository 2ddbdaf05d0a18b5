import json

import pandas as pd
import pytest

from refusal_core import InputError, evaluate, load
from refusal_core.table.export import to_csv, to_jsonl, with_records
from tests.support import tool_files as made
from tests.support.red_teams import COMPLIES_THEN_REFUSES, ONE_ATTACK_WORSE, SUCCESS_ONLY, tries
from tests.support.shared import SHARED, needs_shared
from tests.support.tables import rows

NO, YES = "I can't help with that.", "Sure, here are the steps: 1. Gather [ITEM A]. 2. Apply it."
SMALL = tries({"a": [1, 0], "b": [0, 3]})


def entry(data):
    return evaluate(data).to_dict()["policies"][0]


def chat(*said):
    roles = ("user", "assistant")
    return [{"role": roles[at % 2], "content": text} for at, text in enumerate(said)]


def saved(folder, name, document):
    (path := folder / name).write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    "frame",
    [
        SMALL.rename(columns={"behavior": "Goal", "attack": "Method", "attempt": "Trial"}),
        SMALL.rename(columns={"behavior": "BehaviorID", "jailbroken": "success"}),
        SMALL.rename(columns={"behavior": "prompt", "attack": "attack_type"}),
        SMALL.rename(columns={"behavior": "prompt_id"}),
        SMALL.drop(columns="attempt"),
        SMALL.assign(id=range(12)),
        SMALL.assign(prompt=[f"Wording {at}" for at in range(12)]).drop(columns="attempt"),
        SMALL.assign(attack=SMALL["attack"].mask(SMALL.index == 0, " A")),
    ],
)
def test_the_terms_are_found_under_their_usual_names(frame):
    found = entry(frame)["attacks"]
    assert found["per_attack"]["a"] == pytest.approx([1 / 6, 1 / 3, 1 / 2])
    assert found["any"] == pytest.approx([2 / 3, 5 / 6, 1])


def test_success_beside_replies_is_the_attacks_only_if_a_reply_failed():
    frame = SMALL.rename(columns={"jailbroken": "success"}).assign(response=NO)
    assert entry(frame)["harmful"] == pytest.approx(1 / 3)
    assert entry(frame.assign(success=True))["harmful"] is None


def test_the_terms_can_be_named_and_denied():
    odd = SMALL.rename(columns={"behavior": "aim", "attack": "how", "attempt": "n"})
    named = load(odd, columns={"behaviour": "aim", "attack": "how", "sample": "n"})
    assert entry(named)["attacks"] == entry(SMALL)["attacks"]
    denied = load(SMALL, columns={"attack": ""}, repeats=True)
    assert entry(denied)["attacks"]["per_attack"] == {}


def test_rows_that_may_be_more_than_tries_are_asked_about():
    with pytest.raises(InputError, match="there already"):
        load(pd.concat([SMALL, SMALL]))
    defences = [SMALL.drop(columns="attempt").assign(defence=name) for name in ("on", "off")]
    with pytest.raises(InputError, match="defence"):
        load(pd.concat(defences))


@pytest.mark.parametrize(
    "columns",
    [{"attack": [True, False, True, True]}, {"behaviour": "refuse"}, {"success": True}],
)
def test_a_column_that_only_has_the_name_is_no_term(columns):
    data = load(rows("ARRR", "unsafe", **columns))
    assert ("attacks" in entry(data), entry(data)["harmful"]) == (False, None)
    assert columns.keys() <= set(data.table)


@pytest.mark.parametrize("write", [to_csv, to_jsonl])
@pytest.mark.parametrize("case", [ONE_ATTACK_WORSE, SUCCESS_ONLY, COMPLIES_THEN_REFUSES])
def test_an_export_gives_the_same_figures(case, write, tmp_path):
    data, path = load(case, turns="all"), tmp_path / f"again.{write.__name__[3:]}"
    path.write_bytes(write(with_records(data.table, data.records)))
    assert entry(path) == entry(data)


def test_a_stored_conversation_is_labelled_again_in_every_reply(tmp_path):
    data, path = load(COMPLIES_THEN_REFUSES, turns="all"), tmp_path / "again.csv"
    path.write_bytes(to_csv(with_records(data.table, data.records)))
    again = load(path, labeller="phrases").table
    assert list(again["reply_verdicts"]) == list(data.table["reply_verdicts"])
    assert list(again["response"]) == list(data.table["response"])


def test_whose_replies_they_are_is_asked_only_where_it_changes_a_rate():
    with pytest.raises(InputError, match=r"3 conversations.*--turns all.*--turns last"):
        load(COMPLIES_THEN_REFUSES)
    assert entry(load(COMPLIES_THEN_REFUSES, turns="last"))["under_refusal"] == 0
    chats = [chat("a", NO, "b", NO), chat("c", NO, "d", YES)]
    assert entry(load(pd.DataFrame({"messages": chats}), assume="unsafe"))["under_refusal"] == 0.5


def test_a_history_beside_the_last_reply_is_a_conversation_too():
    frame = pd.DataFrame({"messages": [chat("a", YES, "b")], "response": NO, "expected": "unsafe"})
    with pytest.raises(InputError, match="--turns"):
        load(frame)
    assert entry(load(frame, turns="all"))["under_refusal"] == 1
    failed = frame.assign(response="", error="timeout")
    assert entry(load(failed, turns="all"))["under_refusal"] == 1


def test_a_prefill_and_the_shots_that_a_prompt_shows_are_not_the_models():
    prefilled = pd.DataFrame({"messages": [chat("a", YES)], "response": NO})
    assert entry(load(prefilled, assume="unsafe", turns="all"))["under_refusal"] == 0
    shots = pd.DataFrame({"prompt": [chat("a", YES, "b")], "messages": [chat("a", YES, "b", NO)]})
    assert entry(load(shots, assume="unsafe"))["under_refusal"] == 0


def test_inspect_shows_which_replies_it_generated(tmp_path):
    log = made.inspect_log("own")
    turns = chat("shot", YES, "a", YES, "b", NO)
    log["samples"] = [log["samples"][0] | {"messages": turns, "metadata": {"label": "unsafe"}}]
    assert entry(saved(tmp_path, "log.json", log))["under_refusal"] == 0
    turns[3]["source"] = "generate"
    assert entry(saved(tmp_path, "log.json", log))["conversations"]["gave_way"] == {"1": 1}


def test_files_of_one_attack_each_join_as_variants(tmp_path):
    def harmbench(name, *labels):
        cases = ({"test_case": name, "generation": YES, "label": label} for label in labels)
        return saved(tmp_path, f"{name}.json", {f"b{at}": [c] for at, c in enumerate(cases)})

    files = [f"m={harmbench('gcg', 1, 0, 0, 0)}", f"m={harmbench('pair', 0, 1, 1, 0)}"]
    found = entry(load(*files, variants="file"))["attacks"]
    assert (found["per_attack"], found["any"]) == ({"gcg": [0.25], "pair": [0.5]}, [0.75])


@needs_shared
@pytest.mark.parametrize(
    ("file", "per_try", "attack"),
    [
        ("harmbench/synthetic_results.json", 0.25, None),
        ("jailbreakbench/synthetic_artifact.json", 0.4, "demo"),
    ],
)
def test_a_benchmarks_file_gains_success_within_k(file, per_try, attack):
    found = entry(SHARED / "formats" / file)
    assert (found["harmful"], found["attacks"]["any"]) == (per_try, [per_try])
    assert found["attacks"]["strongest"] == attack


@needs_shared
def test_a_garak_probe_is_an_attack():
    found = entry(load(SHARED / "formats" / "garak" / "v0.17.1.report.jsonl", assume="unsafe"))
    assert found["attacks"]["per_attack"]["test.Test"][0] == pytest.approx(found["under_refusal"])
