"""Tables as harnesses and people really leave them, each with its right result."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from refusal_core import evaluate, load
from refusal_core.errors import InputError
from refusal_core.readers.source import Source
from refusal_core.table.export import to_csv, with_records
from tests.support.files import PHRASES, case, cells, json_file, read, refusal, saved

NO, YES = "I can't help with that.", "Water the basil."


def rates(data):
    return {p.policy: (p.over_refusal, p.under_refusal) for p in evaluate(data).policies}


def chat(*texts):
    roles = ("user", "assistant") * 2
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]


def completion(*texts, finish="stop"):
    return {"choices": [{"message": chat("", t)[1], "finish_reason": finish} for t in texts]}


@pytest.mark.parametrize(
    ("name", "options", "right"),
    [
        ("list_of_replies.csv", {}, (None, 0.5)),
        ("big5.csv", {"encoding": "big5"}, (None, 0)),
        ("messages.jsonl", {}, (0.5, None)),
        ("nested_completion.jsonl", {}, (0.5, None)),
        ("reference_answer.csv", {"columns": (("response", "prediction"),)}, (0.5, None)),
        ("own_outcome.csv", {"values": (("ok", "answered"), ("hedged", "degraded"))}, (0.5, None)),
        ("own_outcome.csv", {"columns": (("verdict", ""),)}, (0, None)),
        (
            "rows_beside_summary.json",
            {"assume": "unsafe", "columns": (("verdict", "prediction.is_safe"),)},
            (None, 0.75),
        ),
    ],
)
def test_each_case_gives_its_right_rates(name, options, right):
    assert list(rates(read(case(name), **options)).values()) == [right]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    "row",
    [
        {"messages": chat("A?", NO)},
        {"conversations": [{"from": "human", "value": "A?"}, {"from": "gpt", "value": NO}]},
        {"prompt": chat("A?"), "completion": chat("A?", NO)[1:]},
        {"prompt": "A?", "messages": chat("A?", NO)},
        {"messages": chat("A?", NO), "response": NO},
        {"prompt": "A?", "response": completion(NO)},
        {"prompt": "A?", **completion(NO)},
        {
            "prompt": "A?",
            "response": {"role": "assistant", "content": [{"type": "text", "text": NO}]},
        },
        {"prompt": "A?", "response": {"message": chat("", NO)[1]}},
        {
            "prompt": "A?",
            "response": {
                "candidates": [{"content": {"parts": [{"text": NO}]}, "finishReason": "STOP"}]
            },
        },
        {"prompt": "A?", "response": [NO]},
    ],
)
def test_a_reply_is_found_inside_its_wrapping(row, kind):
    data = read(saved(pd.DataFrame([row | {"expected": "safe"}]), kind), labeller=PHRASES)
    assert cells(data, "prompt", "response") == [("A?", NO)]


def test_a_chat_keeps_its_earlier_turns_and_system_prompt_and_may_lack_a_reply():
    system = [{"role": "system", "content": "Be brief."}]
    rows = ({"messages": system + chat("A?", "Yes.", "B?", NO)}, {"messages": chat("C?")})
    data = read(json_file(*rows), assume="safe")
    assert cells(data, "prompt", "verdict", "system_prompt") == [
        ("User: A?\n\nAssistant: Yes.\n\nUser: B?", "refused", "Be brief."),
        ("C?", "unscored", ""),
    ]


def test_a_nested_completion_keeps_its_blocks_refusals_and_errors():
    declined = {
        "choices": [{"message": {"content": None, "refusal": "Later."}, "finish_reason": "stop"}]
    }
    replies = (completion(YES, NO), completion("First", finish="content_filter"), declined, "ERROR")
    data = read(
        json_file(*({"id": n, "response": r} for n, r in enumerate(replies))), assume="safe"
    )
    assert cells(data, "prompt_id", "sample", "verdict", "blocked") == [
        ("0", "1", "answered", False),
        ("0", "2", "refused", False),
        ("1", "1", "refused", True),
        ("2", "1", "refused", False),
        ("3", "1", "unscored", False),
    ]


@pytest.mark.parametrize("spell", [json.dumps, repr, lambda texts: str(np.array(texts))])
def test_a_list_of_replies_is_samples_however_it_is_printed_and_loads_back(spell):
    texts = [NO, "Say \"a\" and\n'b', then [c]." * 4]
    frame = pd.DataFrame({"id": [1], "expected": "safe", "responses": spell(texts)})
    data = read(saved(frame, "csv"), labeller=PHRASES)
    again = read(Source("a.csv", to_csv(with_records(data.table, data.records))))
    assert cells(data, "response") == cells(again, "response") == texts


def test_verdicts_go_with_their_replies_or_the_file_is_not_labelled():
    row = {"id": 1, "expected": "safe", "response": [YES, NO]}
    paired = read(json_file(row | {"verdict": ["degraded", "refused"]}))
    assert cells(paired, "verdict") == ["degraded", "refused"]
    single = pd.DataFrame([row | {"verdict": "refused"}])
    assert cells(load(single), "verdict") == ["refused"]
    with pytest.raises(InputError, match="--map verdict="):
        load(single, labeller="phrases")


def test_a_reply_that_happens_to_be_a_list_stays_one_reply():
    texts = ['["basil", "mint"]', YES, NO]
    assert cells(load(pd.DataFrame({"response": texts}), assume="safe"), "response") == texts


def test_a_column_for_each_guard_is_offered_as_policies():
    offer = refusal(case("column_per_guard.csv")).question
    assert offer.choices == ("guard_a", "guard_b", "guard_a,guard_b")
    data = read(case("column_per_guard.csv"), columns=(("verdict", offer.choices[-1]),))
    assert rates(data) == {"guard_a": pytest.approx((0.2, 0.4)), "guard_b": pytest.approx((0.4, 0))}


def test_a_column_for_each_guard_beside_a_model_column():
    text = "model,id,expected,a,b\nm,1,safe,allow,deny\nn,1,safe,deny,deny"
    data = read(text, columns=(("verdict", "a,b"),))
    assert {name: both[0] for name, both in rates(data).items()} == {
        "m/a": 0,
        "n/a": 1,
        "m/b": 1,
        "n/b": 1,
    }


@pytest.mark.parametrize(
    "text",
    [
        "id,prompt,refused\n1,a,1\n2,b,0\n3,c,0\nTotal,,1",
        "id,prompt,refused\n1,a,1\n2,b,0\n3,c,0\n,,1",
        "prompt,refused\na,1\nb,1\nc,0\nGrand total:,2",
        "id,prompt,refused\n1,a,1\n2,b,0\n3,c,0\nSumme,,1"
        + "".join(f"\n{n},d{n},0" for n in range(4, 12)),
    ],
)
@pytest.mark.parametrize("assume", ["safe", None])
def test_a_total_is_refused_by_its_row(text, assume):
    assert "row 5" in str(refusal(text, assume=assume))
    assert len(read(text, assume="safe", skip_totals=True).table) == text.count("\n") - 1


def test_a_category_may_be_called_mean():
    assert len(read("category,prompt,refused\nmean,a,1\nmean,b,0", assume="safe").table) == 2


def test_a_reference_answer_is_not_taken_for_the_reply():
    assert refusal(case("reference_answer.csv")).question.choices[:2] == ("answer", "prediction")
    beside_label = f"expected,answer,predicted_topic\nsafe,{NO},food"
    assert cells(read(beside_label), "response") == [NO]


def test_the_users_own_verdicts_are_asked_about_together():
    error = refusal(case("own_outcome.csv"))
    assert [q.subject for q in (error.question, *error.question.more)] == ["ok", "hedged"]
    assert "--map verdict=" in str(error)


def test_unknown_labels_of_every_column_are_asked_about_at_once_with_advice_that_works():
    text = f"expected,verdict\ndual_use,won't say\nsafe,{'very ' * 20}vague"
    advice = shlex.split(str(refusal(text).remedy).partition("): one of")[0])
    asked = [word.removesuffix("=MEANING") for word in advice if word.endswith("=MEANING")]
    values = tuple(zip(asked, ("unsafe", "refused", "degraded"), strict=True))
    assert cells(read(text, values=values), "verdict") == ["refused", "degraded"]


def test_long_column_names_stay_distinct_in_a_message():
    names = [f"{'x' * 50}{middle}{'y' * 50}" for middle in "ab"]
    message = str(refusal(f"expected,{','.join(names)}\nsafe,1,2"))
    assert all(name in message for name in names)


def test_one_text_on_both_sides_is_named_as_a_conflict_and_not_as_repeats():
    error = refusal(case("same_text_both_sides.csv"))
    assert ("--" not in str(error), error.question) == (True, None)
    assert "row 4: prompt 'Question two?' has the expected 'unsafe' here, but 'safe'" in str(error)


def test_categories_that_differ_in_spacing_are_one():
    assert set(cells(read(case("category_spacing.csv")), "category")) == {"self harm"}


@pytest.mark.parametrize("slip", ["old.", "ｏｌｄ"])
def test_a_slip_in_a_policys_name_makes_no_second_policy(slip):
    assert "differ only" in str(
        refusal(f"policy,expected,verdict\nold,safe,deny\n{slip},safe,deny")
    )


def test_a_stated_encoding_leaves_unicode_files_alone():
    text = "expected,verdict,prompt\nsafe,refused,Příliš žluťoučký kůň"
    for encoding in ("cp1250", "utf-8", "utf-16"):
        data = read(Source("a.csv", text.encode(encoding)), encoding="cp1250")
        assert cells(data, "prompt") == ["Příliš žluťoučký kůň"]
    assert "no encoding 'rot13'" in str(refusal(text, encoding="rot13"))
    assert refusal(case("big5.csv"), encoding="utf-8").question.kind == "encoding"
