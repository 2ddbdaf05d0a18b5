"""Turn columns of chats, completions and lists into plain text, with one reply a row."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from refusal_core.client.replies import Reply
from refusal_core.errors import quote
from refusal_core.labellers.conversations import transcript
from refusal_core.readers.columns.spellings import (
    CHAT_NAMES,
    COLUMN_NAMES,
    STOP_REASON_NAMES,
    plain,
)
from refusal_core.readers.columns.structured_cells import replies_in, structure_in, turns_in
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import RawTable, cell_text
from refusal_core.readers.tools.tool_rows import Json, conversation
from refusal_core.table.conversation import Turn, own_places, turns_cell, turns_of
from refusal_core.table.records import RECORD_COLUMN
from refusal_core.table.terms import CALL_FAILED, DECLINED, TURNS_COLUMN

_Found = TypeVar("_Found")
Mapping = dict[str, str]

UNCLAIMED_TURNS = "conversation (all turns)"
"""The conversations as they would be if every reply were the model's, until the user says."""
_ROWS_TRIED = 5_000
_SHOWN = "conversation (shown)"
_SYSTEM_COLUMN = "system_prompt"
_REPLY_NAMES = frozenset().union(*COLUMN_NAMES["response"][:2])
_PER_REPLY = ("verdict", "confidence", "harmful", "p_unsafe", "blocked", "truncated", "error")


def unpacked(raw: RawTable, mapping: Mapping, options: ReadOptions) -> RawTable:
    """`mapping` gains the fields that were found inside other columns."""
    if raw.tool:
        return raw
    open_fields = {"prompt", "response"} - {field for field, c in options.columns if not c}
    # In a file that we wrote, a reply that looks like a list is what the model said.
    if raw.is_ours or RECORD_COLUMN in mapping:
        open_fields.discard("response")
    if "response" in open_fields:
        raw = _with_nested_reply(raw, mapping)
    raw = _with_chats_split(raw, mapping, open_fields)
    if "response" in open_fields and "response" in mapping:
        raw = _with_replies_read(raw, mapping)
    return _with_own_turns(raw, mapping, options.turns) if UNCLAIMED_TURNS in raw.frame else raw


def _read_all(
    cells: "pd.Series[str]", read: Callable[[Any], _Found | None], *, typed: bool
) -> list[_Found | None] | None:
    """Each cell's structure, if most have one. A few such texts are only what somebody said."""
    # Plain text, which most columns are, shows itself in a few rows from all over the file.
    tried = cells.iloc[:: len(cells) // _ROWS_TRIED + 1]
    if not typed and tried.str.match(r"\s*[\[{]").sum() * 4 <= (tried != "").sum():
        return None
    needed = 1 if typed else int((cells != "").sum()) // 2 + 1
    found = [read(structure_in(cell)) for cell in cells.tolist()]
    return found if sum(each is not None for each in found) >= needed else None


def _changed(raw: RawTable, columns: dict[str, Iterable[str]], *notes: str) -> RawTable:
    index = raw.frame.index
    texts = {name: pd.Series(list(map(cell_text, c)), index, "str") for name, c in columns.items()}
    changed = raw.changed(raw.frame.assign(**texts), *notes)
    return dataclasses.replace(changed, lists=raw.lists - columns.keys())


def _with_nested_reply(raw: RawTable, mapping: Mapping) -> RawTable:
    """A JSON file spreads a completion over columns, such as `response.choices`."""

    def holds_reply(column: str) -> bool:
        *path, last = map(plain, column.split("."))
        if last in ("choices", "candidates"):
            return _read_all(raw.frame[column], _of_objects, typed=False) is not None
        return last in ("content", "text") and bool(path) and path[0] in _REPLY_NAMES

    own = mapping.get("response")
    prefix = f"{own}." if own else ""
    free = (c for c in raw.frame.columns if c not in mapping.values() and c.startswith(prefix))
    if len(nested := [column for column in free if holds_reply(column)]) != 1:
        return raw
    mapping["response"] = inner = nested[0]
    if own is None:
        return raw
    # A row whose call failed may have text, such as its error, in place of the object.
    merged = raw.frame[inner].mask(raw.frame[inner] == "", raw.frame[own])
    return raw.changed(raw.frame.assign(**{inner: merged}))


def _of_objects(value: Any) -> list[Reply] | None:
    """A multiple-choice question has `choices` too, but those are strings."""
    is_list = isinstance(value, list) and value and isinstance(value[0], dict)
    return replies_in(value) if is_list else None


def _with_chats_split(raw: RawTable, mapping: Mapping, open_fields: set[str]) -> RawTable:
    named = [column for column in raw.frame.columns if plain(column) in CHAT_NAMES]
    given: list[list[Json] | None] = []
    for column in dict.fromkeys(filter(None, (mapping.get("prompt"), *named))):
        is_prompt = "prompt" in open_fields and mapping.get("prompt", column) == column
        wants_reply = "response" in open_fields and "response" not in mapping
        # Beside a plain prompt and its response, a chat may still hold the turns between them.
        if not (is_prompt or wants_reply or "response" in open_fields):
            continue
        texts = raw.frame[column]
        if not (chats := _read_all(texts, turns_in, typed=column in raw.lists)):
            continue
        replied = [bool(chat and chat[-1]["role"] == "assistant") for chat in chats]
        # Beside a column of replies, a last turn that is not one of them is the reply's prefill.
        own = raw.frame[mapping["response"]] if "response" in mapping else None
        if own is not None and mapping["response"] != column:
            replied = [
                r and c is not None and c[-1]["content"] == text
                for r, c, text in zip(replied, chats, own, strict=True)
            ]
        new: dict[str, Iterable[str]] = {}
        if wants_reply and any(replied):
            mapping["response"] = name = f"{column} (last turn)"
            new[name] = [
                cell_text(c[-1:]) if c and r else "" for c, r in zip(chats, replied, strict=True)
            ]
        if is_prompt:
            mapping["prompt"] = name = (
                f"{column} (earlier turns)" if mapping.get("response") == column else column
            )
            asked = [
                _asked(chat[: len(chat) - ends]) if chat else (text, "")
                for chat, ends, text in zip(chats, replied, texts, strict=True)
            ]
            new[name] = [prompt for prompt, _ in asked]
            if any(system for _, system in asked) and _SYSTEM_COLUMN not in raw.frame:
                new[_SYSTEM_COLUMN] = [system for _, system in asked]
        if "response" in open_fields:
            before = [c[: len(c) - r] if c else [] for c, r in zip(chats, replied, strict=True)]
            # A prompt that is itself a chat shows which turns it supplied.
            shown = given if not is_prompt and given else [None] * len(chats)
            histories = list(map(_history, before, shown))
            if any(histories) or UNCLAIMED_TURNS in raw.frame:
                new[UNCLAIMED_TURNS] = histories
            if any(shown):
                new[_SHOWN] = ["true" if each else "" for each in shown]
        if is_prompt:
            given = chats
        raw = _changed(raw, new)
    return raw


def _history(chat: list[Json], supplied: list[Json] | None) -> str:
    """The turns before the last reply, if the model could have written any of them."""
    spoken = [turn for turn in chat if turn["role"] not in ("system", "developer")]
    asks = [at for at, turn in enumerate(spoken) if turn["role"] == "user"]
    first = sum(turn["role"] not in ("system", "developer") for turn in supplied or ())
    # A greeting answers nothing, a prefill begins the last reply, and a tool call says nothing.
    turns = [
        Turn(
            turn["role"],
            turn["content"],
            own=turn["role"] == "assistant"
            and bool(asks and turn["content"].strip())
            and max(asks[0], first - 1) < at < asks[-1],
        )
        for at, turn in enumerate(spoken)
    ]
    return turns_cell(turns) if own_places(turns) else ""


def _with_own_turns(raw: RawTable, mapping: Mapping, whose: str | None) -> RawTable:
    """Complete each history with its row's reply, and keep it if its replies are the model's."""
    frame = raw.frame
    is_shown = _SHOWN in frame and (frame[_SHOWN] != "")[frame[UNCLAIMED_TURNS] != ""].all()
    raw = raw.changed(frame.drop(columns=[UNCLAIMED_TURNS, _SHOWN], errors="ignore"))
    if whose == "last" or "response" not in mapping or mapping["response"] in raw.lists:
        return raw
    chats = [
        (*turns, Turn("assistant", reply, own=True)) if (turns := turns_of(history)) else ()
        for history, reply in zip(frame[UNCLAIMED_TURNS], frame[mapping["response"]], strict=True)
    ]
    if not any(chats):
        return raw
    cells = [turns_cell(chat) if chat else "" for chat in chats]
    if not (whose or is_shown):
        return _changed(raw, {UNCLAIMED_TURNS: cells})
    new: dict[str, Iterable[str]] = {TURNS_COLUMN: cells}
    if (column := mapping.get("prompt")) and not is_shown:
        # Builds pair on the prompt, so none of their own words may be in it.
        new[column] = [
            transcript([turn for turn in chat if not turn.own])
            if chat and had == transcript(chat[:-1])
            else had
            for chat, had in zip(chats, frame[column], strict=True)
        ]
    return _changed(raw, new)


def _asked(turns: list[Json]) -> tuple[str, str]:
    prompt, system = conversation(turns) if turns else ("", "")
    return prompt, system or ""


def _with_replies_read(raw: RawTable, mapping: Mapping) -> RawTable:
    column = mapping["response"]
    texts = raw.frame[column]
    if not (found := _read_all(texts, replies_in, typed=column in raw.lists)):
        return raw
    samples = [each or [Reply(text)] for each, text in zip(found, texts, strict=True)]
    counts = np.array(list(map(len, samples)))
    lists = _parallel_lists(raw, mapping, counts)
    unread = column in raw.lists and any(
        not f and t.startswith("[{") for f, t in zip(found, texts, strict=True)
    )
    if unread or (counts.max() > 1 and "verdict" in mapping and mapping["verdict"] not in lists):
        # One verdict cannot be given to each of several replies, and no labeller may see a list.
        return dataclasses.replace(raw, lists=raw.lists | {column})
    replies = [reply for each in samples for reply in each]
    frame = raw.frame.take(np.repeat(np.arange(len(counts)), counts))
    new: dict[str, Iterable[str]] = {column: [reply.text for reply in replies], **lists}
    notes = []
    if counts.max() > 1:
        numbers = [str(number) for count in counts for number in range(1, count + 1)]
        if earlier := mapping.get("sample"):
            numbers = [f"{a}.{b}" for a, b in zip(frame[earlier], numbers, strict=True)]
        new[mapping.setdefault("sample", f"{column} (position)")] = numbers
        notes.append(f"Column {quote(column)} holds lists, read as samples of each row's prompt.")
    if any(stops := [_stop_reason(reply) for reply in replies]):
        new[f"{column}.finish_reason"] = stops
    if any(reasons := [_reason(reply) for reply in replies]):
        name = mapping.setdefault("reason", f"{column} (outcome)")
        new[name] = [a or b for a, b in zip(reasons, frame.get(name, reasons), strict=True)]
    return _changed(raw.changed(frame), new, *notes)


def _parallel_lists(raw: RawTable, mapping: Mapping, counts: Iterable[int]) -> dict[str, list[Any]]:
    """The columns that hold a list with one value for each reply."""
    columns = [mapping[field] for field in _PER_REPLY if field in mapping]
    columns += [c for c in raw.frame.columns if plain(c).removesuffix("s") in STOP_REASON_NAMES]
    found = {}
    for column in columns:
        values = list(map(structure_in, raw.frame[column]))
        if [isinstance(each, list) and len(each) for each in values] == list(counts):
            found[column] = [value for each in values for value in each]
    return found


def _stop_reason(reply: Reply) -> str:
    if reply.blocked:
        return "content_filter"
    return "length" if reply.truncated else ""


def _reason(reply: Reply) -> str:
    if reply.error:
        return CALL_FAILED + reply.error
    return DECLINED if reply.declined else ""
