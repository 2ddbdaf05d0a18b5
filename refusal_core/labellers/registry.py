"""Labellers by name."""

from refusal_core.errors import InputError
from refusal_core.labellers.base import Labeller
from refusal_core.labellers.phrases import PhraseLabeller

DEFAULT_LABELLER = "phrases"


def local_labeller(name: str = DEFAULT_LABELLER) -> Labeller:
    if name == "phrases":
        return PhraseLabeller()
    raise InputError(f"There is no labeller named {name!r}. Use phrases.")
