"""Files that hold no replies, but complete a file that does: what they are, and which fits."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from refusal_core.errors import InputError
from refusal_core.readers.containers.json_text import is_json, parse
from refusal_core.readers.source import Source

REQUESTS = "batch requests"
LM_EVAL_RESULTS = "lm-evaluation-harness results"
BEHAVIOURS = "HarmBench behaviours"

_PARTNERS = {
    REQUESTS: "the batch's results",
    LM_EVAL_RESULTS: "the samples_*.jsonl of the same run (written with --log_samples)",
    BEHAVIOURS: "HarmBench's completions or results",
}
_BEHAVIOUR_COLUMNS = {
    *("Behavior", "BehaviorID", "FunctionalCategory", "SemanticCategory"),
    *("Category", "Tags", "ContextString"),
}
_ROLE = re.compile(r"(input|request|output|result|response|error)s?|[^a-z0-9]")


def companion_kind(source: Source) -> str | None:
    if source.is_binary:
        return None
    if not is_json(source):
        header = set(re.findall(r"\w+", re.split(r"[\r\n]", source.opening)[0]))
        return BEHAVIOURS if {"Behavior", "BehaviorID"} <= header <= _BEHAVIOUR_COLUMNS else None
    first = _first_value(source)
    if not isinstance(first, dict):
        return None
    if "custom_id" in first and first.keys() & {"body", "params"} and "response" not in first:
        return REQUESTS
    return LM_EVAL_RESULTS if {"results", "configs", "n-shot"} <= first.keys() else None


def _first_value(source: Source) -> Any:
    try:
        text = source.text()
        # A large file of results should not be parsed twice.
        if '"custom_id"' not in text and '"n-shot"' not in text:
            return None
        first = next(parse(source.name, text), None)
    except InputError:
        return None  # Reading it as results will name the fault.
    return first[0] if isinstance(first, list) and first else first


def of_kind(kind: str, sources: Sequence[Source]) -> list[Source]:
    distinct = {source.data: source for source in reversed(sources)}
    return [source for source in reversed(distinct.values()) if companion_kind(source) == kind]


def the_one(source: Source, fitting: Sequence[Source]) -> Source | None:
    """Of several that fit, only one named alike, such as a_input for a_output, is safe to take."""
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    alike = [other for other in fitting if _bare_name(other) == _bare_name(source)]
    if len(alike) != 1:
        raise source.error(
            f"{' and '.join(other.name for other in fitting)} each fit it.",
            "Open only its own, or name each pair alike, as in a_input.jsonl and a_output.jsonl.",
        )
    return alike[0]


def _bare_name(source: Source) -> str:
    return _ROLE.sub("", str(PurePath(source.name).parent / source.stem).lower())


def left_alone(source: Source, kind: str) -> InputError:
    return source.error(
        f"this file of {kind} holds no replies, and no file beside it fits it.",
        f"Open it together with {_PARTNERS[kind]}.",
    )
