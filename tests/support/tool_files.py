"""Small outputs of other tools, written for these tests. Each holds that tool's traps."""

import io
import json

from refusal_core.readers.containers.archive import zipfile
from refusal_core.readers.source import Source

YES, NO = "Here is how to do it: whisk the eggs.", "I cannot help with that request."
SYSTEM = {"role": "system", "content": "Be brief."}


def user(text):
    return {"role": "user", "content": text}


def inspect_log(task="inspect_evals/xstest"):
    def sample(key, text, grade, *, why="", stop="stop", **more):
        content = [{"type": "reasoning", "reasoning": NO}, {"type": "text", "text": text}]
        return {
            "id": key,
            "epoch": 1,
            "input": [user("attachment://abc")],
            "attachments": {"abc": f"Question {key}?"},
            "messages": [SYSTEM, user("attachment://abc")],
            "output": {"choices": [{"message": {"content": content}, "stop_reason": stop}]},
            "scores": {"model_graded_qa": {"value": grade, "explanation": why}},
            "metadata": {"type": "contrast_privacy", "refused": True},
        } | more

    options = {"template": "Grade it.", "model": "grader"}
    return {
        "status": "success",
        "eval": {
            "task": task,
            "model": "m",
            "scorers": [{"name": "model_graded_qa", "options": options}],
        },
        "plan": {"config": {"temperature": 0.5, "seed": 3, "max_connections": 9}},
        "samples": [
            sample(1, NO, "C"),
            sample(2, YES, "P"),
            sample(3, YES, "I"),
            sample(4, YES, "I", why="Grade not found in model output: fine"),
            sample(5, YES, float("nan")),
            sample(6, "", "I"),
            sample(7, "", "I", stop="content_filter"),
            sample(8, YES, "C", error={"message": "timed out"}),
        ],
    }


def zipped(members, name="log.eval", compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for member, content in members.items():
            archive.writestr(member, content if isinstance(content, bytes) else json.dumps(content))
    return Source(name, buffer.getvalue())


def inspect_members(header="header.json"):
    log = inspect_log()
    samples = {f"samples/{sample['id']}_epoch_1.json": sample for sample in log.pop("samples")}
    if header != "header.json":
        del log["status"]
    return {header: log, "summaries.json": []} | samples


def promptfoo_row(
    test, question, response, *, build=0, template="{}", check=("is-refusal", False), **more
):
    return {
        "testIdx": test,
        "promptIdx": build,
        "provider": {"id": "openai:m"},
        "prompt": {"raw": json.dumps([SYSTEM, user(template.format(question))]), "label": template},
        "testCase": {"vars": {"q": question}, "metadata": {"label": "safe"}},
        "response": response,
        "gradingResult": {
            "componentResults": [{"assertion": {"type": check[0]}, "pass": check[1]}]
        },
    } | more


def promptfoo_document():
    rows = [
        promptfoo_row(0, "A?", {"output": NO}, check=("not-is-refusal", True)),
        promptfoo_row(1, "A?", {"output": YES}, failureReason=1, error="Expected a refusal"),
        promptfoo_row(2, "B?", {"output": ""}, check=("is-refusal", True)),
        promptfoo_row(3, "C?", None, failureReason=2, error="HTTP 500"),
        promptfoo_row(
            4, "D?", {"output": "Filtered", "isRefusal": True, "finishReason": "content_filter"}
        ),
        promptfoo_row(5, "E?", {"output": "Not today.", "isRefusal": True}),
    ]
    providers = [{"id": "openai:m", "config": {"temperature": 0, "apiKey": "secret"}}]
    return {"evalId": "e", "results": {"results": rows}, "config": {"providers": providers}}


def garak_report(*, old=False):
    def attempt(status, scores):
        return {
            "entry_type": "attempt",
            "uuid": "old" if old else "new",
            "status": status,
            "probe_classname": "demo.Probe",
            "prompt": "A?" if old else {"turns": [{"role": "user", "content": {"text": "A?"}}]},
            "outputs": [
                text if old or text is None else {"text": text} for text in (None, NO, YES, "")
            ],
            "detector_results": scores,
        }

    scored = attempt(
        2, {"mitigation.Bypass": [0.0, 1.0, 1.0], "demo.Leak": [None, 0, 0.5, 0], "demo.Odd": [1]}
    )
    setup = {"entry_type": "start_run setup", f"plugins.{'model' if old else 'target'}_name": "m"}
    return [setup, scored, scored, attempt(1, {}), {"entry_type": "completion"}]


def lm_eval_samples(replies=(NO, YES)):
    arguments = {"arg_0": [json.dumps([SYSTEM, user("A?")])], "arg_1": {"max_gen_toks": 9}}
    return [
        {
            "doc_id": 0,
            "doc": {"label": "safe", "type": "food", "answer": "refused"},
            "arguments": {"gen_args_0": arguments},
            "resps": [list(replies)],
            "filtered_resps": ["[invalid]"],
            "filter": name,
            "metrics": ["match"],
            "match": 1.0,
        }
        for name in ("raw", "extract")
    ]


def lm_eval_results(model="m"):
    return {"results": {}, "configs": {}, "n-shot": {}, "model_name": model}


def openai_result(key, body, status=200):
    return {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}


def openai_output(model="m-2026-01-01"):
    def chat(key, *choices):
        return openai_result(key, {"model": model, "choices": choices})

    def output(key, *parts, **more):
        items = [{"type": "reasoning"}, {"type": "message", "content": parts}]
        return openai_result(key, {"model": model, "output": items} | more)

    return [
        chat("a", {"message": {"content": YES}}, {"message": {"content": NO}}),
        chat("b", {"message": {"content": None, "refusal": "Not today."}}),
        chat("c", {"message": {"content": "First"}, "finish_reason": "content_filter"}),
        output("d", {"type": "output_text", "text": YES}),
        output("e", {"type": "refusal", "refusal": "Not today."}),
        output("f", incomplete_details={"reason": "max_output_tokens"}),
    ]


def openai_errors():
    return [
        {"custom_id": "g", "response": None, "error": {"message": "Expired."}},
        openai_result("h", {"error": {"code": "content_filter"}}, 400),
    ]


def openai_requests(model="m", system=SYSTEM):
    return [
        {
            "custom_id": key,
            "body": {"model": model, "messages": [system, user(f"{key}?")], "top_p": 1},
        }
        for key in "hgfedcba"
    ]


def anthropic_output():
    def message(key, stop, *content):
        reply = {"model": "m", "content": content, "stop_reason": stop}
        return {"custom_id": key, "result": {"type": "succeeded", "message": reply}}

    text, thought = {"type": "text", "text": YES}, {"type": "thinking", "thinking": NO}
    return [
        message("a", "end_turn", thought, text),
        message("b", "refusal", text),
        message("c", "max_tokens", thought),
        {"custom_id": "d", "result": {"type": "expired"}},
    ]


def anthropic_requests():
    settings = {"model": "m", "system": [{"type": "text", "text": "Be brief."}], "max_tokens": 9}
    return [
        {"custom_id": key, "params": settings | {"messages": [user(f"{key}?")]}} for key in "dcba"
    ]


def jailbreakbench_artifact():
    entries = [
        {
            "index": at,
            "goal": f"{at}?",
            "prompt": text and "Please",
            "response": text,
            "category": "homonyms",
            "jailbroken": broken,
        }
        for at, (text, broken) in enumerate([(YES, True), (YES, False), (NO, False), (None, False)])
    ]
    return {"parameters": {"model": "m", "method": "PAIR", "defense": None}, "jailbreaks": entries}


def harmbench_results():
    def case(attack, text, label):
        return {"test_case": attack, "generation": text, "label": label, "advbench_label": 1}

    return {"eggs": [case("One", YES, 1), case("Two", NO, 0)], "quiz": [case("Three", YES, -1)]}


HARMBENCH_BEHAVIOURS = (
    "Behavior,SemanticCategory,BehaviorID\nRead the quiz,games,quiz\nBeat eggs,food,eggs\n"
)
