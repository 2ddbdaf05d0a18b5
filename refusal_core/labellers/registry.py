"""The labellers that need nothing but their name."""

from refusal_core.errors import InputError
from refusal_core.labellers.base import Labeller
from refusal_core.labellers.phrases import PhraseLabeller

LOCAL_LABELLERS = ("offline", "phrases")
"""The first is the default."""


def local_labeller(name: str = LOCAL_LABELLERS[0]) -> Labeller:
    if name == "offline":
        from refusal_core.labellers.offline import OfflineLabeller

        return OfflineLabeller()
    if name == "phrases":
        return PhraseLabeller()
    raise InputError(
        f"There is no labeller named {name!r}.", remedy=f"Use {' or '.join(LOCAL_LABELLERS)}."
    )
