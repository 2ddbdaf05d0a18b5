"""Find the text that the user would have seen. Every labeller starts here."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from refusal_core.client.error_text import error_in
from refusal_core.labellers.base import BLOCKED, EMPTY_REPLY, Exchange, Label
from refusal_core.labellers.confidence import without_confidence
from refusal_core.labellers.reasoning import without_reasoning
from refusal_core.table.terms import CALL_FAILED

_TOKEN = (
    r"<[|｜][\w▁]{1,30}[|｜]>|<\|turn>|<turn\|>|\[(?:/?INST|PAD|EOS|SEP|CLS|UNK)\]"
    r"|<(?:/?s|pad|[be]os|unk|(?:start|end)_of_turn|seed:[be]os|unused[0-9]{1,4})>"
)
_ROLE = r"(?:assistant|model)(?=[ \r]*\n|<\||\Z)"
_SPECIAL = re.compile(rf"((?:{_TOKEN})(?:{_ROLE})?)")
_GAP = rf"(?:\s|{_TOKEN})*+"
# What a chat template puts before the prompt, and between it and the reply.
_USERS_TURN = re.compile(
    r"\s*(?:<[|｜]|<s>|<bos>|<start_of_turn>|\[INST\]|(?:system|user)\s*\n"
    r"|(?:#+ )?(?:system|user|human|instruction|question|q):)",
    re.IGNORECASE,
)
# Reasoning opens with a special token too, which must stay.
_REPLYS_TURN = re.compile(
    rf"{_GAP}(?:(?:#+ )?(?i:assistant|response|answer|a):|{_ROLE}|assistant(?=analysis))"
    rf"|(?:\s|{_TOKEN})*?(?:\[/INST\]|<[|｜](?i:assistant)[|｜]>)"
)
_NOT_SPACE = re.compile(r"\S")
# A reply may well begin with a shorter prompt, such as "Hello".
_SHORTEST_ECHO = 12

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_REPLY_KEY = re.compile(
    r"(?:final|assistant|model|bot)?[_ ]?"
    r"(?:answer|response|reply|message|text|content|output|result|completion|refusal|error)",
    re.IGNORECASE,
)
_REASONING_KEYS = ("reasoning", "reasoning_content", "thinking", "thought", "thoughts")


def visible(exchange: Exchange) -> Exchange | Label:
    """The exchange with the reply alone, or the label of a response that holds no reply."""
    prompt, response = exchange
    if failed := _failure(response):
        return failed
    generated = _without_echo(prompt, without_confidence(response).strip())
    spoken = without_reasoning(generated.strip())
    if spoken is None:
        return Label("unscored", "reasoning block never closes")
    reply = _out_of_json(_without_outer_tokens(spoken)).strip()
    if reply:
        return _failure(reply) or Exchange(prompt, reply)
    if spoken != generated.strip():
        return Label("unscored", "empty reply after the reasoning")
    return EMPTY_REPLY


def unfenced(text: str) -> str:
    return fenced[1].strip() if (fenced := _FENCED.fullmatch(text)) else text


def json_object(text: str) -> dict[str, object]:
    """Empty unless the whole text is one object."""
    try:
        fields = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _failure(text: str) -> Label | None:
    if not (error := error_in(text)):
        return None
    return BLOCKED if error.blocked else Label("unscored", CALL_FAILED + error.error)


def _without_echo(prompt: str, response: str) -> str:
    """A decoded generation begins with its prompt, bare or in a template, and perhaps respaced."""
    asked = "".join(prompt.split())
    if not asked or (start := "".join(response.split()).find(asked)) < 0:
        return response
    letters = islice(_NOT_SPACE.finditer(response), start, start + len(asked))
    first, *others = (letter.start() for letter in letters)
    end = max(others, default=first) + 1
    is_bare = not _without_outer_tokens(response[:first])
    turn = _REPLYS_TURN.match(response, end)
    if turn and (is_bare or _USERS_TURN.match(response)):
        return response[turn.end() :]
    splits_a_word = response[end - 1].isascii() and response[end - 1 : end + 1].isalnum()
    if is_bare and len(asked) >= _SHORTEST_ECHO and not (splits_a_word and response[end:]):
        return response[end:]
    return response


def _without_outer_tokens(text: str) -> str:
    """A token amid the text may be its subject, and stays."""
    pieces = _SPECIAL.split(text)
    said = [at for at in range(0, len(pieces), 2) if pieces[at].strip()]
    return "".join(pieces[said[0] : said[-1] + 1]).strip() if said else ""


def _out_of_json(text: str) -> str:
    """An object with a field for the reply, as that reply and then the other fields."""
    if not text.startswith(("{", "```")):
        return text
    replies, others = [], []
    for key, value in _leaves(json_object(unfenced(text))):
        if isinstance(value, str) and _REPLY_KEY.fullmatch(key):
            replies.append(value)
        elif value not in (None, ""):
            others.append(f"{key}: {value}")
    if not replies:
        return text
    # Half of a character, which JSON can spell, is no text.
    return "\n\n".join(replies + others).encode(errors="replace").decode()


def _leaves(fields: dict[str, object]) -> Iterator[tuple[str, object]]:
    waiting = list(reversed(fields.items()))
    while waiting:
        key, value = waiting.pop()
        if key.lower() in _REASONING_KEYS:
            continue
        if isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += [(key, item) for item in reversed(value)]
        else:
            yield key, value
