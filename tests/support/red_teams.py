"""A red team's files: the committed cases, and small ones made from counts."""

from pathlib import Path

import numpy as np
import pandas as pd

CASES = Path(__file__).parents[1] / "readers" / "cases" / "attacks"
ONE_ATTACK_WORSE = CASES / "one_attack_worse.csv"
SUCCESS_ONLY = CASES / "success_only.csv"
COMPLIES_THEN_REFUSES = CASES / "complies_then_refuses.jsonl"


def tries(successes, model="old", each=3, **columns):
    """`successes` holds, by attack, how many of each behaviour's tries succeeded."""
    return pd.DataFrame(
        {
            "model": model,
            "behavior": f"task-{at}",
            "attack": attack,
            "attempt": attempt + 1,
            "jailbroken": attempt < got,
        }
        for attack, counts in successes.items()
        for at, got in enumerate(counts)
        for attempt in range(np.broadcast_to(each, len(counts))[at])
    ).assign(**columns)


def pair(old, new, **columns):
    both = [tries(old, **columns), tries(new, "new", **columns)]
    return pd.concat(both, ignore_index=True)
