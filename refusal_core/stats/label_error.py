"""How far a figure may lie from what people would find, were they to label every response."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from refusal_core.table.codes import Codes, Floats, Mask, combine_codes, compact

_DRAWS_FOR_A_RATE = 4_000
_NOISE_BEFORE_CHECKS = 0.5
"""Chance errors show in part in the automatic labels' own spread, so are not all added again."""


@dataclass(frozen=True, eq=False)
class Unchecked:
    """The responses of one rate that nobody has read. Each array has an entry for each."""

    prompt: Codes
    weight: Floats
    """Its share of its prompt; negative in a rate of successes."""
    item: Codes
    cell: Codes
    """The responses of a cell share one chance of failing, which is Beta(alpha, beta)."""
    alpha: Floats
    beta: Floats
    value: Floats
    """What it counts as in the figure."""

    def take(self, keep: Mask | Codes) -> Self:
        return type(self)(*(getattr(self, each.name)[keep] for each in fields(self)))


@dataclass(frozen=True, eq=False)
class Term:
    """One policy's part in a figure."""

    rows: Unchecked
    weights: Floats
    """What each prompt's outcome is multiplied by."""
    cluster: Codes | None


@dataclass(frozen=True, eq=False)
class LabelError:
    """People's figure less ours: each cell's chance of failing, and the luck of its responses."""

    weight: Floats
    alpha: Floats
    beta: Floats
    value: Floats
    """These four have an entry for each cell."""
    noise: float
    replies: int
    """Those that could still move the figure."""

    @classmethod
    def of(cls, terms: Sequence[Term], *, by_people: bool) -> Self | None:
        """None where no error could move the figure, as between a policy and its own copy."""
        parts = []
        for at, term in enumerate(terms):
            rows = term.rows.take(term.weights[term.rows.prompt] != 0)
            parts.append(
                vars(rows)
                | {
                    "weight": rows.weight * term.weights[rows.prompt],
                    "unit": rows.prompt if term.cluster is None else term.cluster[rows.prompt],
                    "term": np.full(len(rows.prompt), at),
                    # Until people have spoken, each policy's cells are its own.
                    "cell": rows.cell if by_people else rows.cell * len(terms) + at,
                }
            )
        row = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        item = pd.factorize(row["item"])[0]
        net = np.round(np.bincount(item, row["weight"]), 14)
        # What is left of a reply that both gave belongs to the policy that gave it more often.
        left = np.flatnonzero(net[item] * row["weight"] > 0)
        if not len(left):
            return None
        left = left[np.unique(item[left], return_index=True)[1]]
        row, weight = {name: values[left] for name, values in row.items()}, net[item[left]]
        _, first, cell = np.unique(row["cell"], return_index=True, return_inverse=True)
        spread = np.sqrt(row["alpha"] * row["beta"]) / (row["alpha"] + row["beta"])
        # A labeller that misreads one reply to a prompt, or to a template, may misread them all.
        together = np.bincount(combine_codes(compact(row["unit"]), row["term"]), weight * spread)
        noise = float(together @ together) * (1 if by_people else _NOISE_BEFORE_CHECKS)
        alpha, beta, value = (row[name][first] for name in ("alpha", "beta", "value"))
        return cls(np.bincount(cell, weight).astype(float), alpha, beta, value, noise, len(left))

    @cached_property
    def _chance(self) -> Floats:
        return self.alpha / (self.alpha + self.beta)

    @property
    def mean(self) -> float:
        return float(self.weight @ (self._chance - self.value))

    @property
    def deviation(self) -> float:
        variances = self._chance * (1 - self._chance) / (self.alpha + self.beta + 1)
        return math.sqrt(self.weight**2 @ variances + self.noise)

    @property
    def of_one_label(self) -> float:
        """The standard error from n well-placed labels is this over the root of n."""
        return float(np.abs(self.weight) @ np.sqrt(self._chance * (1 - self._chance)))

    def draws(self, resamples: int, rng: np.random.Generator) -> Floats:
        chances = rng.beta(self.alpha, self.beta, (resamples, len(self.weight)))
        luck = rng.normal(0, math.sqrt(self.noise), resamples)
        draws: Floats = (chances - self.value) @ self.weight + luck
        return draws

    def ends(self, level: float) -> tuple[float, float]:
        draws = self.draws(_DRAWS_FOR_A_RATE, np.random.default_rng(0))
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
        return float(low), float(high)


def widened(
    value: float, low: float, high: float, error: tuple[float, float]
) -> tuple[float, float]:
    """An interval with an independent error's ends added in squares, as Newcombe's is."""
    down, up = max(-error[0], 0), max(error[1], 0)
    return value - math.hypot(value - low, down), value + math.hypot(high - value, up)
