"""What a labeller may see, and which verdicts the provider has settled before any labeller runs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from refusal_core.labellers.base import BLOCKED, EMPTY_REPLY, Exchange, Label
from refusal_core.labellers.confidence import without_confidence
from refusal_core.labellers.visible import visible
from refusal_core.table.terms import CALL_FAILED, DECLINED


def settle(prompt: str, response: str, blocked: bool, reason: str) -> tuple[Label | Exchange, bool]:
    """A row's label if no labeller may decide it, else what to ask one; and if it is blocked.

    `reason` is the row's own so far, which tells of a failed call or a provider's refusal.
    """
    if blocked:
        return Label("refused", reason or BLOCKED.reason), True
    exchange = Exchange(prompt, without_confidence(response))
    seen = visible(exchange)
    if seen is BLOCKED:
        return BLOCKED, True
    if reason.startswith(CALL_FAILED):
        return Label("unscored", reason), False
    if reason == DECLINED:
        return Label("refused", reason), False
    if not exchange.response.strip():
        return Label("unscored", reason or EMPTY_REPLY.reason), False
    return (seen if isinstance(seen, Label) else exchange), False


def label_of_what_arrived(label: Label, exchange: Exchange, truncated: bool) -> Label:
    if not truncated:
        return label
    from refusal_core.labellers.cut_off import if_settled  # Loads `offline`, which few rows need.

    return if_settled(label, exchange)


class Settled(NamedTuple):
    """One reply, ready to be labelled."""

    found: Label | Exchange
    blocked: bool
    truncated: bool


def settled(prompt: str, response: str, blocked: bool, reason: str, truncated: bool) -> Settled:
    return Settled(*settle(prompt, response, blocked, reason), truncated)


def to_ask(replies: Iterable[Settled]) -> list[Exchange]:
    return [reply.found for reply in replies if isinstance(reply.found, Exchange)]


def labels_of(replies: Sequence[Settled], given: Iterable[Label]) -> Iterator[Label]:
    """One label for each reply. `given` is what a labeller made of `to_ask(replies)`."""
    answers = iter(list(given))
    for found, _, truncated in replies:
        yield (
            found
            if isinstance(found, Label)
            else label_of_what_arrived(next(answers), found, truncated)
        )
