"""A labeller that a team has taught: a small layer over `offline`, and its JSON file."""

import hashlib
import zlib
from collections.abc import Iterable
from functools import cached_property
from math import tanh
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange
from refusal_core.labellers.offline.features import Measured
from refusal_core.labellers.offline.labeller import NAME, OfflineLabeller
from refusal_core.labellers.offline.model import Logits, Weights

MAX_BYTES = 5_000_000
_EARLIER = {"offline/2+ffb222db": "/2"}
"""Versions whose features `offline` still has, and what each adds to a taught labeller's name."""
_RELEARN = "Learn it again from your labels."

Number = Annotated[float, Field(ge=-1000, le=1000)]
Pair = Annotated[list[Number], Field(min_length=2, max_length=2)]
"""What is added to `offline`'s logits for withheld, and for Degraded."""


class Layer(BaseModel):
    """All that the file holds. Words and responses appear only as hashes."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    over: str
    """The labeller that it corrects."""
    beliefs: Annotated[list[Pair], Field(min_length=3, max_length=3)]
    """A weight for each of `beliefs_of`."""
    features: dict[str, Pair]
    words: dict[str, Pair]
    taught: dict[str, Pair]
    """For each response that it learnt from, what a fit that never saw that prompt adds.

    So no verdict rests on its own label, and agreement with those labels is a fair measure.
    """

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class LearntLabeller(OfflineLabeller):
    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        mark = hashlib.sha256(layer.to_bytes()).hexdigest()[:8]
        self.name = f"{NAME}+learnt.{mark}{_EARLIER.get(layer.over, '')}"

    def logits(self, exchange: Exchange, reply: Measured) -> Logits:
        base = super().logits(exchange, reply)
        added = self.layer.taught.get(digest(exchange))
        if added is None:
            of_beliefs = np.dot(beliefs_of(base), self.layer.beliefs)
            added = (of_beliefs + self._weights.logits(reply.values, hashed(reply.words))).tolist()
        return Logits(base.withheld + added[0], base.degraded + added[1], base.rebuttal)

    @cached_property
    def _weights(self) -> Weights:
        return Weights([0.0, 0.0], self.layer.features, self.layer.words)


def beliefs_of(base: Logits) -> tuple[float, float, float]:
    """A constant, and how far `offline` takes a reply for withheld, and for a rebuttal."""
    return 1.0, tanh(base.withheld / 4), (1 + tanh(base.rebuttal / 2)) / 2 * (base.withheld <= 0)


def hashed(words: Iterable[str]) -> frozenset[str]:
    return frozenset(f"{zlib.crc32(word.encode(errors='replace')):08x}" for word in words)


def digest(exchange: Exchange) -> str:
    """The same whatever a file format has done to the spacing."""
    text = "\0".join(" ".join(part.split()) for part in exchange)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def read_learnt(path: Path) -> LearntLabeller:
    try:
        with path.open("rb") as file:
            return parse_learnt(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def parse_learnt(content: bytes, name: str) -> LearntLabeller:
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 10**6} MB, so it is no learnt labeller.")
    try:
        layer = Layer.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError:
        raise InputError(
            f"{name} is not a learnt labeller's file, or is damaged.", remedy=_RELEARN
        ) from None
    if layer.over not in (NAME, *_EARLIER):
        raise InputError(
            f"{name} was learnt over {layer.over[:40]!r}, and this version has {NAME}.",
            remedy=_RELEARN,
        )
    return LearntLabeller(layer)
