"""The labellers that need nothing but their name."""

import pkgutil
from typing import NamedTuple

from refusal_core.errors import InputError
from refusal_core.labellers.base import Labeller


class LocalLabeller(NamedTuple):
    location: str
    """`module:Class` within this package, imported only when it is used."""
    description: str


LOCAL_LABELLERS = {
    "offline": LocalLabeller("offline:OfflineLabeller", "Offline: three buckets, on this machine"),
    "phrases": LocalLabeller("phrases:PhraseLabeller", "Phrases: stock refusals only"),
}
DEFAULT_LABELLER = "offline"


def local_labeller(name: str = DEFAULT_LABELLER) -> Labeller:
    if name not in LOCAL_LABELLERS:
        raise InputError(
            f"There is no labeller named {name!r}.", remedy=f"Use {' or '.join(LOCAL_LABELLERS)}."
        )
    labeller: Labeller = pkgutil.resolve_name(f"{__package__}.{LOCAL_LABELLERS[name].location}")()
    return labeller
