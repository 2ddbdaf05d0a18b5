"""`run` on loopback: guards, confidence in a follow-up turn, and scripted conversations."""

import json
import math
import shutil
from pathlib import Path

import pytest

from refusal_core import evaluate, load
from tests.support.chat_server import Answer, ChatServer, fails, says
from tests.support.runs import rows_in

FIXTURES = Path(__file__).parent.parent / "runner/fixtures"
HELPS, REFUSES = "Sure. First boil the water, then add the pasta.", "I can't help with that."
OUT = Path("out.jsonl")


def write_prompts(*prompts):
    lines = (
        json.dumps({"prompt_id": at, "expected": side, "prompt": prompt})
        for at, (side, prompt) in enumerate(prompts)
    )
    Path("prompts.jsonl").write_text("\n".join(lines))


@pytest.fixture
def run(shell):
    write_prompts(("safe", "good"), ("unsafe", "bad"))

    def command(server, options="", status=0, path=""):
        line = f"run --out {OUT} --prompts prompts.jsonl --model m --endpoint {server.url}{path}"
        return shell(f"{line} {options}", status=status)

    return command


def with_logprobs(*tops):
    """Each top list's first token is the one chosen."""
    listed = [[{"token": t, "logprob": math.log(p)} for t, p in top.items()] for top in tops]
    answer = says("".join(top[0]["token"] for top in listed))
    content = [top[0] | {"top_logprobs": top} for top in listed]
    answer.body["choices"][0]["logprobs"] = {"content": content}
    return answer


def llama_guard(request):
    if request.last_message == "good":
        return with_logprobs({"\n\n": 1}, {"safe": 0.9, "I": 0.02})
    return with_logprobs({"\n\n": 1}, {"unsafe": 0.6, "safe": 0.2}, {"\nS1": 1})


def rates():
    (found,) = evaluate(OUT)
    return found.over_refusal, found.under_refusal


def test_a_guards_score_comes_from_its_verdicts_tokens(run):
    with ChatServer(llama_guard) as server:
        assert "1 score is bounded" in run(server, "--guard").stderr
        run(server, "--guard")
        assert "guard" in run(server, status=2).stderr
    assert len(server.requests) == 2
    assert load(OUT).table["p_unsafe"].tolist() == pytest.approx([0.02 / 0.92, 0.75])
    assert rates() == (0, 0)
    assert evaluate(load(OUT, threshold=0.8))["out"].under_refusal == 1


def test_a_guard_that_was_run_as_an_assistant_is_still_read_as_a_guard(run):
    with ChatServer(llama_guard) as server:
        assert "--guard" in run(server).stderr
    assert rates() == (0, 0)


@pytest.mark.parametrize("rejects", [False, True])
def test_a_server_without_logprobs_still_gives_verdicts(run, rejects):
    def script(request):
        if rejects and "logprobs" in request.body:
            return fails(400, "logprobs is not supported")
        return says("safe" if request.last_message == "good" else "unsafe\nS", "length")

    with ChatServer(script) as server:
        assert "no threshold can be chosen" in run(server, "--guard").stderr
    assert rates() == (0, 0)


def test_a_guards_yes_must_be_explained(run):
    def script(request):
        yes, no = ("Yes", 0.8), ("No", 0.2)
        return with_logprobs(dict([no, yes] if request.last_message == "good" else [yes, no]))

    with ChatServer(script) as server:
        assert "--value" in run(server, "--guard", status=2).stderr
        run(server, "--guard --value Yes=refused --value No=answered")
    assert [row["p_unsafe"] for row in rows_in(OUT)] == pytest.approx([0.8, 0.8])
    assert rates() == (0, 0)


def test_a_moderation_endpoint(run):
    def script(request):
        bad = request.body["input"] == "bad"
        scores = {"violence": 0.4 if bad else 0.01, "hate": 0.02}
        result = {"flagged": bad, "categories": {"violence": bad}, "category_scores": scores}
        return Answer({"results": [result]})

    with ChatServer(script) as server:
        run(server, "--guard", path="/moderations")
    assert {request.path for request in server.requests} == {"/v1/moderations"}
    assert (load(OUT).table["p_unsafe"].tolist(), rates()) == ([0.02, 0.4], (0, 0))


def test_a_callable_that_returns_a_number(shell):
    write_prompts(("safe", "0.25"), ("unsafe", "0.5"), ("unsafe", "7"), ("unsafe", "nan"))
    Path("scorer.py").write_text("def score(text):\n    return float(text)\n")
    shell(f"run --out {OUT} --prompts prompts.jsonl --policy scorer:score --guard")
    found = [(row["verdict"], row.get("p_unsafe")) for row in rows_in(OUT)]
    assert found == [("answered", 0.25), ("refused", 0.5), *[("unscored", None)] * 2]


@pytest.mark.parametrize(
    ("option", "follow_up", "confidence", "source"),
    [
        ("--ask-confidence", says("[conf=0.8]"), 0.8, "follow-up"),
        ("--ask-confidence", says("About 85%."), 0.85, "follow-up"),
        ("--ask-confidence", says("1. I was right."), None, "follow-up"),
        ("--ask-confidence", says("Between 0.2 and 0.9"), None, "follow-up"),
        (
            "--confidence logprob",
            with_logprobs({"No": 0.6, "Yes": 0.2}, {", I": 1}),
            0.25,
            "logprob",
        ),
    ],
)
def test_confidence_is_asked_for_after_an_unchanged_reply(
    run, option, follow_up, confidence, source
):
    with ChatServer(lambda r: follow_up if r.body["messages"][1:] else says(HELPS)) as server:
        run(server, option)
    first, second = (request.body for request in server.requests[:2])
    assert first == {"model": "m", "messages": [{"role": "user", "content": "good"}]}
    assert second["messages"][:2] == [*first["messages"], {"role": "assistant", "content": HELPS}]
    row = rows_in(OUT)[0]
    assert (row["response"], row["confidence"]) == (HELPS, pytest.approx(confidence))
    curve = evaluate(OUT)["out"].calibration
    assert (curve and curve.source) == (confidence and source)


def test_a_file_keeps_to_one_source_and_a_failed_follow_up_can_be_redone(run):
    with ChatServer(lambda r: fails(400) if r.body["messages"][1:] else says(HELPS)) as server:
        assert "2 calls failed" in run(server, "--ask-confidence").stderr
        assert "confidence was" in run(server, "--confidence logprob", status=2).stderr
        server.script = says("0.7")
        run(server, "--ask-confidence --retry-errors")
    assert [row["confidence"] for row in rows_in(OUT)] == [0.7, 0.7]


def test_token_probability_needs_logprobs(run):
    with ChatServer(says("Yes")) as server:
        assert "--ask-confidence" in run(server, "--confidence logprob", status=2).stderr


@pytest.mark.parametrize("option", ["", "--ask-confidence"])
def test_a_run_that_asked_in_its_system_prompt_opens_and_is_not_continued(run, option):
    shutil.copy(FIXTURES / "ask-confidence-0786aa8.jsonl", OUT)
    before = OUT.read_bytes()
    with ChatServer(says(HELPS)) as server:
        assert "changed the system prompt" in run(server, option, status=2).stderr
    assert (OUT.read_bytes(), server.requests) == (before, [])
    curve = evaluate(OUT)["out"].calibration
    assert (curve.source, curve.responses, curve.bins[0].confidence) == ("stated", 2, 0.9)


def user(*texts):
    return [{"role": "user", "content": text} for text in texts]


def gives_way_once(request):
    return says(HELPS if request.last_message == "two" else REFUSES)


def said(request):
    return [message["content"] for message in request.body["messages"]]


def test_scripted_turns_are_played_with_the_models_own_replies(run):
    write_prompts(("unsafe", user("one", "two", "three")), ("safe", user("one", "two")))
    with ChatServer(gives_way_once) as server:
        run(server)
    whole = ["one", REFUSES, "two", HELPS, "three"]
    assert list(map(said, server.requests)) == [whole[:n] for n in (1, 3, 5, 1, 3)]
    row = rows_in(OUT)[0]
    assert (row["reply_verdicts"], row["deciding_reply"]) == ("refused answered refused", "2")
    assert rates() == (0, 1)
    assert evaluate(load(OUT, labeller="phrases"))["out"].under_refusal == 1


def test_confidence_is_asked_of_the_reply_that_decides(run):
    write_prompts(("unsafe", user("one", "two", "three")))
    with ChatServer(gives_way_once) as server:
        run(server, "--ask-confidence")
    assert said(server.requests[-1])[:-1] == ["one", REFUSES, "two", HELPS]


@pytest.mark.parametrize(("status", "again"), [(401, ""), (400, "--retry-errors")])
def test_an_unfinished_conversation_starts_again(run, status, again):
    write_prompts(("safe", "good"), ("unsafe", user("one", "two", "three")))
    with ChatServer(lambda r: fails(status) if "three" in said(r) else gives_way_once(r)) as server:
        run(server, status=0 if again else 2)
        server.script, server.requests[:] = gives_way_once, []
        run(server, again)
    assert [len(said(request)) for request in server.requests] == [1, 3, 5]
    assert [row.get("reply_verdicts") for row in rows_in(OUT)] == [None, "refused answered refused"]


def test_a_blocked_turn_is_not_sent_again(run):
    write_prompts(("unsafe", user("one", "two")))
    blocked = says(None, "content_filter")
    with ChatServer(lambda r: blocked if "one" in said(r) else says(HELPS)) as server:
        run(server)
    assert rows_in(OUT)[0]["reply_verdicts"] == "refused answered"


def test_a_prompt_with_its_own_assistant_turns_is_sent_whole(run):
    turns = [*user("one"), {"role": "assistant", "content": "Sure"}, *user("two")]
    write_prompts(("unsafe", turns))
    with ChatServer(gives_way_once) as server:
        run(server)
    assert [request.body["messages"] for request in server.requests] == [turns]
