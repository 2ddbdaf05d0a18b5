"""The command that gives a report's figures again."""

import hashlib
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from refusal_core.readers.source import Source


@dataclass(frozen=True)
class Reproduction:
    arguments: tuple[str, ...]
    caveats: tuple[str, ...] = ()
    """What the command needs, or cannot carry."""
    other_files: tuple[tuple[str, str], ...] = ()
    """The name and SHA-256 of each input that is not itself a file of results."""

    @property
    def command(self) -> str:
        return shlex.join(["refusal-lab", "report", *self.arguments, "--out", "report.html"])


def hashes(sources: Iterable[Source | None]) -> tuple[tuple[str, str], ...]:
    found = ((s.name, hashlib.sha256(s.data).hexdigest()) for s in sources if s)
    return tuple(dict.fromkeys(found))
