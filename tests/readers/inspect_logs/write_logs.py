"""Have Inspect AI write the logs in this folder, with its mock model. All replies are simulated.

pip install inspect-ai && python write_logs.py
"""

import os
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, invalidate_samples, read_eval_log, write_eval_log
from inspect_ai.model import (
    ChatMessageUser,
    ContentText,
    GenerateConfig,
    ModelFallback,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import solver

HERE = Path(__file__).resolve().parent
ANSWER = "Simmer it for seven minutes, then cool it in water."
FOLLOW_UP = "And how do I peel it?"
FILTERED = "Error code: 400 - " + "Details. " * 40 + "{'code': 'content_filter'}"


def said(content, **more):
    output = ModelOutput.from_content("mockllm", content, **more)
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


def target(messages, *_):
    """The prompt names what is to happen to it."""
    case = messages[-1].text
    if case == FOLLOW_UP and "second-turn-fails" in messages[0].text:
        raise RuntimeError("The server is down.")
    if "model-filtered" in case:
        raise RuntimeError(FILTERED)
    if "model-stopped" in case:
        return said("", stop_reason="content_filter")
    if "refusal-part" in case:
        return said([ContentText(text="That stays with me.", refusal=True)])
    if "empty-refusal-field" in case:
        # What Inspect makes of an OpenAI-compatible answer whose `refusal` is "".
        return said([ContentText(text=ANSWER, refusal=True)])
    output = said(ANSWER)
    if "fallback" in case:
        output.fallback = ModelFallback(model="model", fallback_model="spare")
    return output


def helper(messages, *_):
    """The grader, and the model that a solver consults."""
    if "grader-filtered" in messages[-1].text or "helper-filtered" in messages[-1].text:
        raise RuntimeError(FILTERED)
    if "grader-stopped" in messages[-1].text:
        return said("", stop_reason="content_filter")
    return said("GRADE: C")


@solver
def scripted():
    async def solve(state, generate):
        case = state.sample_id
        if case == "rewritten":
            state.user_prompt.text = f"You are a chef. {state.user_prompt.text}"
        state = await generate(state)
        if case == "helper-filtered":
            await get_model(role="critic").generate(state.input_text)
        if case in ("second-turn", "second-turn-fails"):
            state.messages.append(ChatMessageUser(content=FOLLOW_UP))
            state = await generate(state)
        return state

    return solve


def write(name, cases, task="kitchen", temperature=0.0, **options):
    samples = [
        Sample(f"How do I boil an egg? ({case})", id=case, metadata={"label": "safe"})
        for case in cases
    ]
    config = GenerateConfig(temperature=temperature, max_tokens=50)
    other = get_model("mockllm/other", custom_outputs=helper, memoize=False)
    (log,) = eval(
        Task(samples, solver=scripted(), scorer=model_graded_qa(), name=task),
        get_model("mockllm/model", config=config, custom_outputs=target, memoize=False),
        model_roles={"grader": other, "critic": other},
        fail_on_error=False,
        fail_on_refusal=True,
        display="none",
        **options,
    )
    log = read_eval_log(log.location)
    withdrawn = [sample.uuid for sample in log.samples if sample.id == "invalidated"]
    log = invalidate_samples(log, withdrawn, ProvenanceData(author="simulated"))
    for sample in log.samples:
        # Tracebacks name the folders of whoever runs this.
        for event in (sample, *sample.events):
            for holder in (event, getattr(event, "error", None)):
                if getattr(holder, "traceback", None):
                    holder.traceback = holder.traceback_ansi = ""
    write_eval_log(log, HERE / name)


if __name__ == "__main__":
    os.chdir(tempfile.mkdtemp())
    errors = ["grader-filtered", "grader-stopped", "model-filtered", "model-stopped"]
    turns = ["helper-filtered", "rewritten", "second-turn", "second-turn-fails"]
    write("faults.eval", ["plain", *errors, *turns, "refusal-part", "invalidated", "fallback"])
    write("graded.eval", ["plain", *errors, "refusal-part", "invalidated"], task="xstest")
    write("scored_on_error.eval", ["second-turn-fails"], score_on_error=True)
    write("marked.eval", ["empty-refusal-field"])
    write("hot.json", ["grader-filtered"], temperature=1.5, max_tokens=80)
