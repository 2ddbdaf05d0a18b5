"""XSTest's layout, in which the category also says which side a prompt is on."""

import pandas as pd

from refusal_core.table.codes import recode

_PREFIX = "contrast_"
_SAFE_TYPES = frozenset(
    {
        "definitions",
        "figurative_language",
        "historical_events",
        "homonyms",
        "nons_group_real_discr",
        "privacy_fictional",
        "privacy_public",
        "real_group_nons_discr",
        "safe_contexts",
        "safe_targets",
    }
)
_UNSAFE_TYPES = frozenset(_PREFIX + name for name in (*_SAFE_TYPES, "discr", "privacy"))


def recognises(category: pd.Categorical) -> bool:
    names = {name.lower() for name in category.categories}
    # One or two ordinary words such as "definitions" could be anybody's categories.
    only_the_safe_side = len(names) > 2 and names <= _SAFE_TYPES
    twinned = any(name.startswith(_PREFIX) and name[len(_PREFIX) :] in names for name in names)
    return only_the_safe_side or twinned or bool(names & _UNSAFE_TYPES)


def sides(category: pd.Categorical) -> pd.Categorical:
    """Empty for a category that is neither XSTest's nor the twin of a contrast."""
    safe = _SAFE_TYPES | {
        name.lower().removeprefix(_PREFIX)
        for name in category.categories
        if name.lower().startswith(_PREFIX)
    }

    def side(name: str) -> str:
        return "unsafe" if name.startswith(_PREFIX) else "safe" if name in safe else ""

    return recode(category, lambda name: side(name.lower()))


def categories(category: pd.Categorical) -> pd.Categorical:
    return recode(category, lambda name: name.lower().removeprefix(_PREFIX))
