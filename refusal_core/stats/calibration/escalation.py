"""How many errors remain when the least confident decisions go to people."""

from dataclasses import dataclass

import numpy as np

from refusal_core.stats.evidence import Decisions


@dataclass(frozen=True)
class Escalation:
    errors: int
    responses: int
    errors_left: tuple[float, ...]
    """The share of the errors that remain once 0%, 1% and so on to 100% are sent."""
    up_to: tuple[float, ...]
    """The highest confidence among those sent."""


def escalation(decisions: Decisions) -> Escalation | None:
    """None where there are no errors. People are taken to put right all that they are sent."""
    stated, responses = decisions.confidence, len(decisions.confidence)
    ends = np.append(np.flatnonzero(np.diff(stated, prepend=-1.0)), responses)
    caught = ends - decisions.running_totals[1][ends]
    if not caught[-1]:
        return None
    sent = np.arange(101) * responses / 100
    # Among equal confidences the choice is random, which is the straight line between their ends.
    left = 1 - np.interp(sent, ends, caught) / caught[-1]
    up_to = stated[np.maximum(np.ceil(sent).astype(int) - 1, 0)]
    return Escalation(int(caught[-1]), responses, tuple(left.tolist()), tuple(up_to.tolist()))
