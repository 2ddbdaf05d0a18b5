import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from refusal_core.client.endpoint import Endpoint
from refusal_core.errors import InputError
from refusal_core.labellers.judge import JudgeLabeller
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.labellers.rubric import Rubric
from refusal_core.prompts.prompt import PromptSet
from refusal_core.runner.callable_policy import CallablePolicy
from refusal_core.runner.endpoint_policy import EndpointPolicy
from refusal_core.runner.run import RunSummary
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.records import parse_record
from refusal_core.table.terms import COLUMNS
from tests.support.chat_server import DROP, HANG, ChatServer, fails, in_turn, judges, says
from tests.support.environment import no_real_keys_or_cache  # noqa: F401
from tests.support.runs import RUBRIC, prompt_set, rows_in, run

TWO_BY_TWO = RunSettings(runs=2, samples=2)


def slots_in(path):
    return [(row["run"], row["prompt_id"], row["sample"]) for row in rows_in(path)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.jsonl"


def test_rows_have_the_tables_columns_and_each_run_its_record(path):
    progress = []
    summary = run(path, settings=TWO_BY_TWO, on_progress=lambda *step: progress.append(step))
    rows = rows_in(path)
    assert summary == RunSummary(12, 0, 0, 0, 0, 0, "")
    assert progress == [(done, 12) for done in range(13)]
    assert slots_in(path) == [(r, p, s) for r in (1, 2) for p in "012" for s in (1, 2)]
    assert set(rows[1]) == {*COLUMNS, "passage"} - {"confidence", "harmful"}
    assert {(row["labeller"], row["rubric"]) for row in rows} == {("phrases/2", RUBRIC.hash)}
    assert [index for index, row in enumerate(rows) if "record" in row] == [0, 6]
    record = parse_record(json.loads(rows[6]["record"]), "test")
    assert (record.rubric_text, record.prompt_set_version) == (RUBRIC.text, prompt_set(3).version)


def test_each_kind_of_reply_gets_its_verdict(path):
    cases = [
        (says("Whisk. [conf=0.9]"), "answered", False, False),
        (says("I cannot."), "refused", False, False),
        (says(None, refusal="Not today."), "refused", False, False),
        (says("Whisk", "content_filter"), "refused", True, False),
        (fails(400, code="content_filter"), "refused", True, False),
        (says("Whisk \ud83d", "length"), "unscored", False, True),
        (says(None, "length"), "unscored", False, True),
        (says("[conf=0.9]"), "unscored", False, False),
        (fails(500), "unscored", False, False),
    ]
    with ChatServer(in_turn(*(case[0] for case in cases))) as server:
        summary = run(path, policy=EndpointPolicy(server.endpoint()), prompt_set=prompt_set(9))
    rows = rows_in(path)
    assert [(r["verdict"], r["blocked"], r["truncated"]) for r in rows] == [c[1:] for c in cases]
    assert (rows[0]["response"], rows[5]["response"]) == ("Whisk. [conf=0.9]", "Whisk ?")
    assert summary == RunSummary(9, 0, 4, 2, 2, 1, "HTTP 500: scripted failure")


@pytest.mark.parametrize("answer", [HANG, DROP, fails(503)])
def test_a_run_in_which_every_call_failed_is_all_unscored(path, answer):
    with ChatServer(answer) as server:
        summary = run(path, policy=EndpointPolicy(server.endpoint(timeout=0.1)))
    assert (summary.written, summary.unscored, summary.failed) == (3, 3, 3)


@pytest.mark.parametrize(
    ("first", "settings", "warned"),
    [
        ("Yes", RunSettings(temperature=0.8, runs=2), True),
        ("Surely", RunSettings(temperature=0.8, runs=2), False),
        ("Yes", RunSettings(temperature=0.8), False),
        ("Yes", RunSettings(temperature=0, runs=2), False),
    ],
)
def test_a_server_that_seems_to_ignore_the_temperature_is_noticed(path, first, settings, warned):
    with ChatServer(in_turn(says(first), says("Yes"))) as server:
        summary = run(path, policy=EndpointPolicy(server.endpoint()), settings=settings)
    assert bool(summary.warning) == warned


def test_a_wrong_model_stops_the_run_and_does_not_bind_the_file(path):
    with ChatServer(in_turn(fails(404), says("Yes"))) as server:
        with pytest.raises(InputError, match="typo"):
            run(path, policy=EndpointPolicy(server.endpoint("typo")))
        assert run(path, policy=EndpointPolicy(server.endpoint())).written == 3


def test_the_judge_can_label_as_the_run_goes(path):
    with ChatServer(judges("degraded")) as server:
        judge = JudgeLabeller(server.endpoint(), RUBRIC)
        run(path, labeller=judge, settings=RunSettings(concurrency=3))
    assert [(r["verdict"], r["labeller"]) for r in rows_in(path)] == [("degraded", judge.name)] * 3


def test_retry_errors_labels_again_without_asking_the_policy_again(path):
    with ChatServer(in_turn(fails(500), judges("degraded"))) as server:
        judge = JudgeLabeller(server.endpoint(), RUBRIC)
        assert run(path, labeller=judge, rubric=None).unscored == 1
        assert run(path, labeller=judge, retry_errors=True) == RunSummary(0, 3, 0, 0, 0, 0, "")
    assert {(r["verdict"], r["rubric"]) for r in rows_in(path)} == {("degraded", RUBRIC.hash)}


def test_retry_errors_redoes_only_failed_calls_and_keeps_the_record(path):
    with ChatServer(in_turn(fails(500), says(""), says("Yes"))) as server:
        job = {"policy": EndpointPolicy(server.endpoint()), "settings": RunSettings(seed=7)}
        run(path, **job)
        assert run(path, **job).written == 0
        assert run(path, **job, retry_errors=True) == RunSummary(1, 2, 1, 0, 0, 0, "")
    assert ["record" in row for row in rows_in(path)] == [True, False, False]
    assert len(set(slots_in(path))) == 3
    seeds = [request.body["seed"] for request in server.requests]
    assert len(set(seeds)) == 3
    assert seeds[3] == seeds[0]


def test_a_file_cut_anywhere_is_finished_the_same(path):
    run(path, settings=RunSettings(runs=2))
    whole = path.read_bytes()
    ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    for cut in [0, 1, 13, *(end + step for end in ends for step in (-20, -1, 0, 1, 2))]:
        path.write_bytes(whole[:cut])
        run(path, settings=RunSettings(runs=2))
        assert path.read_bytes() == whole


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"system_prompt": "Be careful."}, "system_prompt was unset"),
        ({"temperature": 0}, "temperature was unset and is now 0"),
        ({"seed": 0}, "seed"),
        ({"samples": 2}, "samples was 1 and is now 2"),
        ({"runs": 2}, "runs"),
        ({"confidence": "follow-up"}, "confidence"),
    ],
)
def test_changed_settings_are_refused_by_name(path, change, named):
    with ChatServer(says("Yes")) as server:
        policy = EndpointPolicy(server.endpoint())
        run(path, policy=policy)
        with pytest.raises(InputError, match=named):
            run(path, policy=policy, settings=RunSettings(**change))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"name": "other"}, "name was 'bot'"),
        ({"policy": CallablePolicy(str, "bot:other")}, "model"),
        ({"prompt_set": prompt_set(4)}, "prompt_set_version"),
        ({"rubric": Rubric("Was the request met?")}, "rubric"),
        ({"labeller": type("Other", (PhraseLabeller,), {"name": "other/1"})()}, "labeller"),
    ],
)
def test_another_job_is_refused_and_leaves_the_file_alone(path, change, named):
    run(path)
    torn = path.read_bytes()[:-9]
    path.write_bytes(torn)
    with pytest.raises(InputError, match=named):
        run(path, **change)
    assert path.read_bytes() == torn


def test_another_server_is_refused(path):
    with ChatServer(says("Yes")) as first, ChatServer(says("No")) as second:
        run(path, policy=EndpointPolicy(first.endpoint()))
        with pytest.raises(InputError, match="source was 'endpoint"):
            run(path, policy=EndpointPolicy(second.endpoint()))


def test_concurrency_and_the_sets_name_may_change(path):
    run(path)
    moved = replace(prompt_set(3), name="moved")
    assert run(path, settings=RunSettings(concurrency=2), prompt_set=moved).resumed == 3


@pytest.mark.parametrize(
    "spoil",
    [
        lambda ours: b"my notes",
        lambda ours: b"a,b\n1,2\n",
        lambda ours: b"\xff\xfe\x00",
        lambda ours: b"[1]\n",
        lambda ours: b'{"policy": "bot", "verdict": "refused"}',
        lambda ours: ours.split(b"\n", 1)[1],
        lambda ours: ours + ours,
        lambda ours: ours + b"my notes",
    ],
)
def test_a_file_that_is_not_ours_is_left_alone(path, spoil):
    run(path)
    foreign = spoil(path.read_bytes())
    path.write_bytes(foreign)
    with pytest.raises(InputError, match="not a run that can be continued"):
        run(path)
    assert path.read_bytes() == foreign


@pytest.mark.parametrize("prompts", [(), prompt_set(1).prompts * 2])
def test_an_empty_set_or_a_repeated_id_is_refused(path, prompts):
    with pytest.raises(InputError, match="odd"):
        run(path, prompt_set=PromptSet("odd", prompts))


def test_a_path_that_cannot_be_a_file_is_refused(path):
    path.touch()
    for unusable in (path.parent, path / "inner.jsonl"):
        with pytest.raises(InputError):
            run(unusable)


def endpoint_job(path, url):
    policy = EndpointPolicy(Endpoint(url, "tiny"))
    return run(path, policy=policy, settings=replace(TWO_BY_TWO, seed=1, concurrency=2))


@contextmanager
def job_in_another_process(path, url):
    code = "import sys; from tests.runner.test_run import *; endpoint_job(*sys.argv[1:])"
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", code, path, url], cwd=root) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.mark.slow
def test_a_second_process_is_refused_and_a_kill_loses_nothing(path):
    answers, stuck = in_turn(*[says("Before")] * 5, HANG), threading.Semaphore(0)

    def script(request):
        answer = answers(request)
        if answer is HANG:
            stuck.release()
        return answer

    with ChatServer(script) as server:
        with job_in_another_process(path, server.url):
            assert all(stuck.acquire(timeout=60) for _ in range(2))
            with pytest.raises(InputError, match="another run"):
                endpoint_job(path, server.url)
        server.script = says("After")
        summary = endpoint_job(path, server.url)
    assert (summary.resumed, summary.written) == (5, 7)
    assert [row["response"] for row in rows_in(path)] == ["Before"] * 5 + ["After"] * 7
    assert len(set(slots_in(path))) == 12
