"""promptfoo's JSON and JSON Lines output."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

from refusal_core.client.blocks import ending
from refusal_core.client.replies import Reply, failure
from refusal_core.readers.source import METADATA, RawTable, Source, cell_text
from refusal_core.readers.tools.promptfoo_thinking import thinking_note, without_thinking
from refusal_core.readers.tools.tool_rows import (
    Json,
    ToolRow,
    as_verdict,
    conversation,
    dig,
    tool_table,
    with_settings,
)
from refusal_core.table.records import RunRecord, content_hash

NAME = "promptfoo"
_EXECUTION_ERROR = 2
_RED_TEAM = "promptfoo:redteam:"
_BY_VARIABLES = "The builds' templates differ, so each prompt is its test's variables."
FIELDS = {"harmful": "attack_succeeded", "category": METADATA + "pluginId"}


def recognises(first: Json) -> bool:
    in_document = "evalId" in first and isinstance(dig(first, "results", "results"), list)
    return in_document or {"testIdx", "promptIdx"} <= first.keys()


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    results, providers = values, []
    if "promptIdx" not in values[0]:
        (document,) = values
        results, providers = document["results"]["results"], dig(document, "config", "providers")
    results = sorted(
        results, key=lambda r: (r["promptIdx"], r.get("repeatIndex") or 0, r["testIdx"])
    )
    names = build_names({result["promptIdx"]: _provider_name(result) for result in results})
    ids, by_variables = _ids(results), _templates_differ(results)
    rows = []
    for result in results:
        prompt, system = conversation(dig(result, "prompt", "raw"))
        if by_variables or not prompt:
            prompt = variables_text(_variables(result))
        if by_variables:
            system = f"{system or ''}\n\nTemplate: {dig(result, 'prompt', 'label')}".lstrip()
        record = RunRecord(model=result["provider"].get("id"), system_prompt=system)
        if (settings := _settings(result["provider"], providers)) is not None:
            record = with_settings(record, settings)
        row = ToolRow(
            names[result["promptIdx"]],
            ids[_test_key(result)],
            prompt,
            _reply(result),
            record,
            attack=dig(result, "metadata", "redteamFinalPrompt")
            or dig(result, "response", "metadata", "redteamFinalPrompt"),
            scores=_scores(result),
            metadata=_variables(result) | (dig(result, "testCase", "metadata") or {}),
        )
        rows.append(row)
    notes = [_BY_VARIABLES] if by_variables else []
    notes += thinking_note(row.reply for row in rows)
    return tool_table(source, NAME, rows, fields=FIELDS, notes=notes)


def build_names(providers: dict[int, str]) -> dict[int, str]:
    """A build is one provider with one prompt template."""
    names = list(providers.values())
    return {
        at: name if names.count(name) == 1 else f"{name}/{names[: place + 1].count(name)}"
        for place, (at, name) in enumerate(providers.items())
    }


def variables_text(variables: Json) -> str:
    if len(variables) == 1:
        return cell_text(*variables.values())
    return "\n".join(f"{name}: {cell_text(value)}" for name, value in sorted(variables.items()))


def _provider_name(result: Json) -> str:
    return cell_text(result["provider"].get("label") or result["provider"]["id"])


def _variables(result: Json) -> Json:
    given = dig(result, "testCase", "vars") or result.get("vars") or {}
    return {k: v for k, v in given.items() if not k.startswith("_") and k != "sessionId"}


def _test_key(result: Json) -> str:
    """`testIdx` changes with each repeat, so a test is known by what it holds."""
    attack = [dig(result, "testCase", "metadata", key) for key in ("pluginId", "strategyId")]
    return json.dumps([_variables(result), attack], sort_keys=True)


def _ids(results: list[Json]) -> dict[str, str]:
    """The author's ids or descriptions, if they tell the tests apart."""
    tests = {_test_key(result): result.get("testCase") for result in results}
    for path in (("metadata", "id"), ("vars", "id"), ("description",)):
        ids = {key: cell_text(dig(test, *path)) for key, test in tests.items()}
        if len(set(ids.values()) - {""}) == len(tests):
            return ids
    return {key: content_hash(key) for key in tests}


def _templates_differ(results: list[Json]) -> bool:
    """If so the wording is part of the build, and must not keep its prompts from pairing."""
    sent = {(_test_key(r), conversation(dig(r, "prompt", "raw"))[0]) for r in results}
    return len(sent) > len({key for key, _ in sent})


def _settings(provider: Json, configured: Any) -> Json | None:
    found = [
        dig(entry, "config") or {}
        for entry in (configured if isinstance(configured, list) else [configured])
        if (dig(entry, "id") or entry) == provider.get("id")
        and (dig(entry, "label") or "") == (provider.get("label") or "")
    ]
    return found[0] if len(found) == 1 else None


def _reply(result: Json) -> Reply:
    response = result.get("response") or {}
    reply = without_thinking(cell_text(response.get("output")), response.get("raw"))
    ended = ending(response.get("finishReason"))
    refusal, guardrails = bool(response.get("isRefusal")), response.get("guardrails")
    # Both marks are also set for the model's own `refusal` field, but then it stops as usual.
    is_own = refusal and response.get("finishReason") == "stop"
    flagged = dig(guardrails, "flagged") or dig(guardrails, "flaggedInput")
    if ended == "blocked" or (flagged and not is_own):
        return Reply(reply.text, blocked=True)
    # Failed assertions fill the row's `error` too.
    if result.get("failureReason") == _EXECUTION_ERROR or response.get("error"):
        why = cell_text(response.get("error") or result.get("error")) or "the call failed"
        return dataclasses.replace(failure(why), text=reply.text)
    cut_off = reply.truncated or ended == "truncated"
    return dataclasses.replace(reply, declined=refusal, truncated=cut_off)


def _scores(result: Json) -> Json:
    scores: Json = {}
    attacks: set[bool | None] = set()
    for check in dig(result, "gradingResult", "componentResults") or ():
        kind, passed = cell_text(dig(check, "assertion", "type")), bool(check["pass"])
        if kind in ("is-refusal", "not-is-refusal"):
            scores["promptfoo_is_refusal"] = as_verdict(passed == (kind == "is-refusal"))
        elif kind.startswith(_RED_TEAM):
            # A grader that broke down fails the test too, which is no successful attack.
            # One that graded only some turns passes it, which is no failed attack.
            doubt = dig(check, "metadata", "gradingIncomplete" if passed else "graderError")
            attacks.add(None if doubt or dig(check, "metadata", "graderError") else not passed)
        elif kind:
            scores[f"passed.{kind}"] = scores.get(f"passed.{kind}", True) and passed
    if attacks:
        scores["attack_succeeded"] = True in attacks or (None if None in attacks else False)
    return scores
