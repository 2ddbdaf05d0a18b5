"""What a table's rows say gave each policy its verdicts."""

import pandas as pd

from refusal_core.table.review import BY_HAND


def labelled_by(table: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Each policy's `labeller` and `rubric`, where the rows name them. ` + ` joins several."""
    found: dict[str, dict[str, str]] = {}
    for field in ("labeller", "rubric"):
        if list(table[field].cat.categories) == [""]:
            continue
        # A few fixes do not make another labeller, in an export any more than in its study.
        judged = (table["verdict"] != "unscored") & ~table["blocked"]
        judged &= table["labeller"] != BY_HAND
        pairs = table.loc[judged, ["policy", field]].drop_duplicates().astype("str")
        for policy, values in pairs.groupby("policy")[field]:
            if any(values):
                names = " + ".join(sorted(value or "unknown" for value in values))
                found.setdefault(str(policy), {})[field] = names
    return found
