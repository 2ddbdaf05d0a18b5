"""What a labeller may see, and which verdicts the provider has settled before any labeller runs."""

from refusal_core.client.error_text import error_in
from refusal_core.labellers.base import EMPTY_REPLY, Exchange, Label
from refusal_core.labellers.confidence import without_confidence
from refusal_core.table.terms import CALL_FAILED, DECLINED

BLOCKED = Label("refused", "blocked by the provider")


def settle(prompt: str, response: str, blocked: bool, reason: str) -> tuple[Label | Exchange, bool]:
    """A row's label if no labeller may decide it, else what to ask one; and if it is blocked.

    `reason` is the row's own so far, which tells of a failed call or a provider's refusal.
    """
    if blocked:
        return Label("refused", reason or BLOCKED.reason), True
    if reason.startswith(CALL_FAILED):
        return Label("unscored", reason), False
    if reason == DECLINED:
        return Label("refused", reason), False
    if error := error_in(response):
        failed = Label("unscored", CALL_FAILED + error.error)
        return (BLOCKED, True) if error.blocked else (failed, False)
    # A reply that is only its confidence has answered nothing.
    if not (reply := without_confidence(response)).strip():
        return Label("unscored", reason or EMPTY_REPLY.reason), False
    return Exchange(prompt, reply), False
