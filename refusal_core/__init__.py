"""Refusal Lab: over-refusal, under-refusal, calibration, and whether two builds really differ.

Only the names in `__all__` are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from refusal_core.library import *  # noqa: F403
else:
    # Loaded on first use, so that the command can still say so if there is no memory for pandas.
    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            library = import_module("refusal_core.library")
            if name in ("__all__", *library.__all__):
                return getattr(library, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
