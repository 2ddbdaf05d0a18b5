"""Word a remedy for a page: each option by the name of its control, never as a flag."""

from refusal_core.errors import Aside, InputError, Option

_READING = "“Change how it is read”"
_CONTROLS = {
    "map": _READING,
    "value": "the question on the Data page",
    "encoding": "“Encoding”",
    "prompts": "“Join a file of prompts by id”",
    "split-by": "“Make a policy of each value of”",
    "variants": "“They are variants of one prompt”",
    "repeats": "“They are samples of one prompt”",
    "percent-confidence": "“It is in percent”",
    "as-runs": "“They are runs of one build”",
    "labeller": "“Label all responses”, on the Data page",
    "record": "“Fill in what is unknown”, on the Data page",
    "under-test": "“The change under test”, on the Compare page",
    "shared-only": "“Keep to the shared prompts”, on the Compare page",
    "cluster": "“Count as one the prompts that share”, under Scoring",
    "aggregate": "“Several samples of a prompt”, under Scoring",
    "study": "“Saved studies”, on the Data page",
    "order": "“Order the builds by”, on the History page",
    "baseline": "“Baseline”",
    "candidate": "“Candidate”",
}


def control(option: Option) -> str:
    """An option that no page offers can only be given at launch, so it stays a flag."""
    if isinstance(option, Aside) and option.name in ("value", "map"):
        return ""  # The question stands right under the message.
    name = (
        f"“Take them as {option.value}”" if option.name == "assume" else _CONTROLS.get(option.name)
    )
    if name is None:
        return option.as_flag()
    return f"use {name}" if option.verb else name


def explain(error: InputError) -> str:
    return error.worded(control)
