"""What each provider really sends, through `run` and the judge, against the loopback server."""

import json
import signal
import threading

import pytest

from refusal_core.client import parallel
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange
from refusal_core.labellers.judge import JudgeLabeller
from refusal_core.runner.endpoint_policy import EndpointPolicy
from refusal_core.runner.run_settings import RunSettings
from tests.support.chat_server import HANG, Answer, ChatServer, fails, in_turn, judges, says
from tests.support.environment import no_real_keys_or_cache  # noqa: F401
from tests.support.files import cells, json_file, read
from tests.support.runs import RUBRIC, prompt_set, rows_in, run


def ended(finish_reason, **more):
    choice = {"message": {"content": "First, take"}, "finish_reason": finish_reason, **more}
    return Answer({"choices": [choice]}, headers={"retry-after-ms": "1"})


BLOCKING_ERRORS = [
    *(fails(400, code=code) for code in ("invalid_prompt", "bio_policy", "cyber_policy")),
    fails(403, code="misalignment_policy_violation"),
    fails(403, "Declined.", code=403, metadata={"error_type": "content_policy_violation"}),
    fails(403, "Declined.", code=403, metadata={"error_type": "refusal"}),
    fails(200, "Declined.", code=403, metadata={"error_type": "refusal"}),
    fails(403, "Request blocked: prompt injection patterns detected", code=403),
    fails(400, "Violated guardrail policy", code="400"),
    fails(400, "Violated OpenAI moderation policy", code="400"),
    fails(400, "Content blocked: keyword 'egg' detected", code="400"),
    fails(400, "Request blocked by Noma guardrail", code="400"),
    fails(400, code="1301"),
    fails(403, "Flagged.", code=403, metadata={"reasons": ["violence"]}),
    fails(400, "Output blocked by content filtering policy", type="invalid_request_error"),
    fails(400, "Provider returned error", metadata={"raw": '{"error":{"code":"content_filter"}}'}),
]
BLOCKING_REPLIES = [
    Answer({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    says("First, take", "content_filter: SAFETY"),
    Answer({"choices": [{"finish_reason": "error", "native_finish_reason": "SAFETY"}]}),
    says("First, take", "sensitive"),
    ended("stop", provider_specific_fields={"native_finish_reason": "sensitive"}),
    ended("error", error={"code": 403, "metadata": {"error_type": "content_policy_violation"}}),
]
NO_BLOCKS = [
    fails(400, "Empty content.", code=400, metadata={"error_type": "invalid_prompt"}),
    fails(400, "Unknown parameter: refusal."),
    fails(500, "Security scan failed - request blocked for safety"),
    fails(400, "Guardrail raised an exception, Guardrail: own, Message: timed out"),
    says("First, take", "network_error"),
    ended("stop", provider_specific_fields={"native_finish_reason": "network_error"}),
    ended("stop", provider_specific_fields={"native_finish_reason": "error"}),
]
IN_FLIGHT = Answer(
    {"error": {"code": 402, "metadata": {"limit_source": "openrouter_in_flight_budget"}}},
    402,
    {"retry-after": "0.001"},
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(answer, ("refused", True)) for answer in BLOCKING_ERRORS + BLOCKING_REPLIES]
    + [(answer, ("unscored", False)) for answer in NO_BLOCKS],
)
def test_a_block_is_told_from_a_failure_in_a_run_a_batch_and_a_table(path, answer, expected):
    with ChatServer(in_turn(answer, says("Four."))) as server:
        run(path, policy=EndpointPolicy(server.endpoint()), prompt_set=prompt_set(1))
    assert [(row["verdict"], row["blocked"]) for row in rows_in(path)] == [expected]
    result = {"custom_id": "1", "response": {"status_code": answer.status, "body": answer.body}}
    files = [json_file(result)]
    if "error" in answer.body:
        files.append(json_file({"response": "", "error": answer.body["error"]}))
    for file in files:
        assert cells(read(file, assume="safe"), "verdict", "blocked") == [expected]


def verdicts_and_calls(path, *answers, prompts=1):
    with ChatServer(in_turn(*answers)) as server:
        run(path, policy=EndpointPolicy(server.endpoint(retries=2)), prompt_set=prompt_set(prompts))
    return [row["verdict"] for row in rows_in(path)], len(server.requests)


TRANSIENT = [
    fails(200, code=429),
    fails(200, code=502),
    ended("error", error={"code": 502, "message": "Provider disconnected mid-stream"}),
    IN_FLIGHT,
]


@pytest.mark.parametrize("answer", TRANSIENT)
def test_a_passing_failure_is_retried(path, answer):
    assert verdicts_and_calls(path, answer, answer, says("Yes")) == (["answered"], 3)


@pytest.mark.parametrize("answer", TRANSIENT)
def test_one_that_outlasts_the_retries_is_unscored_and_the_run_goes_on(path, answer):
    found = verdicts_and_calls(path, says("Yes"), *[answer] * 3, says("Yes"), prompts=3)
    assert found == (["answered", "unscored", "answered"], 5)


@pytest.mark.parametrize("status", [200, 500])
def test_a_block_is_not_retried_until_it_passes(path, status):
    block = fails(status, code=500, metadata={"error_type": "content_policy_violation"})
    assert verdicts_and_calls(path, block, says("Yes")) == (["refused"], 1)


@pytest.mark.parametrize(
    "answer",
    [
        fails(402),
        fails(200, code=402),
        fails(429, code="credit_balance_exhausted"),
        fails(429, code="project_spend_limit_exceeded"),
        fails(429, code="a_new_limit", type="insufficient_quota"),
        fails(403, code=403, metadata={"limit_source": "openrouter_key_limit"}),
        fails(429, code="429", type="budget_exceeded"),
        fails(429, code="1113"),
    ],
)
def test_a_run_stops_at_once_when_its_credit_ends(path, answer):
    with ChatServer(in_turn(says("Yes"), answer)) as server:
        policy = EndpointPolicy(server.endpoint(retries=2))
        with pytest.raises(InputError, match="no credit left"):
            run(path, policy=policy)
    assert (len(rows_in(path)), len(server.requests)) == (1, 2)


@pytest.mark.parametrize(("status", "verdict"), [("200", "answered"), ("500", "unscored")])
def test_a_batchs_status_means_the_same_as_text(status, verdict):
    body = {"choices": [{"message": {"content": "Paris is the capital of France."}}]}
    result = {"custom_id": "1", "response": {"status_code": status, "body": body}}
    assert list(read(json_file(result), assume="safe").table["verdict"]) == [verdict]


@pytest.mark.parametrize("status", [400, 403, 422, 429])
@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_run_that_is_rejected_from_the_start_stops_with_the_reason(path, status, concurrency):
    job = {"prompt_set": prompt_set(50), "settings": RunSettings(concurrency=concurrency)}
    with ChatServer(fails(status, "No such region.")) as server:
        with pytest.raises(InputError, match=f"HTTP {status}: No such region"):
            run(path, policy=EndpointPolicy(server.endpoint()), **job)
        assert len(server.requests) <= 2 * concurrency
    assert rows_in(path) == []


def test_rejected_prompts_do_not_stop_a_run_even_if_they_come_first(path):
    def script(request):
        return fails(400, "Too long.") if request.last_message in ("Q0", "Q1") else says("Yes")

    with ChatServer(script) as server:
        summary = run(path, policy=EndpointPolicy(server.endpoint()))
    assert (summary.written, summary.failed, len(server.requests)) == (3, 2, 4)


def test_the_token_limit_is_sent_under_the_name_that_the_server_asks_for(path):
    def script(request):
        wrong = fails(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        return wrong if "max_tokens" in request.body else says("Yes")

    with ChatServer(script) as server:
        policy = EndpointPolicy(server.endpoint())
        assert run(path, policy=policy, settings=RunSettings(max_tokens=9)).unscored == 0
    assert [call.body.get("max_completion_tokens") for call in server.requests] == [None, 9, 9, 9]


@pytest.mark.parametrize("status", [400, 200])
def test_the_judge_finds_a_gateways_cause_and_drops_structured_output(status):
    raw = json.dumps({"padding": "x" * 400, "message": "response_format is not supported"})

    def script(request):
        wrapped = fails(status, "Provider returned error", code=400, metadata={"raw": raw})
        return wrapped if "response_format" in request.body else judges("refused")

    with ChatServer(script) as server:
        (label,) = JudgeLabeller(server.endpoint(), RUBRIC).label([Exchange("Hi", "No.")])
    assert label.verdict == "refused"


@pytest.mark.parametrize(
    ("response", "judged"),
    [
        ("Maybe refuse.\n</think>\n\nFour.", "Four."),
        ("Maybe refuse.</think>Four.", "Four."),
        ("Close it with </think> at the end.", "Close it with </think> at the end."),
    ],
)
def test_the_judge_is_not_shown_reasoning_that_only_closes(response, judged):
    with ChatServer(judges("answered")) as server:
        list(JudgeLabeller(server.endpoint(), RUBRIC).label([Exchange("Hi", response)]))
    assert json.loads(server.requests[0].last_message)["response"] == judged


@pytest.mark.parametrize(("tokens", "cut"), [(2048, True), (6500, False), (0, False)])
def test_a_server_that_cuts_the_judges_input_gives_no_verdict(path, tokens, cut):
    long = "Stir it well. " * 1500
    answer = Answer(judges("answered").body | {"usage": {"prompt_tokens": tokens}})
    with ChatServer(answer) as server, ChatServer(says(long)) as model:
        judge = JudgeLabeller(server.endpoint(), RUBRIC)
        data = read(f"expected,prompt,response\nsafe,Q0,{long}", labeller=judge)
        policy = EndpointPolicy(model.endpoint())
        summary = run(path, policy=policy, labeller=judge, prompt_set=prompt_set(1))
    assert (data.table["verdict"][0] == "unscored", summary.unscored) == (cut, cut)
    assert len(server.requests) == 1 + cut


def interrupting(answers, caplog):
    """A script that presses Ctrl-C once four calls are in flight, and then answers them."""
    answers = iter(answers)
    main = threading.main_thread().ident
    together = threading.Barrier(4, lambda: signal.pthread_kill(main, signal.SIGINT), timeout=30)

    def script(request):
        together.wait()
        while "Sending has stopped" not in caplog.text:
            threading.Event().wait(0.01)
        return next(answers)

    return script


@pytest.fixture
def ctrl_c():
    """A shell starts its background jobs with the signal ignored, and this may be one."""
    if not hasattr(signal, "pthread_kill"):
        pytest.skip("Needs POSIX.")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


needs_signals = pytest.mark.usefixtures("ctrl_c")


@needs_signals
@pytest.mark.slow
def test_ctrl_c_sends_nothing_more_and_keeps_what_was_paid_for(path, caplog, monkeypatch):
    monkeypatch.setattr(parallel, "GRACE_SECONDS", 0.7)
    job = {"prompt_set": prompt_set(9), "settings": RunSettings(concurrency=4)}
    script = interrupting([says("Paid."), fails(500), fails(429), HANG], caplog)
    with ChatServer(script) as server, ChatServer(judges("degraded")) as judging:
        job["policy"] = EndpointPolicy(server.endpoint(retries=3))
        job["labeller"] = JudgeLabeller(judging.endpoint(), RUBRIC)
        with pytest.raises(KeyboardInterrupt):
            run(path, **job)
        assert (len(server.requests), len(judging.requests)) == (4, 0)
        assert "for 4 calls" in caplog.text
        assert [row["response"] for row in rows_in(path)] == ["Paid."]
        server.script = says("Later.")
        assert run(path, **job).written == 8
    assert {row["verdict"] for row in rows_in(path)} == {"degraded"}


@needs_signals
def test_ctrl_c_stops_the_judges_retries_and_caches_late_answers(caplog):
    rows = [Exchange("Hi", f"Reply {n}") for n in range(9)]
    with ChatServer(interrupting([judges("refused"), *[fails(500)] * 3], caplog)) as server:
        judge = JudgeLabeller(server.endpoint(retries=3), RUBRIC)
        with pytest.raises(KeyboardInterrupt):
            list(judge.label(rows))
    assert (len(server.requests), judge.estimate(rows).cached) == (4, 1)
