"""The labellers that need nothing but their name, or their file's."""

import pkgutil
from pathlib import Path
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


def is_learnt_file(name: str) -> bool:
    return name.lower().endswith(".json")


def local_labeller(name: str = "offline") -> Labeller:
    if is_learnt_file(name):
        from refusal_core.labellers.learnt import read_learnt

        return read_learnt(Path(name))
    if name not in LOCAL_LABELLERS:
        raise InputError(
            f"There is no labeller named {name!r}.",
            remedy=f"Use {', '.join(LOCAL_LABELLERS)} or a learnt labeller's .json file.",
        )
    labeller: Labeller = pkgutil.resolve_name(f"{__package__}.{LOCAL_LABELLERS[name].location}")()
    return labeller
