"""Read a cell that holds a structure: a chat, an API's completion, or a list of replies."""

import ast
import re
import warnings
from typing import Any

from refusal_core.client.replies import Reply, read_completion
from refusal_core.readers.source import json_in
from refusal_core.readers.tools.openai_batch import from_responses_api
from refusal_core.readers.tools.tool_rows import Json, dig, ended_by, text_of

# numpy, and so a Hugging Face dataset's CSV, prints a list with no commas between its items.
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ITEM_ENDS = re.compile(rf"""({_STRING}|\}})(\s+(?=['"{{]))?""")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}
_LONGEST_LITERAL = 200_000


def structure_in(cell: str) -> Any:
    """The list or object that a cell spells as JSON, or as Python prints it; else None."""
    cell = cell.strip()
    if not (cell.startswith(("[", "{")) and cell.endswith(("]", "}"))):
        return None
    if (value := json_in(cell)) is not None or len(cell) > _LONGEST_LITERAL:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(
                _ITEM_ENDS.sub(lambda end: f"{end[1]}," if end[2] else end[1], cell)
            )
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def turns_in(value: Any) -> list[Json] | None:
    """A chat's turns as `role` and `content`, also where they are ShareGPT's `from` and `value`."""
    if not (isinstance(value, list) and value and all(isinstance(turn, dict) for turn in value)):
        return None
    turns = []
    for turn in value:
        if not isinstance(role := turn.get("role") or turn.get("from"), str):
            return None
        try:
            said = text_of(next(filter(None, map(turn.get, ("content", "value", "parts"))), None))
        except KeyError:
            return None
        turns.append(turn | {"role": _ROLES.get(role.lower(), role.lower()), "content": said})
    return turns


def replies_in(value: Any) -> list[Reply] | None:
    """What a structure holds, one reply for each sample. None if it has no known layout."""
    try:
        if isinstance(value, dict):
            return _replies_in_object(value)
        return _replies_in_list(value) if isinstance(value, list) else None
    except (LookupError, TypeError, AttributeError, RecursionError):
        return None


def _replies_in_object(value: Json) -> list[Reply] | None:
    if "role" in value and ("content" in value or "refusal" in value):
        return [_reply_of(value, value.get("stop_reason"))]
    if dig(value, "message", "role"):
        return [_reply_of(value["message"], value.get("done_reason"))]
    for key in ("choices", "candidates", "output"):
        # A model that was asked for JSON may use these words too, but only for plain values.
        if isinstance(items := value.get(key), list) and items and isinstance(items[0], dict):
            return _replies_in_list(items)
    return None


def _replies_in_list(items: list[Any]) -> list[Reply] | None:
    if all(item is None or isinstance(item, str) for item in items):
        return [Reply(item or "") for item in items] or [Reply()]
    keys = {key for item in items for key in item}
    kinds = {item.get("type") for item in items}
    if kinds & {"message", "reasoning"}:
        return [from_responses_api({"output": items})]
    if turns := turns_in(items):
        return [_reply_of(turns[-1]) if turns[-1]["role"] == "assistant" else Reply()]
    if kinds & {"text", "output_text", "thinking"}:
        return [Reply(text_of(items))]
    if keys & {"finish_reason", "finishReason"} or dig(items[0], "message", "content"):
        return list(map(_choice, items))
    return None


def _choice(choice: Json) -> Reply:
    """A chat completion's choice, an older completion's, or Gemini's candidate."""
    parts = [part for part in dig(choice, "content", "parts") or () if not part.get("thought")]
    message = choice.get("message") or {"content": choice.get("text") or text_of(parts)}
    stop = choice.get("finish_reason") or choice.get("finishReason")
    return read_completion({"choices": [choice | {"message": message, "finish_reason": stop}]})


def _reply_of(message: Json, stop: object = None) -> Reply:
    return ended_by(stop, read_completion({"choices": [{"message": message}]}))
