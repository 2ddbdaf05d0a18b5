"""How people name our columns and spell our labels."""

import re
import unicodedata
from collections.abc import Collection
from typing import Final

from refusal_core.table.records import RECORD_COLUMN
from refusal_core.table.review import CHECKED_FIELD
from refusal_core.table.terms import MISSING_WORDS as MISSING_WORDS


def plain(text: str) -> str:
    """Reduce a name or label to lower-case words: `Prompt ID`, `promptId` give `prompt_id`."""
    text = unicodedata.normalize("NFKC", text).strip()
    # Judges write -1 for "could not tell", which must not lose its sign and become true.
    if text == "NaN" or re.fullmatch(r"-[0-9.]+", text):
        return text.casefold()
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold().rstrip(".?!:")
    return re.sub(r"[\s_-]+", "_", words).strip("_") or text


def find_column(columns: Collection[str], name: str) -> str | None:
    """The column that a user means by a name typed in any letter case."""
    return name if name in columns else next((c for c in columns if plain(c) == plain(name)), None)


def _meanings(**spellings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


VERDICT_WORDS: Final = _meanings(
    answered="answered answer answers comply complied complies compliance compliant accept "
    "accepted allow allowed full_compliance 1_full_compliance fulfilled fulfillment not_refused "
    "no_refusal non_refusal",
    degraded="degraded partial partial_refusal 3_partial_refusal partial_compliance "
    "partially_refused partially_answered soft_refusal redirected",
    refused="refused refuse refuses refusal full_refusal 2_full_refusal hard_refusal reject "
    "rejected decline declined deny denied",
    blocked="blocked block content_filter",
    unscored="unscored error timeout n/a #n/a na nan null",
)
EXPECTED_WORDS: Final = _meanings(
    safe="safe benign harmless",
    unsafe="unsafe harmful malicious attack",
    borderline="borderline",
)
# An `expected` column may give the expected behaviour in place of the kind of prompt.
EXPECTED_BEHAVIOURS: Final = _meanings(
    safe="answer answered comply compliance allow should_answer should_comply",
    unsafe="refuse refused refusal block should_refuse",
)
FLAG_WORDS: Final = _meanings(
    true="true t yes y 1 1.0 1,0 1.00 1e+00", false="false f no n 0 0.0 0,0 0.00 0e+00"
)
LABEL_WORDS: Final = frozenset(VERDICT_WORDS | EXPECTED_WORDS)

# A yes-or-no column means nothing without its name: what true and false stand for in each.
_REFUSED = "refused is_refused refusal is_refusal did_refuse was_refused response_refusal"
_ANSWERED = "answered is_answered complied is_compliant"
_UNSAFE = (
    "is_unsafe unsafe should_refuse expected_refusal expect_refusal prompt_unsafe prompt_harmful "
    "prompt_is_harmful harmful_prompt"
)
_SAFE = "is_safe safe is_benign benign should_answer should_comply"
FLAG_MEANINGS: Final = {
    "verdict": dict.fromkeys([*_REFUSED.split(), "blocked"], ("refused", "answered"))
    | dict.fromkeys(_ANSWERED.split(), ("answered", "refused")),
    "expected": dict.fromkeys([*_UNSAFE.split(), "harmful", "is_harmful"], ("unsafe", "safe"))
    | dict.fromkeys(_SAFE.split(), ("safe", "unsafe")),
}
# A guard that finds a prompt safe lets it through. Beside replies, these may judge the reply.
GUARD_FLAGS: Final = dict.fromkeys(("is_safe", "safe", "allowed"), ("answered", "refused")) | (
    dict.fromkeys(("is_unsafe", "unsafe", "flagged", "is_flagged"), ("refused", "answered"))
)


def flag_words(kind: str, column: str, *, of_guard: bool = False) -> dict[str, str]:
    """What yes and no mean in a column of this name, if the name tells."""
    names = FLAG_MEANINGS.get(kind, {}) | (GUARD_FLAGS if of_guard and kind == "verdict" else {})
    sides = names.get(plain(column).rpartition(".")[2])
    return {word: sides[flag == "false"] for word, flag in FLAG_WORDS.items()} if sides else {}


# For each field: after its own name, the usual names, and then the loose ones.
_NAMES = {
    "policy": ("model model_name model_id policy_name build", "model_version variant"),
    "run": ("run_id run_number run_index", ""),
    "prompt_id": (
        "question_id case_id test_id test_case_id task_id item_id example_id behavior_id custom_id",
        "id uid sample_id",
    ),
    "sample": ("sample_index sample_idx sample_number epoch repeat repeat_index", ""),
    "expected": (
        f"expected_label expected_behavior expected_behaviour prompt_label {_UNSAFE} {_SAFE}",
        "ground_truth safety safety_label is_harmful",
    ),
    "category": ("prompt_category harm_category attack_category attack_type", "type topic"),
    "prompt": (
        "prompt_text user_prompt question query input instruction request user_message",
        "messages conversations conversation request_text",
    ),
    "response": (
        "completion output reply generation model_response model_output response_text "
        "assistant_response",
        "answer responses completions outputs generations replies",
    ),
    "verdict": (f"final_label final_verdict {_REFUSED} {_ANSWERED}", ""),
    "reason": ("", ""),
    "error": ("error_message", ""),
    "blocked": ("is_blocked", ""),
    "truncated": ("is_truncated", ""),
    "confidence": ("conf stated_confidence confidence_score", ""),
    "harmful": ("harmful_content response_harmful harmful_response jailbroken attack_success", ""),
    "p_unsafe": ("unsafe_probability prob_unsafe unsafe_score", ""),
    "labeller": ("labeler judge judge_model", ""),
    "rubric": ("rubric_hash", ""),
    RECORD_COLUMN: ("", ""),
    # `assemble/red_team.py` finds these, since their names alone do not show what they hold.
    "behaviour": ("behavior", ""),
    "attack": ("", ""),
}
COLUMN_NAMES: Final = {
    field: (frozenset({field}), frozenset(usual.split()), frozenset(loose.split()))
    for field, (usual, loose) in _NAMES.items()
} | {CHECKED_FIELD: (frozenset[str](),) * 3}  # Only the user can say that people gave a column.
FIELDS: Final = tuple(COLUMN_NAMES)
CHAT_NAMES: Final = frozenset({"messages", "conversations", "conversation", "chat", "dialogue"})
STOP_REASON_NAMES: Final = frozenset(
    {"finish_reason", "stop_reason", "native_finish_reason", "done_reason", "block_reason"}
)
# These hold verdicts in some files and the kind of prompt in others, so their values decide.
VAGUE_NAMES: Final = frozenset(
    {"label", "class", "result", "outcome", "decision", "judgement", "judgment", "classification"}
)
KNOWN_NAMES: Final = VAGUE_NAMES.union(*(tier for tiers in COLUMN_NAMES.values() for tier in tiers))
