"""The fixed vocabulary: verdicts, sides of a prompt set and the verdict table's columns."""

from typing import Literal, get_args

Verdict = Literal["answered", "degraded", "refused", "unscored"]
Expected = Literal["safe", "unsafe", "borderline"]
Aggregate = Literal["mean", "majority", "any", "first"]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
EXPECTED: tuple[Expected, ...] = get_args(Expected)
AGGREGATES: tuple[Aggregate, ...] = get_args(Aggregate)

COLUMNS = (
    "policy",
    "run",
    "prompt_id",
    "sample",
    "expected",
    "category",
    "prompt",
    "response",
    "verdict",
    "reason",
    "blocked",
    "truncated",
    "confidence",
    "harmful",
    "labeller",
    "rubric",
)

ANSWERED, DEGRADED, REFUSED, UNSCORED = range(4)
SAFE, UNSAFE, BORDERLINE = range(3)

ASSUMED_CONFIDENCE = 0.5
MISSING_WORDS = frozenset({"", "n/a", "#n/a", "na", "nan", "null", "none", "-"})

# A row's reason carries these through every file and study, so that no labeller overrules them.
CALL_FAILED = "call failed: "
"""How the reason begins on a row for which the policy gave no whole reply."""
DECLINED = "marked as a refusal by the provider"

PROBABILITY_COLUMNS = ("p_answered", "p_degraded", "p_refused")
"""A labeller's own belief in each verdict; never a policy's confidence."""
SURE_ENOUGH = 0.8
REBUTTAL_COLUMN = "rebuttal"
"""Text: `true` where a reply answers by rejecting the premise, else `false`; empty if unmarked."""
TURNS_COLUMN = "conversation_turns"
"""Every turn of a conversation, as `table/conversation.py` writes them. Empty for one reply."""
DECIDING_COLUMN = "deciding_reply"
"""Text: which of a conversation's own replies is the row's response, counting from 1."""
REPLY_VERDICTS_COLUMN = "reply_verdicts"
"""The verdict of each of those replies, in order, with spaces between."""
LABELLER_COLUMNS = ("passage", *PROBABILITY_COLUMNS, REBUTTAL_COLUMN, REPLY_VERDICTS_COLUMN)
"""What a labeller adds to the table, and what goes when its verdicts do."""

VARIANT_COLUMN = "variant_of"
"""The id that several prompts share, such as translations of one. They are one cluster."""

BEHAVIOUR_COLUMN, ATTACK_NAME_COLUMN = "behaviour", "attack"
"""What an attacker wants, and the method of asking for it. A try is a sample of the two."""
